package reconcile

import (
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// volumeAction is one effect on a volume that no space's start or deletion calls for.
type volumeAction int

const (
	rest   volumeAction = iota
	hold                // something else must happen first
	linger              // it is erased, but may reappear
	create
	grow
	takeSnapshot
	eraseSnapshot
	erase
	forget // drop the record of one that never existed
)

type volumeStep struct {
	action   volumeAction
	snapshot model.Snapshot
	trouble  string // why it holds or lingers
}

// decideVolume is decide for a volume. It is a pure function.
func decideVolume(volume *model.Volume, state nomad.VolumeState, now time.Time) volumeStep {
	next := nextForVolume(volume, state.Claimed)
	switch {
	case next.action == rest, next.action == erase && volume.Registered:
	case next.action == forget && state.Exists:
		// The record may be behind, as in a database restored from a backup, and the volume full of work.
		return volumeStep{action: create}
	case next.action == forget && volume.Attempted():
		return volumeStep{action: create} // or the plugin may keep storage that nobody can see
	case next.action == forget:
	case next.action == erase && !volume.Created() && !state.Exists && volume.MayReappear(now):
		return volumeStep{action: linger, trouble: "It holds no data. Waiting until no earlier request to create it can reach its storage plugin"}
	case next.action == erase && state.Claimed:
		return volumeStep{action: hold, trouble: "Waiting for it to be released"}
	case next.action == erase && !state.Exists && len(volume.Snapshots) == 0 && !volume.Attempted():
	case state.Unready != "":
		return volumeStep{action: hold, trouble: "Waiting: " + state.Unready}
	case next.action == grow && !state.Exists:
		return volumeStep{action: hold, trouble: "It is missing from Nomad"} // growing it would make an empty one
	}
	return next
}

// nextForVolume puts first what someone waits for, so that a step that keeps failing holds up the least.
func nextForVolume(volume *model.Volume, inUse bool) volumeStep {
	pending := slices.IndexFunc(volume.Snapshots, func(s model.Snapshot) bool { return s.Pending() && !s.Erasing })
	unwanted := slices.IndexFunc(volume.Snapshots, func(s model.Snapshot) bool { return s.Erasing })
	switch {
	case volume.Erasing:
		return volumeStep{action: erase}
	case volume.Unneeded():
		return volumeStep{action: forget}
	case volume.Overdue():
		return volumeStep{action: create}
	case volume.Growing() && !inUse: // a start waits for this
		return volumeStep{action: grow}
	case pending >= 0:
		return volumeStep{action: takeSnapshot, snapshot: volume.Snapshots[pending]}
	case unwanted >= 0:
		return volumeStep{action: eraseSnapshot, snapshot: volume.Snapshots[unwanted]}
	case volume.Growing():
		return volumeStep{action: grow}
	}
	return volumeStep{}
}
