package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

// Import checks files and stores them as a template's next version. With a fault
// nothing is stored, and the error is the wire.Diagnostics.
func (s *Service) Import(ctx context.Context, who model.Actor, name string, request wire.Import) (wire.Imported, error) {
	if err := access.Require(who, access.ManageTemplates); err != nil {
		return wire.Imported{}, err
	}
	name, err := names.Template.Check("name", name)
	if err != nil {
		return wire.Imported{}, err
	}
	message, err := names.Note("message", request.Message)
	if err != nil {
		return wire.Imported{}, err
	}
	files, preview, err := s.try(ctx, wire.Trial{Files: request.Files, Template: name})
	if err != nil {
		return wire.Imported{}, err
	}
	if preview.Diagnostics.Failed() {
		return wire.Imported{}, preview.Diagnostics
	}

	version := &model.TemplateVersion{Files: files, Message: message, Draft: request.Draft, Risks: preview.Risks}
	imported := wire.Imported{Warnings: preview.Diagnostics}
	err = s.DB.Change(ctx, who, func(tx *model.Tx) (err error) {
		imported.Unchanged, err = store(tx, name, version)
		return err
	})
	if err != nil {
		return wire.Imported{}, err
	}
	imported.Template, err = s.Get(ctx, who, name, version.Number)
	return imported, err
}

// store adds a version to the template of that name, new or not, and sets its number.
// Files that are already the published or the newest version make no new one.
func store(tx *model.Tx, name string, version *model.TemplateVersion) (unchanged bool, err error) {
	template, err := tx.TemplateNamed(name)
	if errors.Is(err, model.ErrNotFound) {
		template, err = &model.Template{ID: model.NewID(), Name: name}, nil
	}
	if err != nil {
		return false, err
	}
	if err := access.Rewrite(tx.Actor, template); err != nil {
		return false, err
	}
	history, err := tx.Versions(template)
	if err != nil {
		return false, err
	}

	digest := digestOf(version.Files)
	at := slices.IndexFunc(history, func(old model.TemplateVersion) bool {
		return old.Digest == digest && (old.Number == template.Published || old.Number == len(history))
	})
	if at >= 0 {
		same := &history[at]
		version.Number = same.Number
		if version.Draft || same.Number == template.Published {
			return true, nil
		}
		if err := publish(tx, template, same); err != nil {
			return false, err
		}
		return true, tx.SaveTemplate(template)
	}

	version.ID, version.TemplateID, version.Number = model.NewID(), template.ID, len(history)+1
	version.Digest, version.Author, version.Vouched = digest, tx.Actor.Name, access.Vouch(tx.Actor) == nil
	if !version.Draft {
		if err := checkRisks(tx.Actor, version); err != nil {
			return false, err
		}
		template.Published = version.Number
	}
	if err := tx.SaveTemplate(template); err != nil {
		return false, err
	}
	return false, tx.AddVersion(version)
}

func digestOf(files map[string]string) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(files) // sorts by path, and cannot fail on strings
	return hex.EncodeToString(hash.Sum(nil))
}
