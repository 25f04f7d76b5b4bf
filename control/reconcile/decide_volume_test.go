package reconcile

import (
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func TestDecideVolume(t *testing.T) {
	type volume = model.Volume
	var (
		missing, there       = nomad.VolumeState{}, nomad.VolumeState{Exists: true}
		claimed              = nomad.VolumeState{Exists: true, Claimed: true}
		noPlugin             = nomad.VolumeState{Exists: true, Unready: "no plugin"}
		nothing              = nomad.VolumeState{Unready: "no plugin"}
		now                  = time.Now()
		detached, past, soon = &now, &now, new(now.Add(time.Minute))
		ready, pending       = []model.Snapshot{{Ready: true}}, []model.Snapshot{{}}
		unwanted             = []model.Snapshot{{Ready: true, Erasing: true}}
	)
	for rule, tc := range map[string]struct {
		volume volume
		state  nomad.VolumeState
		want   volumeAction
	}{
		"a space's own waits for its first start":       {volume{Scope: wire.PerSpace}, missing, rest},
		"a shared one is created at once":               {volume{Scope: wire.Shared}, missing, create},
		"so is the copy of a snapshot, even detached":   {volume{SnapshotID: new("s"), DetachedAt: detached}, missing, create},
		"creating waits for the plugin":                 {volume{Scope: wire.Shared}, nothing, hold},
		"one that vanished is not created again":        {volume{Scope: wire.Shared, NomadID: "v"}, missing, rest},
		"nor by growing it":                             {volume{NomadID: "v", WantedSize: 2}, missing, hold},
		"a detached one is kept":                        {volume{NomadID: "v", DetachedAt: detached}, there, rest},
		"unless it never existed":                       {volume{DetachedAt: detached}, nothing, forget},
		"one that its plugin may have made is recorded": {volume{DetachedAt: detached, AttemptedUntil: past}, nothing, create},
		"one that exists unrecorded is recorded":        {volume{DetachedAt: detached}, there, create},
		"an unused one is erased on request":            {volume{NomadID: "v", Erasing: true}, there, erase},
		"its data goes although it may reappear":        {volume{NomadID: "v", Erasing: true, AttemptedUntil: soon}, there, erase},
		"but then it stays on record":                   {volume{Erasing: true, AttemptedUntil: soon}, missing, linger},
		"to be erased once more":                        {volume{Erasing: true, AttemptedUntil: past}, missing, erase},
		"which waits for the plugin":                    {volume{Erasing: true, AttemptedUntil: past}, nothing, hold},
		"a claimed one is not":                          {volume{NomadID: "v", Erasing: true}, claimed, hold},
		"erasing waits for the plugin":                  {volume{NomadID: "v", Erasing: true}, noPlugin, hold},
		"unless there is nothing to erase":              {volume{NomadID: "v", Erasing: true}, nothing, erase},
		"the snapshots of a vanished one need it too":   {volume{NomadID: "v", Erasing: true, Snapshots: ready}, nothing, hold},
		"a registered one is forgotten even in use":     {volume{NomadID: "v", Erasing: true, Registered: true}, claimed, erase},
		"one in use grows":                              {volume{NomadID: "v", WantedSize: 2}, claimed, grow},
		"but that holds up no snapshot":                 {volume{NomadID: "v", WantedSize: 2, Snapshots: pending}, claimed, takeSnapshot},
		"a slow snapshot holds up no start":             {volume{NomadID: "v", WantedSize: 2, Snapshots: pending}, there, grow},
		"a snapshot is erased on request":               {volume{NomadID: "v", Snapshots: unwanted}, there, eraseSnapshot},
		"one that will not go holds up no new snapshot": {volume{NomadID: "v", Snapshots: append(unwanted, pending...)}, there, takeSnapshot},
		"a failed snapshot is not tried again":          {volume{NomadID: "v", Snapshots: []model.Snapshot{{Failure: "full"}}}, there, rest},
	} {
		if got := decideVolume(&tc.volume, tc.state, now); got.action != tc.want || (got.action == hold || got.action == linger) != (got.trouble != "") {
			t.Errorf("%s: got %+v, want action %d", rule, got, tc.want)
		}
	}
}
