package model

import (
	"time"

	"gorm.io/gorm/clause"
)

// AgentArchive is one release's agents, as Nomad's nodes download them.
type AgentArchive struct {
	SHA256  string `gorm:"primaryKey;column:sha256"` // of the archive before compression
	Gzipped []byte
	// OfferedAt is when a server last said that it puts this archive in new jobs.
	OfferedAt time.Time
}

// AgentArchive finds an archive by its checksum.
func (q Queries) AgentArchive(sha256 string) (*AgentArchive, error) {
	return one[AgentArchive](q.db.Where("sha256 = ?", sha256), "agent archive", sha256)
}

// AgentArchiveSums lists the checksums of the stored archives.
func (q Queries) AgentArchiveSums() (sums []string, err error) {
	err = q.db.Model(&AgentArchive{}).Pluck("sha256", &sums).Error
	return sums, err
}

// AddAgentArchive stores an archive, unless another server has just done so.
func (tx *Tx) AddAgentArchive(archive *AgentArchive) error {
	return tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(archive).Error
}

// OfferAgentArchive records that new jobs name an archive.
func (tx *Tx) OfferAgentArchive(sha256 string, now time.Time) error {
	return tx.db.Model(&AgentArchive{}).Where("sha256 = ?", sha256).Update("offered_at", now).Error
}

// PruneAgentArchives removes those last offered before a time, unless the job of a space that should run names them.
func (tx *Tx) PruneAgentArchives(before time.Time) error {
	return tx.db.Where(`offered_at < ? AND NOT EXISTS (
		SELECT 1 FROM launches JOIN spaces ON spaces.id = launches.space_id
		WHERE spaces.wanted = ? AND launches.job LIKE '%' || agent_archives.sha256 || '%')`,
		before, WantRunning).Delete(&AgentArchive{}).Error
}
