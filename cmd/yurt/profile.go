package main

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func profileCommand() *cobra.Command {
	show := gives(&cobra.Command{
		Use: "show", Short: "Show your preferences and your public key for git", Args: cobra.NoArgs, Example: "  yurt profile show",
	}, func(ctx context.Context, s *session, _ []string) (wire.Profile, error) { return s.api.Profile(ctx) }, showProfile)
	return group(&cobra.Command{Use: "profile", Short: "Make spaces feel like yours"}, show, profileSetCommand(), newGitKeyCommand())
}

func showProfile(c *console.Console, p wire.Profile) {
	c.Fields(console.Row{"E-mail", p.Email}, console.Row{"Time zone", p.Timezone}, console.Row{"Shell", p.Shell},
		console.Row{"Git name", p.GitName}, console.Row{"Git e-mail", p.GitEmail}, console.Row{"Dotfiles", p.Dotfiles},
		console.Row{"Environment", pairLines(p.Env)}, console.Row{"Git key", p.GitKey})
}

var preferenceFlags = []struct {
	name, help string
	field      func(*wire.Preferences) *string
}{
	{"email", "your account's address", func(p *wire.Preferences) *string { return &p.Email }},
	{"timezone", "such as Europe/Berlin", func(p *wire.Preferences) *string { return &p.Timezone }},
	{"shell", "a name or a path; a space that lacks it uses its own", func(p *wire.Preferences) *string { return &p.Shell }},
	{"git-name", "the author of your commits", func(p *wire.Preferences) *string { return &p.GitName }},
	{"git-email", "the address in your commits", func(p *wire.Preferences) *string { return &p.GitEmail }},
	{"dotfiles", "a git URL, cloned into each home", func(p *wire.Preferences) *string { return &p.Dotfiles }},
}

func profileSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set", Short: "Change some of your preferences", Args: cobra.NoArgs,
		Long:    `Change the preferences that are given, and keep the others. New shells follow at once.`,
		Example: `  yurt profile set --shell zsh --git-name "Ana Lima" --env EDITOR=vim`,
	}
	for _, flag := range preferenceFlags {
		cmd.Flags().String(flag.name, "", flag.help)
	}
	set := cmd.Flags().StringArray("env", nil, "set a variable, as NAME=VALUE")
	unset := cmd.Flags().StringArray("unset-env", nil, "remove a variable")
	return gives(cmd, func(ctx context.Context, s *session, _ []string) (wire.Profile, error) {
		profile, err := s.api.Profile(ctx)
		if err != nil {
			return profile, err
		}
		for _, preference := range preferenceFlags {
			if flag := cmd.Flag(preference.name); flag.Changed {
				*preference.field(&profile.Preferences) = flag.Value.String()
			}
		}
		if profile.Env, err = changedEnv(profile.Env, *set, *unset); err != nil {
			return profile, err
		}
		return s.api.SetPreferences(ctx, profile.Preferences)
	}, showProfile)
}

func changedEnv(old map[string]string, set, unset []string) (map[string]string, error) {
	env := maps.Collect(maps.All(old))
	for _, name := range unset {
		delete(env, name)
	}
	for _, pair := range set {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("--env %q is not NAME=VALUE", pair)
		}
		env[name] = value
	}
	return env, nil
}

func newGitKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "new-git-key", Short: "Replace your key for git, and print the public half", Args: cobra.NoArgs,
		Example: "  yurt profile new-git-key",
	}
	yes := yesFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, _ []string) error {
		if err := s.Confirm(*yes, "this ends your present key for git, in every space"); err != nil {
			return err
		}
		profile, err := s.api.ReplaceGitKey(ctx)
		return s.donef(err, "%s", profile.GitKey)
	})
}
