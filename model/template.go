package model

import (
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Template is a named line of versions.
type Template struct {
	ID            string
	Name          string
	Published     int // the version that new spaces get; 0 while there are only drafts
	Deprecated    string
	OnlyFor       Set                       // the groups that see it; empty for everyone
	AcceptedRisks []wire.RiskKind           `gorm:"serializer:json"` // kinds of risk that members may run
	SecretGrants  map[string]wire.SecretUse `gorm:"serializer:json"`
	CreatedAt     time.Time
	UpdatedAt     time.Time
}

// TemplateVersion is one set of a template's files, which never change.
type TemplateVersion struct {
	ID         string
	TemplateID string
	Number     int
	Files      map[string]string `gorm:"serializer:json"`
	Digest     string
	Author     string
	Message    string
	Draft      bool
	Vouched    bool        // its author may run risky jobs, so admins' spaces need no guard against it
	Risks      []wire.Risk `gorm:"serializer:json"` // found with sample values; each real job is checked again
	CreatedAt  time.Time
}

// Template finds a template by ID.
func (q Queries) Template(id string) (*Template, error) {
	return one[Template](q.db.Where("id = ?", id), "template", id)
}

// TemplateNamed finds a template by name.
func (q Queries) TemplateNamed(name string) (*Template, error) {
	return one[Template](q.db.Where("name = ?", name), "template", name)
}

// Templates lists every template by name.
func (q Queries) Templates() ([]Template, error) { return all[Template](q.db.Order("name")) }

// versionsOf leaves out the files, which can be large.
func (q Queries) versionsOf(template *Template) *gorm.DB {
	return q.db.Omit("files").Where("template_id = ?", template.ID).Order("number DESC")
}

// Versions lists a template's versions, newest first, without their files.
func (q Queries) Versions(template *Template) ([]TemplateVersion, error) {
	return all[TemplateVersion](q.versionsOf(template))
}

// Version finds one version, without its files. Number 0 is the newest.
func (q Queries) Version(template *Template, number int) (*TemplateVersion, error) {
	query := q.versionsOf(template)
	if number != 0 {
		query = query.Where("number = ?", number)
	}
	return one[TemplateVersion](query, fmt.Sprintf("version %d of template", number), template.Name)
}

// ShownVersions returns, by template ID, the published version of each template, or else its newest.
func (q Queries) ShownVersions() (map[string]*TemplateVersion, error) {
	versions, err := all[TemplateVersion](q.db.Omit("files").Where(`(template_id, number) IN (SELECT id,
		coalesce(nullif(published, 0), (SELECT max(number) FROM template_versions WHERE template_id = templates.id)) FROM templates)`))
	shown := make(map[string]*TemplateVersion, len(versions))
	for i, version := range versions {
		shown[version.TemplateID] = &versions[i]
	}
	return shown, err
}

// VersionFiles returns the files of a version.
func (q Queries) VersionFiles(version *TemplateVersion) (map[string]string, error) {
	stored, err := one[TemplateVersion](q.db.Where("id = ?", version.ID), "template version", version.ID)
	if err != nil {
		return nil, err
	}
	return stored.Files, nil
}

// SaveTemplate stores a new or changed template.
func (tx *Tx) SaveTemplate(template *Template) error {
	tx.announce(Changed{Subject: TemplateChanged, ID: template.ID})
	return conflict(tx.db.Save(template).Error, "a template named %q already exists", template.Name)
}

// AddVersion stores a new version.
func (tx *Tx) AddVersion(version *TemplateVersion) error { return tx.db.Create(version).Error }

// SaveVersionStatus stores what can change about a version: whether it is a draft.
func (tx *Tx) SaveVersionStatus(version *TemplateVersion) error {
	tx.announce(Changed{Subject: TemplateChanged, ID: version.TemplateID})
	return tx.db.Model(version).Select("draft").Updates(version).Error
}

// RemoveTemplate removes a template with its versions, unless a space uses it.
func (tx *Tx) RemoveTemplate(template *Template) error {
	tx.announce(Changed{Subject: TemplateChanged, ID: template.ID})
	return conflict(tx.db.Delete(template).Error, "spaces still use template %q: delete them first, or deprecate it", template.Name)
}
