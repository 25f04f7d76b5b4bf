package model

import "cmp"

// A database can go back in time unannounced, as when its files are copied back. A space that was
// claimed since then looks warm, and holds someone's work. So whenever a server takes up the
// pools it doubts their spaces, and nothing of one is erased until its agent has vouched for it.

// WarmSpaceMoved is the Failure of a warm space that Nomad took off its node, through no fault of its pool's.
const WarmSpaceMoved = "Nomad took it off its node"

// DoubtWarmSpaces doubts all that could still be claimed.
func (tx *Tx) DoubtWarmSpaces() error {
	claimable := tx.db.Model(&Space{}).Select("id").Where("owner_id IS NULL AND wanted = ? AND run = 1", WantRunning)
	return tx.db.Model(&WarmSpace{}).Where("space_id IN (?)", claimable).Update("doubted", true).Error
}

// VouchFor records that a warm space's agent has never had an owner.
func (tx *Tx) VouchFor(warm WarmSpace) error {
	tx.announce(Changed{Subject: PoolChanged, ID: warm.TemplateID})
	return tx.db.Model(&WarmSpace{}).Where("space_id = ?", warm.SpaceID).Update("doubted", false).Error
}

func (tx *Tx) doubted(spaceID string) (bool, error) {
	found, err := all[WarmSpace](tx.db.Where("space_id = ? AND doubted", spaceID))
	return len(found) > 0, err
}

// Discard has a warm space deleted with its volumes. It leaves alone one that is doubted, or has been claimed.
func (tx *Tx) Discard(id string) error {
	space, err := tx.Unclaimed(id)
	if space == nil || space.Wanted == WantDeleted {
		return err
	}
	if doubted, err := tx.doubted(id); doubted || err != nil {
		return err
	}
	if err := tx.OffRecord(func() error { return tx.Doom(space, func(Volume) bool { return true }) }); err != nil {
		return err
	}
	return tx.SaveSpace(space)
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
		if err := tx.Discard(space.ID); err != nil {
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
// Their jobs go by their tombstones, and their volumes as soon as Nomad has released them.
// Those that are doubted are disowned instead.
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
	if doubted, err := tx.doubted(space.ID); err != nil {
		return err
	} else if doubted {
		return tx.Disown(space.ID)
	}
	for _, volume := range space.OwnVolumes() {
		if err := tx.EditVolume(volume.ID, func(volume *Volume) error { volume.Erasing = true; return nil }); err != nil {
			return err
		}
	}
	if err := tx.SetVolumes(space, nil); err != nil {
		return err
	}
	return tx.Bury(space)
}
