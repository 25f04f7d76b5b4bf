package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
	"github.com/yurt-spaces/yurt/templates/starters"
)

const starterMessage = "Starter that comes with Yurt"

// Starters lists the templates that come with Yurt for use on a cluster.
func (s *Service) Starters(ctx context.Context, who model.Actor) ([]wire.Starter, error) {
	if err := access.RequireRead(who, access.ManageTemplates); err != nil {
		return nil, err
	}
	var views []wire.Starter
	for _, name := range starters.Names() {
		source, diagnostics := templates.Load(starters.Files(name))
		if source == nil {
			return nil, diagnostics
		}
		_, err := s.DB.Read(ctx).TemplateNamed(name)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return nil, err
		}
		views = append(views, wire.Starter{Name: name, Description: source.Description, Installed: err == nil})
	}
	return views, nil
}

// InstallStarter imports a starter under its own name, unless a template has that name.
// Its homes come from the CSI plugin named, or with "" from the first that is healthy.
func (s *Service) InstallStarter(ctx context.Context, who model.Actor, name, plugin string) (wire.Imported, error) {
	if err := access.Require(who, access.ManageTemplates); err != nil {
		return wire.Imported{}, err
	}
	if starters.Files(name) == nil {
		return wire.Imported{}, model.NotFound("starter", name)
	}
	_, err := s.DB.Read(ctx).TemplateNamed(name)
	if err == nil {
		return wire.Imported{}, model.Errorf(model.ErrConflict, "a template named %q already exists", name)
	}
	if plugin == "" {
		if plugin, err = s.Nomad.FirstStoragePlugin(ctx); err != nil {
			return wire.Imported{}, err
		}
	}
	return s.Import(ctx, who, name, wire.Import{Files: wireFiles(starters.WithStorage(name, plugin)), Message: starterMessage})
}

// InstallShell stores local mode's starter and keeps one space of it warm, each once in an installation's life,
// so that an admin's edit or deletion stands. Until then the starter follows the machine.
// It does not wait for Nomad, which is still starting.
func (s *Service) InstallShell(ctx context.Context, machine starters.Machine) error {
	return s.DB.Change(ctx, model.System, func(tx *model.Tx) error {
		install := func() error {
			files, risks := starters.Shell(machine)
			_, err := store(tx, starters.ShellName, &model.TemplateVersion{Files: files, Message: starterMessage, Risks: risks})
			return err
		}
		unedited, err := shellIsUnedited(tx.Queries)
		if unedited {
			err = install()
		} else if err == nil {
			err = once(tx, model.StarterInstalled, install)
		}
		if err != nil {
			return err
		}
		return tx.OffRecord(func() error { return once(tx, model.ShellWarmed, func() error { return warmShell(tx) }) })
	})
}

// shellIsUnedited reports whether the starter's newest version is Yurt's own, and is the published one.
func shellIsUnedited(q model.Queries) (bool, error) {
	shell, err := q.TemplateNamed(starters.ShellName)
	if errors.Is(err, model.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	history, err := q.Versions(shell)
	return shell.Published == len(history) && slices.ContainsFunc(history, func(version model.TemplateVersion) bool {
		return version.Number == shell.Published && version.Author == model.System.Name
	}), err
}

// once does something unless a setting says that it has been done.
func once(tx *model.Tx, setting model.SettingName, do func() error) error {
	var done bool
	if err := tx.Setting(setting, &done); err != nil || done {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return tx.SetSetting(setting, true)
}

func warmShell(tx *model.Tx) error {
	shell, err := tx.TemplateNamed(starters.ShellName)
	if errors.Is(err, model.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return tx.SetPool(&model.Pool{TemplateID: shell.ID, Size: 1})
}
