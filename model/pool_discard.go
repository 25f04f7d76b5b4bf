package model

import "cmp"

// A database can go back in time unannounced, as when its files are copied back. A space that was
// claimed since then looks warm, and holds someone's work. So whenever a server takes up the
// pools it doubts their spaces. One that is discarded while in doubt leaves its volumes on record, as strays.

// WarmSpaceMoved is the Failure of a warm space that Nomad took off its node, through no fault of its pool's.
const WarmSpaceMoved = "Nomad took it off its node"

// DoubtWarmSpaces doubts all that could still be claimed.
func (tx *Tx) DoubtWarmSpaces() error {
	claimable := tx.db.Model(&Space{}).Select("id").Where("owner_id IS NULL AND wanted = ? AND run = 1", WantRunning)
	return tx.db.Model(&WarmSpace{}).Where("space_id IN (?)", claimable).Update("doubted", true).Error
}

// VouchFor records that a warm space holds nobody's work.
func (tx *Tx) VouchFor(warm WarmSpace) error {
	tx.announce(Changed{Subject: PoolChanged, ID: warm.TemplateID})
	return tx.db.Model(&WarmSpace{}).Where("space_id = ?", warm.SpaceID).Update("doubted", false).Error
}

// Doubted reports whether a space is a warm one that someone may have claimed, unknown to this database.
func (q Queries) Doubted(spaceID string) (bool, error) {
	found, err := all[WarmSpace](q.db.Where("space_id = ? AND doubted", spaceID))
	return len(found) > 0, err
}

// Discard has a warm space deleted, with its volumes unless it is doubted. It leaves alone one that has been claimed.
func (tx *Tx) Discard(id string) error {
	space, err := tx.Unclaimed(id)
	if space == nil || space.Wanted == WantDeleted {
		return err
	}
	if err := tx.doomWarm(space); err != nil {
		return err
	}
	return tx.SaveSpace(space)
}

func (tx *Tx) doomWarm(space *Space) error {
	doubted, err := tx.Doubted(space.ID)
	if err != nil {
		return err
	}
	return tx.OffRecord(func() error { return tx.Doom(space, func(Volume) bool { return !doubted }) })
}

// GiveStray makes a stray volume a detached one of a user's.
func (tx *Tx) GiveStray(id string, owner *User, name string) error {
	return tx.EditVolume(id, func(volume *Volume) error {
		if !volume.Stray() || volume.Erasing {
			return Errorf(ErrConflict, "the volume was given to someone or deleted just now")
		}
		volume.OwnerID, volume.Name = &owner.ID, name
		return nil
	})
}

// RetireWarmSpaces sees to it that no warm space on a node is claimed. Their pools replace them.
func (tx *Tx) RetireWarmSpaces(nodeID string) error {
	there, err := all[Space](tx.db.Where("owner_id IS NULL AND node_id = ?", nodeID))
	if err != nil {
		return err
	}
	for _, space := range there {
		tx.announce(Changed{Subject: PoolChanged, ID: space.TemplateID})
		if err := tx.db.Model(&WarmSpace{}).Where("space_id = ?", space.ID).Update("retired", true).Error; err != nil {
			return err
		}
		doubted, err := tx.Doubted(space.ID)
		if err == nil && !doubted { // its pool gives the agent time to vouch for it
			err = tx.Discard(space.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Disown drops the records of an unowned space and its volumes, or returns ErrStale.
// It leaves no tombstone, so what Nomad has of them stays until an admin decides.
func (tx *Tx) Disown(id string) error {
	space, err := tx.Unclaimed(id)
	if space == nil {
		return cmp.Or(err, ErrStale)
	}
	own := space.OwnVolumes()
	if err := tx.SetVolumes(space, nil); err != nil {
		return err
	}
	for _, volume := range own {
		if err := tx.RemoveVolume(&volume); err != nil {
			return err
		}
	}
	return tx.RemoveSpace(space)
}

// AbandonWarmSpaces forgets a template's unclaimed spaces at once, so that it can be deleted.
// Their jobs go by their tombstones, and the volumes that Discard would erase as soon as Nomad has released them.
func (tx *Tx) AbandonWarmSpaces(template *Template) error {
	spaces, err := all[Space](tx.db.Preload("Volumes").Where("template_id = ? AND owner_id IS NULL", template.ID))
	if err != nil {
		return err
	}
	return tx.OffRecord(func() error {
		for _, space := range spaces {
			if err := tx.abandon(&space); err != nil {
				return err
			}
		}
		return nil
	})
}

func (tx *Tx) abandon(space *Space) error {
	if err := tx.doomWarm(space); err != nil {
		return err
	}
	doomed := space.Volumes
	if err := tx.SetVolumes(space, nil); err != nil {
		return err
	}
	for _, volume := range doomed {
		if err := tx.EditVolume(volume.ID, func(volume *Volume) error { volume.Erasing, volume.DetachedAt = true, nil; return nil }); err != nil {
			return err
		}
	}
	return tx.Bury(space)
}
