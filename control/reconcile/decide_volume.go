package reconcile

import (
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// volumeAction is one effect on a volume that no space's start or deletion calls for.
type volumeAction int

const (
	rest volumeAction = iota
	hold              // something else must happen first
	create
	grow
	takeSnapshot
	eraseSnapshot
	erase
)

type volumeStep struct {
	action   volumeAction
	snapshot model.Snapshot
	trouble  string // why it holds
}

// decideVolume is decide for a volume. It is a pure function.
func decideVolume(volume *model.Volume, state nomad.VolumeState) volumeStep {
	next := nextForVolume(volume)
	switch {
	case next.action == rest, next.action == erase && volume.Registered:
	case next.action == erase && state.Claimed:
		return volumeStep{action: hold, trouble: "Waiting for it to be released"}
	case next.action == erase && !state.Exists && len(volume.Snapshots) == 0:
	case state.Unready != "":
		return volumeStep{action: hold, trouble: "Waiting: " + state.Unready}
	case next.action == grow && !state.Exists:
		return volumeStep{action: hold, trouble: "It is missing from Nomad"} // growing it would make an empty one
	}
	return next
}

func nextForVolume(volume *model.Volume) volumeStep {
	switch {
	case volume.Erasing:
		return volumeStep{action: erase}
	case volume.Overdue():
		return volumeStep{action: create}
	}
	for _, snapshot := range volume.Snapshots {
		if snapshot.Erasing {
			return volumeStep{action: eraseSnapshot, snapshot: snapshot}
		}
		if snapshot.Pending() {
			return volumeStep{action: takeSnapshot, snapshot: snapshot}
		}
	}
	if volume.Growing() {
		return volumeStep{action: grow}
	}
	return volumeStep{}
}
