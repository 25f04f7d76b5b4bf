// Package values owns what admins and users set for templates to read: globals,
// secrets, and the defaults of every job. It holds the server's secret key, so it
// also seals texts and derives keys for other packages.
package values

import (
	"context"
	"crypto/cipher"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

// Nomad holds at most 64 KiB of secrets for one task.
const longestValue = 32 << 10

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`) })

// Service is the use cases of globals, secrets and job defaults.
type Service struct {
	db     *model.DB
	key    []byte
	sealer cipher.AEAD
}

// CheckName refuses a name that a template could not write after "global." or "secret.".
func CheckName(name string) error {
	if !identifier().MatchString(name) {
		return wire.FieldErrors{"name": "must be up to 64 letters, digits, _ and -, and start with a letter or _"}
	}
	return nil
}

func checkEntry(name, value string) error {
	if len(value) > longestValue || !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
		return wire.FieldErrors{"value": fmt.Sprintf("must be text of at most %d KiB", longestValue>>10)}
	}
	return CheckName(name)
}

// templateToChange returns the ID of the template named, or nil for "", which means all of them.
func (s *Service) templateToChange(ctx context.Context, who model.Actor, name string) (*string, error) {
	if name == "" {
		return nil, access.Require(who, access.ManageSettings)
	}
	if err := access.Require(who, access.ManageTemplates); err != nil {
		return nil, err
	}
	template, err := s.db.Read(ctx).TemplateNamed(names.Fold(name))
	if err != nil {
		return nil, err
	}
	return &template.ID, access.Rewrite(who, template)
}

// templateToRead is templateToChange for a read. Authors may read the globals for all, as their templates do.
func (s *Service) templateToRead(ctx context.Context, who model.Actor, name string) (*string, error) {
	if name == "" && access.CanRead(who, access.ManageSettings) {
		return nil, nil
	}
	if err := access.RequireRead(who, access.ManageTemplates); err != nil || name == "" {
		return nil, err
	}
	template, err := s.db.Read(ctx).TemplateNamed(names.Fold(name))
	if err != nil {
		return nil, err
	}
	return &template.ID, nil
}

// Globals lists the globals of one template, or with "" those for every template.
func (s *Service) Globals(ctx context.Context, who model.Actor, template string) ([]wire.Global, error) {
	scope, err := s.templateToRead(ctx, who, template)
	if err != nil {
		return nil, err
	}
	globals, err := s.db.Read(ctx).Globals(scope)
	views := make([]wire.Global, len(globals))
	for i, global := range globals {
		views[i] = wire.Global{Name: global.Name, Value: global.Value}
	}
	return views, err
}

// SetGlobal sets a global for one template, or with "" for all. Spaces see it at their next start.
func (s *Service) SetGlobal(ctx context.Context, who model.Actor, template string, global wire.Global) error {
	scope, err := s.templateToChange(ctx, who, template)
	if err != nil {
		return err
	}
	if err := checkEntry(global.Name, global.Value); err != nil {
		return err
	}
	return s.db.Change(ctx, who, func(tx *model.Tx) error {
		return tx.SetGlobal(model.Global{TemplateID: scope, Name: global.Name, Value: global.Value})
	})
}

// DeleteGlobal removes a global of one template, or with "" one for all.
func (s *Service) DeleteGlobal(ctx context.Context, who model.Actor, template, name string) error {
	scope, err := s.templateToChange(ctx, who, template)
	if err != nil {
		return err
	}
	return s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.RemoveGlobal(scope, name) })
}

// GlobalsFor returns what a template reads: its own globals over those for all.
func (s *Service) GlobalsFor(ctx context.Context, templateID string) (map[string]string, error) {
	merged := map[string]string{}
	for _, scope := range []*string{nil, &templateID} {
		globals, err := s.db.Read(ctx).Globals(scope)
		if err != nil {
			return nil, err
		}
		for _, global := range globals {
			merged[global.Name] = global.Value
		}
	}
	return merged, nil
}
