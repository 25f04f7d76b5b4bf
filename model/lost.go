package model

import "gorm.io/gorm/clause"

// LostAlloc is an allocation that Nomad has given up on, and that may still run.
type LostAlloc struct {
	ID, NodeID, Node string
	Sources          []string // of the volumes that it may be writing to, which its space may since have let go of
}

// SpacesWithLostAllocs lists them with their owners.
func (q Queries) SpacesWithLostAllocs() ([]Space, error) {
	return all[Space](q.db.Preload("Owner").Where("lost IS NOT NULL"))
}

type writeOff struct{ SpaceID, AllocID string }

// WrittenOff lists the allocations of a space whose node an admin has confirmed to be gone.
func (q Queries) WrittenOff(spaceID string) (allocIDs []string, err error) {
	err = q.db.Model(&writeOff{}).Where("space_id = ?", spaceID).Pluck("alloc_id", &allocIDs).Error
	return allocIDs, err
}

// WriteOff records that an allocation runs no more, although Nomad cannot tell.
func (tx *Tx) WriteOff(spaceID, allocID string) error {
	tx.announce(Changed{Subject: SpaceChanged, ID: spaceID})
	return tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(&writeOff{spaceID, allocID}).Error
}

// WriteOffLostAllocs is WriteOff for those of a node, which Nomad may no longer list.
func (tx *Tx) WriteOffLostAllocs(nodeID string) error {
	spaces, err := tx.SpacesWithLostAllocs()
	for _, space := range spaces {
		for _, lost := range space.Lost {
			if lost.NodeID != nodeID {
				continue
			}
			if err := tx.WriteOff(space.ID, lost.ID); err != nil {
				return err
			}
		}
	}
	return err
}
