package model

import (
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// PlacedSpace is a space with the node that it runs on.
type PlacedSpace struct {
	wire.NodeSpace
	NodeID string
}

// PlacedSpaces lists, by name, the spaces that have a live allocation.
func (q Queries) PlacedSpaces() ([]PlacedSpace, error) {
	return all[PlacedSpace](q.db.Table("spaces").
		Select("spaces.id, spaces.name, spaces.state, spaces.node_id, coalesce(users.username, '') AS owner, templates.name AS template").
		Joins("LEFT JOIN users ON users.id = spaces.owner_id").Joins("JOIN templates ON templates.id = spaces.template_id").
		Where("spaces.alloc_id <> ''").Order("spaces.name, spaces.id"))
}

// SpacesTiedTo lists, by name, the spaces with these IDs, those pinned to a node, and those that use these volumes.
func (q Queries) SpacesTiedTo(nodeID string, spaceIDs, volumeIDs []string) ([]Space, error) {
	mounting := q.db.Model(&mount{}).Select("space_id").Where("volume_id IN ?", volumeIDs)
	return all[Space](q.spaces().Order("spaces.name, spaces.id").
		Where("spaces.id IN ? OR spaces.pinned_node_id = ? OR spaces.id IN (?)", spaceIDs, nodeID, mounting))
}

// VolumesWithNomadIDs lists, by name, the volumes that Nomad knows by these IDs.
func (q Queries) VolumesWithNomadIDs(ids []string) ([]Volume, error) {
	return all[Volume](q.db.Joins("Owner").Where("volumes.nomad_id IN ?", ids).Order("volumes.name, volumes.id"))
}

// AnnounceNodes tells every server that a node or a pool has changed.
func (tx *Tx) AnnounceNodes() { tx.announce(Changed{Subject: NodeChanged}) }

// PendingDrain is a drain that Nomad has not been told of yet.
type PendingDrain struct {
	NodeID   string
	Deadline time.Duration
}

// PendingDrains lists them all.
func (q Queries) PendingDrains() ([]PendingDrain, error) { return all[PendingDrain](q.db) }

// DueDrains lists the pending drains of nodes on which no space is still winding down.
func (q Queries) DueDrains() ([]PendingDrain, error) {
	windingDown := q.db.Model(&Space{}).Select("node_id").Where("alloc_id <> '' AND (wanted <> ? OR submitted_run <> run)", WantRunning)
	return all[PendingDrain](q.db.Where("node_id NOT IN (?)", windingDown))
}

// PutPendingDrain replaces a node's pending drain. The caller audits it.
func (tx *Tx) PutPendingDrain(drain PendingDrain) error {
	if err := tx.RemovePendingDrain(drain.NodeID); err != nil {
		return err
	}
	return tx.db.Exec("INSERT INTO pending_drains (node_id, deadline) VALUES (?, ?)", drain.NodeID, int64(drain.Deadline)).Error
}

// RemovePendingDrain forgets a node's pending drain, if it has one.
func (tx *Tx) RemovePendingDrain(nodeID string) error {
	tx.AnnounceNodes()
	return tx.db.Exec("DELETE FROM pending_drains WHERE node_id = ?", nodeID).Error
}
