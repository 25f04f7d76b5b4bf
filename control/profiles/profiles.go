// Package profiles owns what makes a space feel like its owner's: shell, time zone,
// git identity, environment, dotfiles, and an SSH key for git.
package profiles

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
)

const (
	longestLine = 500
	largestEnv  = 64 << 10
)

var envName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Service is the use cases of profiles.
type Service struct {
	DB     *model.DB
	Values *values.Service
}

// Get returns the caller's profile.
func (s *Service) Get(ctx context.Context, who model.Actor) (wire.Profile, error) {
	if err := access.SignedIn(who); err != nil {
		return wire.Profile{}, err
	}
	user, err := s.DB.Read(ctx).User(who.UserID)
	if err != nil {
		return wire.Profile{}, err
	}
	profile, err := s.DB.Read(ctx).Profile(who.UserID)
	if err != nil {
		return wire.Profile{}, err
	}
	return wire.Profile{
		Preferences: wire.Preferences{
			Email: user.Email, Timezone: user.Timezone, Shell: profile.Shell,
			GitName: profile.GitName, GitEmail: profile.GitEmail, Dotfiles: profile.Dotfiles, Env: profile.Env,
		},
		GitKey: values.PublicKey(s.GitKey(profile)) + " " + user.Username + "@yurt",
	}, nil
}

// Set replaces the caller's preferences. An empty e-mail address keeps the one that they have.
func (s *Service) Set(ctx context.Context, who model.Actor, p wire.Preferences) (wire.Profile, error) {
	if err := check(&p); err != nil {
		return wire.Profile{}, err
	}
	return s.edit(ctx, who, func(user *model.User, profile *model.Profile) {
		user.Email, user.Timezone = cmp.Or(p.Email, user.Email), cmp.Or(p.Timezone, "UTC")
		profile.Shell, profile.GitName, profile.GitEmail, profile.Dotfiles, profile.Env = p.Shell, p.GitName, p.GitEmail, p.Dotfiles, p.Env
	})
}

// ReplaceGitKey gives the caller a new SSH key for git. The old one stops working at once.
func (s *Service) ReplaceGitKey(ctx context.Context, who model.Actor) (wire.Profile, error) {
	return s.edit(ctx, who, func(_ *model.User, profile *model.Profile) { profile.KeySerial++ })
}

func (s *Service) edit(ctx context.Context, who model.Actor, change func(*model.User, *model.Profile)) (wire.Profile, error) {
	if err := access.Account(who); err != nil {
		return wire.Profile{}, err
	}
	err := s.DB.Change(ctx, who, func(tx *model.Tx) error {
		user, err := tx.User(who.UserID)
		if err != nil {
			return err
		}
		profile, err := tx.Profile(who.UserID)
		if err != nil {
			return err
		}
		change(user, profile)
		if err := tx.SaveUser(user); errors.Is(err, model.ErrConflict) {
			return wire.FieldErrors{"email": "belongs to another user"}
		} else if err != nil {
			return err
		}
		return tx.SaveProfile(profile)
	})
	if err != nil {
		return wire.Profile{}, err
	}
	return s.Get(ctx, who)
}

// check trims the preferences, and refuses those that cannot be used.
func check(p *wire.Preferences) error {
	faults := wire.FieldErrors{}
	for field, line := range map[string]*string{
		"email": &p.Email, "timezone": &p.Timezone, "shell": &p.Shell, "git_name": &p.GitName, "git_email": &p.GitEmail, "dotfiles": &p.Dotfiles,
	} {
		if *line = strings.TrimSpace(*line); len(*line) > longestLine || strings.ContainsFunc(*line, unicode.IsControl) {
			faults[field] = fmt.Sprintf("must be one line of at most %d bytes", longestLine)
		}
	}
	for field, address := range map[string]string{"email": p.Email, "git_email": p.GitEmail} {
		if address != "" && !names.IsEmail(address) {
			faults[field] = names.NotEmail
		}
	}
	if _, err := time.LoadLocation(p.Timezone); err != nil || p.Timezone == "Local" {
		faults["timezone"] = "must be the name of a time zone, such as Europe/Berlin"
	}
	if strings.HasPrefix(p.Dotfiles, "-") {
		faults["dotfiles"] = "must be a git URL"
	}
	size := 0
	for name, value := range p.Env {
		if size += len(name) + len(value); size > largestEnv {
			faults["env"] = fmt.Sprintf("may hold at most %d KiB", largestEnv>>10)
		} else if !envName.MatchString(name) || strings.HasPrefix(name, "YURT_") || strings.ContainsRune(value, 0) {
			faults["env"] = fmt.Sprintf("%.80q needs a name of letters, digits and _ that does not start with YURT_, and a value that is text", name)
		}
	}
	return cmp.Or(faults.OrNil(), wire.Check(p))
}

// GitKey returns a user's SSH key for git. It must not leave the server.
func (s *Service) GitKey(profile *model.Profile) ed25519.PrivateKey {
	return s.Values.DeriveKey(fmt.Sprintf("git key %d of %s", profile.KeySerial, profile.UserID))
}

// Environment is what a user's profile adds to the shells of their spaces.
func Environment(user *model.User, profile *model.Profile) map[string]string {
	env := map[string]string{
		"GIT_AUTHOR_NAME": profile.GitName, "GIT_COMMITTER_NAME": profile.GitName,
		"GIT_AUTHOR_EMAIL": profile.GitEmail, "GIT_COMMITTER_EMAIL": profile.GitEmail,
	}
	if user.Timezone != "UTC" { // the default, which must not override a template's choice
		env["TZ"] = user.Timezone
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	maps.Copy(env, profile.Env)
	return env
}
