package reconcile

import (
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func runningThen(edits ...edit) facts {
	f := aboutToSubmit()
	running(&f)
	for _, apply := range edits {
		apply(&f)
	}
	return f
}

func TestDecideUnowned(t *testing.T) {
	doubtedBeforeItsJob := func(f *facts) { *f = aboutToSubmit(); f.doubted = true }
	for rule, tc := range map[string]struct {
		given  []edit
		action action
	}{
		"its agent's word of an owner needs no Nomad": {[]edit{prepared, nomadDown}, disown},
		"an outage is no sign of an owner":            {[]edit{agentLost(0), nomadDown, anHourOn, func(f *facts) { f.reachableSince = f.now }}, wait},
		"nor is a purged job":                         {[]edit{agentLost(time.Hour), func(f *facts) { f.job = nomad.JobState{} }}, failRun},
		"but a later run is":                          {[]edit{agentLost(time.Hour), func(f *facts) { f.job.Run++ }}, disown},
		"no job is started on a doubted volume":       {[]edit{doubtedBeforeItsJob}, failRun},
		"with no volume there is nothing to doubt":    {[]edit{doubtedBeforeItsJob, func(f *facts) { f.volumes[0].Exists = false }}, vouch},
		"it does not outlive its node":                {[]edit{agentAt(protocol.PhaseWarm), placed(nomad.AllocLeaving, "migrating")}, failRun},
		"nor go on in another allocation":             {[]edit{agentLost(0), func(f *facts) { f.job.Alloc.ID = "b" }}, failRun},
	} {
		if got := decide(runningThen(append(tc.given, unowned)...)); got.action != tc.action {
			t.Errorf("%s: got %+v, want action %d", rule, got, tc.action)
		}
	}
}

func TestOnlyThisRunsScriptPreparesASpace(t *testing.T) {
	script := func(f *facts) { f.setup.Settings.Prepare.Text = "make" }
	for rule, tc := range map[string]struct {
		given []edit
		want  bool
	}{
		"its success counts":                        {[]edit{script, prepared}, true},
		"also without Nomad":                        {[]edit{script, prepared, nomadDown}, true},
		"its failure does not":                      {[]edit{script}, false},
		"nor an agent that had no script":           {[]edit{prepared}, false},
		"nor the agent from before an update":       {[]edit{script, prepared, want(model.WantRunning)}, false},
		"nor one that is stopping during an update": {[]edit{script, prepared, want(model.WantStopped)}, false},
	} {
		if got := runningThen(tc.given...).justPrepared(); got != tc.want {
			t.Errorf("%s: got %t", rule, got)
		}
	}
}
