package model

import (
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Volume is storage in Nomad that Yurt keeps track of.
type Volume struct {
	ID        string
	Scope     wire.VolumeScope
	OwnerID   *string // nil for a shared one, and for one of a warm space
	Name      string  // as templates know it
	Type      string  // csi or host
	Namespace string
	Source    string // what jobs call it
	NomadID   string // empty until it has been created; from then on it is never created again
	Spec      string // JSON, with secrets named but not included
	// AttemptedUntil is set once a CSI plugin was asked to create it, which Nomad may never hear the end of.
	// Until then a request that went unanswered may still reach the plugin.
	AttemptedUntil *time.Time
	// Registered storage existed before Yurt knew of it, and is not Yurt's to erase.
	Registered bool
	OnlyFor    Set // the groups that see a shared one; empty for everyone

	Size, WantedSize int64   // bytes
	SnapshotID       *string // what it will be made from, until it is
	// The space that it was last detached from.
	LastSpaceID, LastSpaceName string
	// DetachedAt is set while it is kept aside: by its space, or by a restore that replaced it.
	DetachedAt *time.Time
	Erasing    bool
	Trouble    string
	CreatedAt  time.Time

	Owner     *User
	Spaces    []Space    `gorm:"many2many:mounts"`
	Snapshots []Snapshot `gorm:"foreignKey:VolumeID"`
}

// Created reports whether the volume has existed in Nomad, and so may hold data.
func (v Volume) Created() bool { return v.NomadID != "" }

// Attempted reports whether a CSI plugin may hold the volume, although it is not known to have been created.
func (v Volume) Attempted() bool { return v.AttemptedUntil != nil && !v.Created() }

// MayReappear reports whether an earlier request could still create the volume, even if it is erased now.
func (v Volume) MayReappear(now time.Time) bool {
	return v.AttemptedUntil != nil && v.AttemptedUntil.After(now)
}

// Growing reports whether the volume is smaller than it is meant to be.
func (v Volume) Growing() bool { return v.Created() && v.WantedSize > v.Size }

// Overdue reports whether the volume is to be created now, rather than at a space's first start.
func (v Volume) Overdue() bool {
	return !v.Created() && (v.Scope == wire.Shared || v.SnapshotID != nil)
}

// Detached reports whether the volume is only kept, and no template leads to it.
func (v Volume) Detached() bool { return v.DetachedAt != nil }

// Unclaimed reports whether the volume is a warm space's, which nobody is shown.
func (v Volume) Unclaimed() bool {
	return v.OwnerID == nil && v.Scope == wire.PerSpace && !v.Detached()
}

// Stray reports whether the volume was kept from a warm space, since it may hold someone's work. It is for admins to settle.
func (v Volume) Stray() bool { return v.OwnerID == nil && v.Scope == wire.PerSpace && v.Detached() }

// Unneeded reports whether the volume was detached before it was known to hold anything.
func (v Volume) Unneeded() bool { return v.Detached() && !v.Created() && v.SnapshotID == nil }

// SpaceID is the space whose own the volume is, or last was.
func (v Volume) SpaceID() string {
	if v.Scope == wire.PerSpace && len(v.Spaces) > 0 {
		return v.Spaces[0].ID
	}
	return v.LastSpaceID
}

// volumes selects volumes with their owners, snapshots and the spaces that use them.
func (q Queries) volumes() *gorm.DB {
	return q.db.Joins("Owner").Preload("Spaces.Owner").
		Preload("Snapshots", func(db *gorm.DB) *gorm.DB { return db.Order("created_at DESC") })
}

// Volume finds a volume by ID.
func (q Queries) Volume(id string) (*Volume, error) {
	return one[Volume](q.volumes().Where("volumes.id = ?", id), "volume", id)
}

// VolumeFilter selects volumes. Empty fields select all.
type VolumeFilter struct {
	VisibleTo string // a user's ID: theirs and the shared ones
	Name      string
}

// Volumes lists the volumes that match a filter, by name and age.
func (q Queries) Volumes(filter VolumeFilter) ([]Volume, error) {
	query := q.volumes().Order("volumes.name, volumes.created_at")
	if filter.VisibleTo != "" {
		query = query.Where("volumes.owner_id = ? OR volumes.scope = ?", filter.VisibleTo, wire.Shared)
	}
	if filter.Name != "" {
		query = query.Where("volumes.name = ?", filter.Name)
	}
	return all[Volume](query)
}

// RestrictedVolumes lists the shared volumes that only some groups see.
func (q Queries) RestrictedVolumes() ([]Volume, error) {
	return all[Volume](q.db.Where("only_for <> ''"))
}

// VolumesInReach lists the volumes that a space could come to use by their names: its
// owner's, the shared ones, and those that were detached from it, the last of them first.
func (q Queries) VolumesInReach(space *Space) ([]Volume, error) {
	return all[Volume](q.db.Where("NOT erasing").
		Where("detached_at IS NULL AND (scope = ? OR scope = ? AND owner_id = ?) OR owner_id = ? AND last_space_id = ?",
			wire.Shared, wire.PerUser, space.OwnerID, space.OwnerID, space.ID).
		Order("detached_at DESC"))
}

// VolumeInPlaceOf finds the per-user or shared volume that templates now reach by a detached one's name.
func (q Queries) VolumeInPlaceOf(detached *Volume) (*Volume, error) {
	query := q.volumes().Where("NOT erasing AND detached_at IS NULL AND scope = ? AND volumes.name = ?", detached.Scope, detached.Name)
	if detached.Scope == wire.PerUser {
		query = query.Where("owner_id = ? AND namespace = ? AND type = ?", detached.OwnerID, detached.Namespace, detached.Type)
	}
	return one[Volume](query, "volume", detached.Name)
}

// BusyVolumes lists the IDs of the volumes that the reconciler has work to do on.
func (q Queries) BusyVolumes() (ids []string, err error) {
	busySnapshots := q.db.Model(&Snapshot{}).Select("volume_id").Where("erasing OR NOT ready AND failure = ''")
	err = q.db.Model(&Volume{}).Where(
		"erasing OR nomad_id <> '' AND wanted_size > size OR id IN (?) OR "+
			"nomad_id = '' AND (scope = ? OR snapshot_id IS NOT NULL OR detached_at IS NOT NULL)",
		busySnapshots, wire.Shared).Pluck("id", &ids).Error
	return ids, err
}

func (tx *Tx) announceVolume(volume *Volume) {
	changed := Changed{Subject: VolumeChanged, ID: volume.ID}
	if volume.OwnerID != nil {
		changed.OwnerID = *volume.OwnerID
	}
	tx.announce(changed)
}

// ErrVolumeTaken says that a new volume's name, or its place in Nomad, is another's already.
var ErrVolumeTaken = Errorf(ErrConflict, "Yurt already has a volume of that name, or knows that storage by another")

// AddVolume stores a new volume.
func (tx *Tx) AddVolume(volume *Volume) error {
	tx.announceVolume(volume)
	if volume.SnapshotID != nil {
		if snapshot, err := tx.Snapshot(*volume.SnapshotID); err != nil || snapshot.Erasing {
			return Errorf(ErrConflict, "the snapshot was deleted just now")
		}
	}
	err := tx.db.Omit(clause.Associations).Create(volume).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return ErrVolumeTaken
	}
	return err
}

