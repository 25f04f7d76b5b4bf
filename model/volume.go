package model

import "time"

// Volume is storage that Yurt creates in Nomad.
type Volume struct {
	ID        string
	SpaceID   *string // nil: detached, and kept
	OwnerID   *string
	Name      string // within its template
	Type      string // csi or host
	Namespace string
	Source    string // what jobs call it
	NomadID   string // empty until it has been created; from then on it is never created again
	Spec      string // JSON, with secrets named but not included
	CreatedAt time.Time
}

// Created reports whether the volume has existed in Nomad, and so may hold data.
func (v Volume) Created() bool { return v.NomadID != "" }

// SaveVolume stores a new or changed volume.
func (tx *Tx) SaveVolume(volume *Volume) error { return tx.db.Save(volume).Error }

// MarkVolumeCreated records the ID under which Nomad holds a volume.
func (tx *Tx) MarkVolumeCreated(id, nomadID string) error {
	return tx.db.Model(&Volume{ID: id}).Update("nomad_id", nomadID).Error
}

// RemoveVolume forgets a volume that Nomad no longer holds.
func (tx *Tx) RemoveVolume(id string) error { return tx.db.Delete(&Volume{ID: id}).Error }
