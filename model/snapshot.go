package model

import "time"

// Snapshot is a copy of a volume that its storage plugin keeps.
type Snapshot struct {
	ID         string
	VolumeID   string
	Name       string
	ProviderID string // the plugin's; Nomad does not remember it
	Size       int64
	Ready      bool
	Erasing    bool
	Failure    string
	CreatedAt  time.Time
}

// Pending reports whether the snapshot is still being taken.
func (s Snapshot) Pending() bool { return !s.Ready && s.Failure == "" }

// Snapshot finds a snapshot by ID.
func (q Queries) Snapshot(id string) (*Snapshot, error) {
	return one[Snapshot](q.db.Where("id = ?", id), "snapshot", id)
}

// SnapshotNeeded reports whether a volume is yet to be made from a snapshot.
// One that is on its way out does not count: a deletion could otherwise wait for itself.
func (q Queries) SnapshotNeeded(id string) (bool, error) {
	doomed := q.db.Model(&mount{}).Select("volume_id").Joins("JOIN spaces ON spaces.id = mounts.space_id").Where("spaces.wanted = ?", WantDeleted)
	waiting, err := all[Volume](q.db.Where("snapshot_id = ? AND NOT erasing AND id NOT IN (?)", id, doomed).Limit(1))
	return len(waiting) > 0, err
}

// AddSnapshot records that a snapshot of a volume is wanted.
func (tx *Tx) AddSnapshot(volume *Volume, snapshot *Snapshot) error {
	tx.announceVolume(volume)
	return conflict(tx.db.Create(snapshot).Error, "volume %q already has a snapshot named %q", volume.Name, snapshot.Name)
}

// EditSnapshot changes a snapshot of a volume as it is now.
func (tx *Tx) EditSnapshot(volume *Volume, id string, edit func(*Snapshot)) error {
	snapshot, err := tx.Snapshot(id)
	if err != nil {
		return err
	}
	edit(snapshot)
	tx.announceVolume(volume)
	return tx.db.Save(snapshot).Error
}

// RemoveSnapshot forgets a snapshot that its plugin no longer holds.
func (tx *Tx) RemoveSnapshot(volume *Volume, id string) error {
	tx.announceVolume(volume)
	return tx.db.Delete(&Snapshot{ID: id}).Error
}
