package model

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Goal is what people want of a space. The reconciler works towards it.
type Goal string

// The goals.
const (
	WantRunning Goal = "running"
	WantStopped Goal = "stopped"
	WantDeleted Goal = "deleted"
)

// ErrStale says that a space changed after it was read.
var ErrStale = errors.New("the space changed meanwhile")

// Space is one workspace: what is wanted of it, and what was last seen.
type Space struct {
	ID          string
	Revision    int64 // counts saves, so that none overwrites what it has not seen
	OwnerID     *string
	Name        string
	TemplateID  string
	Version     int
	Variables   wire.Values `gorm:"serializer:json"`
	Namespace   string
	Description string
	Protected   bool
	Prepared    bool // its template's prepare script is not to run again

	// What the space last started cleanly with.
	RanVersion   int
	RanVariables wire.Values `gorm:"serializer:json"`
	// RanBefore is what those replaced, for as long as their first run lasts.
	RanBefore *Ran `gorm:"serializer:json"`

	Wanted       Goal
	WantedAt     time.Time
	Run          int // counts starts
	SubmittedRun int // the last run that Nomad accepted
	ReadyRun     int // the last run that became usable

	State        wire.State
	Reason       string
	Failure      string   // why the last run ended unasked; the next start or stop clears it
	StopReason   string   // why Yurt stopped it, if no person asked; the next start or stop clears it
	AllocID      string   // the allocation whose agent may connect
	NoticedUntil int64    // Nomad's notices up to this time are in the timeline
	Noticed      Set      // and so are the later ones with these keys
	SecretPaths  []string `gorm:"serializer:json"` // every Nomad Variable that any run may have written
	// Lost holds it, and its disks, until their nodes return or an admin confirms that those are gone.
	Lost []LostAlloc `gorm:"serializer:json"`

	// Where it runs, or last ran.
	Node, NodeID, NodePool string
	// The only node that it may start on, if an admin has chosen one.
	PinnedNode, PinnedNodeID string

	CreatedAt time.Time
	UpdatedAt time.Time

	Owner    *User
	Template *Template
	Schedule Schedule
	Volumes  []Volume `gorm:"many2many:mounts"` // all that it uses
	Guests   []Guest
}

// Want sets a goal together with the state that goes with it, so that whoever waits
// for the outcome cannot mistake the previous one for it. Wanting it running begins a new run.
func (s *Space) Want(goal Goal) {
	s.Wanted, s.WantedAt, s.Failure, s.StopReason = goal, Now(), "", ""
	switch goal {
	case WantRunning:
		s.Run++
		s.State, s.Reason = wire.Starting, "Preparing its job"
	case WantStopped:
		s.State, s.Reason = wire.Stopping, "Stopping its job"
	case WantDeleted:
		s.State, s.Reason = wire.Deleting, "Stopping its job"
	}
}

// OwnedBy reports whether the user with this ID owns the space.
func (s *Space) OwnedBy(userID string) bool { return s.OwnerID != nil && *s.OwnerID == userID }

// OwnerName is the owner's user name, or empty for a space without an owner.
func (s *Space) OwnerName() string {
	if s.OwnerID == nil {
		return ""
	}
	return s.Owner.Username
}

// FullName is NAME@OWNER, or NAME for a space without an owner.
func (s *Space) FullName() string { return strings.TrimSuffix(s.Name+"@"+s.OwnerName(), "@") }

// OwnVolumes lists the volumes that are the space's alone.
func (s *Space) OwnVolumes() []Volume {
	return slices.DeleteFunc(slices.Clone(s.Volumes), func(volume Volume) bool { return volume.Scope != wire.PerSpace })
}

// Outdated reports whether new spaces of its template get another version.
func (s *Space) Outdated() bool {
	return s.Template.Published != 0 && s.Version != s.Template.Published
}

// CanRollBack reports whether the space has been updated since it last started cleanly.
func (s *Space) CanRollBack() bool {
	return s.RanVersion != 0 && (s.RanVersion != s.Version || !maps.EqualFunc(s.RanVariables, s.Variables, wire.SameValue))
}

// RunsWell reports whether the space is usable with no complaint, unless about its owner's dotfiles.
func (s *Space) RunsWell() bool {
	return s.State == wire.Running && strings.HasPrefix(s.Reason, wire.AllWell)
}

// Retrying starts the reason of a space, or the trouble of a volume, whose next step keeps failing.
const Retrying = "Trying again: "

// IsRetrying reports whether the space's next step keeps failing.
func (s *Space) IsRetrying() bool { return strings.HasPrefix(s.Reason, Retrying) }

// Changed is the announcement that something about the space is new.
func (s *Space) Changed(subject Subject) Changed {
	changed := Changed{Subject: subject, ID: s.ID}
	if s.OwnerID != nil {
		changed.OwnerID = *s.OwnerID
	}
	return changed
}

// spaces selects spaces with their owners, templates, schedules, volumes and guests.
func (q Queries) spaces() *gorm.DB {
	return q.withParts().Joins("Owner").Joins("Template")
}

func (q Queries) withParts() *gorm.DB {
	return q.db.Joins("Schedule").Preload("Guests.User").Preload("Volumes", byName)
}

func byName(db *gorm.DB) *gorm.DB { return db.Order("name") }

// Space finds a space by ID.
func (q Queries) Space(id string) (*Space, error) {
	return one[Space](q.spaces().Where("spaces.id = ?", id), "space", id)
}

// SpaceNamed finds a space by its owner's name and its own.
func (q Queries) SpaceNamed(owner, name string) (*Space, error) {
	return one[Space](q.spaces().Where(`"Owner".username = ? AND spaces.name = ?`, owner, name), "space", name)
}

// HasSpaceNamed reports whether a user has a space of this name.
func (q Queries) HasSpaceNamed(ownerID, name string) (bool, error) {
	found, err := all[Space](q.db.Select("id").Where("owner_id = ? AND name = ?", ownerID, name))
	return len(found) > 0, err
}

const nameTaken = "there is already a space named %q"

// AddSpace stores a new space.
func (tx *Tx) AddSpace(space *Space) error {
	err := tx.writerOf(space).Omit(clause.Associations).Create(space).Error
	if errors.Is(err, gorm.ErrForeignKeyViolated) {
		return Errorf(ErrConflict, "the space's template or owner was deleted just now")
	}
	if err != nil {
		return conflict(err, nameTaken, space.Name)
	}
	space.Schedule.SpaceID, space.Schedule.LastUsedAt = space.ID, space.CreatedAt
	return tx.db.Create(&space.Schedule).Error
}

// SaveSpace stores changes to a space, or returns ErrStale.
func (tx *Tx) SaveSpace(space *Space) error {
	space.Revision++
	result := tx.writerOf(space).Select("*").Omit(clause.Associations).Where("revision = ?", space.Revision-1).Updates(space)
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrStale
	}
	if result.Error != nil {
		return conflict(result.Error, nameTaken, space.Name)
	}
	return tx.dismissGuests(space)
}

// RemoveSpace forgets a space that has no volumes left.
func (tx *Tx) RemoveSpace(space *Space) error {
	return tx.writerOf(space).Delete(&Space{ID: space.ID}).Error
}

// writerOf announces a change to a space, and returns the handle to make it with.
func (tx *Tx) writerOf(space *Space) *gorm.DB {
	tx.announce(space.Changed(SpaceChanged))
	if space.OwnerID != nil {
		return tx.db
	}
	tx.announce(Changed{Subject: PoolChanged, ID: space.TemplateID})
	return offRecord(tx.db)
}
