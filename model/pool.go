package model

import (
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/yurt-spaces/yurt/client/wire"
)

// ShellWarmed is the setting that says that local mode has given its starter a pool.
const ShellWarmed SettingName = "shell_warmed"

// Pool is how many spaces of a template to keep started and unowned.
type Pool struct {
	TemplateID string `gorm:"primaryKey"`
	Preset     string `gorm:"primaryKey"` // empty for the template's defaults
	Size       int
	Setback    *Setback `gorm:"serializer:json"`
}

// Setback is a pool's latest failure.
type Setback struct {
	Reason   string
	Failures int // in a row
	At       time.Time
	Inputs   string // a digest of what the pool's spaces were made from then
}

// WarmSpace marks a space as a pool's. It goes when the space is claimed or forgotten.
type WarmSpace struct {
	SpaceID    string `gorm:"primaryKey"`
	TemplateID string
	Preset     string
	Recipe     Recipe `gorm:"serializer:json"`
	Doubted    bool   // someone may have claimed it, unknown to this database
	Retired    bool   // its node takes no new spaces

	Space *Space
}

// Recipe is what a claim needs to know of how a warm space was rendered.
type Recipe struct {
	Digest string // of all that it was rendered from
	// What its job exposes, which its claimant must be allowed to run.
	Risks  []wire.Risk
	Shared []string
}

// Pools lists the pools of one template, or with "" of all.
func (q Queries) Pools(templateID string) ([]Pool, error) {
	return all[Pool](q.db.Where(&Pool{TemplateID: templateID}).Order("template_id, preset"))
}

// WarmSpaces lists the unclaimed spaces of one template, or with "" of all, oldest first. Their spaces have no parts loaded.
func (q Queries) WarmSpaces(templateID string) ([]WarmSpace, error) {
	return all[WarmSpace](q.db.Joins("Space").Where(&WarmSpace{TemplateID: templateID}).Order(`"Space".created_at`))
}

func (tx *Tx) pool(pool *Pool) *gorm.DB {
	tx.announce(Changed{Subject: PoolChanged, ID: pool.TemplateID})
	return tx.db.Model(&Pool{}).Where("template_id = ? AND preset = ?", pool.TemplateID, pool.Preset)
}

// SetPool adds or replaces a pool. One of size 0 is removed.
func (tx *Tx) SetPool(pool *Pool) error {
	if existing := tx.pool(pool); pool.Size == 0 {
		return existing.Delete(&Pool{}).Error
	}
	key := []clause.Column{{Name: "template_id"}, {Name: "preset"}}
	return tx.db.Clauses(clause.OnConflict{Columns: key, DoUpdates: clause.AssignmentColumns([]string{"size"})}).Create(pool).Error
}

// SaveSetback stores a pool's Setback, if the pool still exists.
func (tx *Tx) SaveSetback(pool *Pool) error {
	return offRecord(tx.pool(pool)).Select("setback").Updates(&Pool{Setback: pool.Setback}).Error
}

// AddWarmSpace puts a space that was just added into a pool.
func (tx *Tx) AddWarmSpace(warm *WarmSpace) error {
	return tx.db.Omit(clause.Associations).Create(warm).Error
}

// Unclaimed finds a space that has no owner, with its volumes. It is nil if the space has been claimed or forgotten.
func (tx *Tx) Unclaimed(id string) (*Space, error) {
	found, err := all[Space](tx.db.Preload("Volumes", byName).Where("id = ? AND owner_id IS NULL", id))
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// Claim stores a space that was read by Unclaimed and has since been given its owner, within their
// quota. To its timeline, the audit log and webhooks, it and its volumes are created now.
func (tx *Tx) Claim(space *Space) error {
	if err := tx.refuseSuspended(space); err != nil {
		return err
	}
	if err := tx.AdmitSpace(space); err != nil {
		return err
	}
	tx.announce(Changed{Subject: PoolChanged, ID: space.TemplateID, OwnerID: *space.OwnerID})
	tx.recordAsNew("spaces", row{"id": space.ID})
	space.CreatedAt = Now()
	space.Schedule.SpaceID, space.Schedule.LastUsedAt = space.ID, space.CreatedAt
	return tx.OffRecord(func() error {
		for _, past := range []any{&WarmSpace{}, &Event{}} {
			if err := tx.db.Where("space_id = ?", space.ID).Delete(past).Error; err != nil {
				return err
			}
		}
		if err := tx.SaveSpace(space); err != nil {
			return err
		}
		if err := tx.SaveSchedule(space); err != nil {
			return err
		}
		return tx.claimVolumes(space)
	})
}

func (tx *Tx) claimVolumes(space *Space) error {
	for i := range space.Volumes {
		volume := &space.Volumes[i]
		if volume.Scope == wire.PerSpace {
			volume.OwnerID, volume.CreatedAt = space.OwnerID, space.CreatedAt
			tx.announceVolume(volume)
			tx.recordAsNew("volumes", row{"id": volume.ID})
			if err := tx.db.Select("owner_id", "created_at").Updates(volume).Error; err != nil {
				return err
			}
		}
		tx.recordAsNew("mounts", row{"space_id": space.ID, "volume_id": volume.ID})
	}
	return nil
}