// EditVolume changes a volume as it is now, whatever its caller last saw.
func (tx *Tx) EditVolume(id string, edit func(*Volume) error) error {
	volume, err := tx.Volume(id)
	if err != nil {
		return err
	}
	tx.announceVolume(volume) // to its old owner too, if the edit gives it another
	if err := edit(volume); err != nil {
		return err
	}
	tx.announceVolume(volume)
	return tx.db.Select("*").Omit(clause.Associations).Updates(volume).Error
}

// RemoveVolume forgets a volume that has no snapshots left.
func (tx *Tx) RemoveVolume(volume *Volume) error {
	tx.announceVolume(volume)
	return tx.db.Delete(&Volume{ID: volume.ID}).Error
}

// RemoveErased forgets a volume whose erasure began at some time. One that could
// reappear after that only leaves its space, and stays on record to be erased once more.
func (tx *Tx) RemoveErased(id string, began time.Time) error {
	volume, err := tx.Volume(id)
	if err != nil {
		return err
	}
	if !volume.MayReappear(began) {
		return tx.RemoveVolume(volume)
	}
	if err := tx.db.Where("volume_id = ?", id).Delete(&mount{}).Error; err != nil {
		return err
	}
	return tx.EditVolume(id, func(volume *Volume) error {
		volume.Erasing, volume.NomadID, volume.SnapshotID = true, "", nil
		return nil
	})
}

type mount struct{ SpaceID, VolumeID string }

// SetVolumes makes these the volumes that a space uses. Its own that are not among them are detached and kept.
func (tx *Tx) SetVolumes(space *Space, volumes []Volume) error {
	has := func(list []Volume, id string) bool {
		return slices.ContainsFunc(list, func(volume Volume) bool { return volume.ID == id })
	}
	for _, old := range space.Volumes {
		if !has(volumes, old.ID) {
			if err := tx.detach(space, old.ID); err != nil {
				return err
			}
		}
	}
	for i, volume := range volumes {
		if !has(space.Volumes, volume.ID) {
			tx.announceVolume(&volumes[i])
			if err := tx.db.Create(&mount{space.ID, volume.ID}).Error; err != nil {
				return err
			}
		}
	}
	space.Volumes = volumes
	return nil
}

func (tx *Tx) detach(space *Space, volumeID string) error {
	if err := tx.db.Where("space_id = ? AND volume_id = ?", space.ID, volumeID).Delete(&mount{}).Error; err != nil {
		return err
	}
	return tx.EditVolume(volumeID, func(volume *Volume) error {
		if volume.Scope == wire.PerSpace {
			volume.LastSpaceID, volume.LastSpaceName, volume.DetachedAt = space.ID, space.Name, new(Now())
		}
		return nil
	})
}
