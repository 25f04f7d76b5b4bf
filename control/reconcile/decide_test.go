package reconcile

import (
	"strings"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// An edit turns the facts of one situation into those of another.
type edit func(*facts)

// aboutToSubmit is the second run of a space whose volume exists and whose job Nomad has forgotten.
func aboutToSubmit() facts {
	return facts{
		now: noon, rendered: true, renderedAt: noon, setup: render.Setup{Wrapped: true},
		space: &model.Space{
			OwnerID: new("ana"),
			Wanted:  model.WantRunning, WantedAt: noon, Run: 2, SubmittedRun: 1, ReadyRun: 1, State: wire.Starting,
			Reason: "Preparing its job", Volumes: []model.Volume{{Scope: wire.PerSpace, Name: "home", NomadID: "v"}},
		},
		volumes: []nomad.VolumeState{{Exists: true}},
	}
}

func submitted(f *facts) {
	f.space.SubmittedRun, f.job = 2, nomad.JobState{Exists: true, Run: 2}
}

func placed(phase nomad.AllocPhase, reason string) edit {
	return func(f *facts) {
		submitted(f)
		live := phase != nomad.AllocEnded
		f.job.Alloc = &nomad.Alloc{ID: "a", Node: "n1", Current: true, Live: live, Phase: phase, Reason: reason}
		if live {
			f.job.Live = 1
		}
	}
}

func agentAt(phase protocol.Phase) edit {
	return func(f *facts) {
		f.agent = agents.State{Connected: true, AllocID: "a", Status: protocol.Status{Phase: phase}}
	}
}

func running(f *facts) {
	placed(nomad.AllocRunning, "")(f)
	agentAt(protocol.PhaseReady)(f)
	f.space.State, f.space.Reason, f.space.ReadyRun, f.space.AllocID = wire.Running, "Ready", 2, "a"
}

func want(goal model.Goal) edit {
	return func(f *facts) { f.space.Want(goal); f.space.WantedAt = noon }
}

func agentLost(ago time.Duration) edit {
	return func(f *facts) { f.agent = agents.State{Since: f.now.Add(-ago)} }
}

func anHourOn(f *facts) { f.now = f.now.Add(time.Hour) }

func jobStopped(f *facts)     { f.job.Stopped = true }
func jobGone(f *facts)        { f.job = nomad.JobState{} }
func exited(f *facts)         { f.job.Stopped, f.job.Live, f.agent = true, 0, agents.State{} }
func claimed(f *facts)        { f.volumes[0].Claimed = true }
func nomadDown(f *facts)      { f.outage, f.job, f.volumes = nomad.ErrUnreachable, nomad.JobState{}, nil }
func noRoom(f *facts)         { f.job.Unplaced = "no node has enough free memory" }
func pluginDown(f *facts)     { f.volumes[0].Unready = "the plugin is not healthy" }
func volumeAbsent(f *facts)   { f.volumes[0].Exists = false }
func neverCreated(f *facts)   { f.space.Volumes[0].NomadID = "" }
func foreign(f *facts)        { f.job = nomad.JobState{Exists: true, Foreign: true} }
func ownEntrypoint(f *facts)  { f.setup.Wrapped = false }
func shutdownScript(f *facts) { f.setup.Settings.Shutdown.Text = "sync" }

func longStartup(f *facts) {
	f.setup.Settings.Startup.Text, f.setup.Settings.Startup.Timeout = "make", time.Hour
}

func letDownFor(long time.Duration) edit {
	return func(f *facts) {
		placed(nomad.AllocEnded, "the plugin is away")(f)
		f.job.Alloc.LetDown, f.letDownSince, f.now = true, noon, noon.Add(long)
	}
}

func givenUp(f *facts) { f.job.Recall(nomad.Lost{ID: "old", Node: "n0"}) }

func unowned(f *facts)  { f.space.OwnerID = nil }
func prepared(f *facts) { f.agent.Status.Prepared = true }

func TestDecide(t *testing.T) {
	stop, remove, restart := want(model.WantStopped), want(model.WantDeleted), want(model.WantRunning)
	for rule, tc := range map[string]struct {
		given  []edit
		action action
		state  wire.State
		reason string
	}{
		"a run is rendered first":                       {[]edit{func(f *facts) { f.rendered = false }}, renderJob, wire.Starting, ""},
		"volumes come before the job":                   {[]edit{neverCreated, volumeAbsent}, createVolume, wire.Starting, `"home"`},
		"a volume whose reply was lost is recorded":     {[]edit{neverCreated}, createVolume, wire.Starting, ""},
		"a missing plugin is waited for, and named":     {[]edit{neverCreated, volumeAbsent, pluginDown}, wait, wire.Starting, "plugin is not healthy"},
		"a vanished volume is not replaced":             {[]edit{volumeAbsent}, failRun, wire.Failed, "missing from Nomad"},
		"a claimed volume is waited for":                {[]edit{claimed}, wait, wire.Starting, "released"},
		"then the job is submitted":                     {nil, submitJob, wire.Starting, ""},
		"a submission whose reply was lost counts":      {[]edit{submitted, func(f *facts) { f.space.SubmittedRun = 1 }}, adoptJob, wire.Starting, ""},
		"nothing starts while Yurt closes":              {[]edit{func(f *facts) { f.closing = true }}, wait, wire.Starting, "starts again"},
		"an unplaced job says why":                      {[]edit{submitted, noRoom}, wait, wire.Starting, "free memory"},
		"a start does not wait for ever":                {[]edit{submitted, noRoom, anHourOn}, failRun, wire.Failed, "free memory"},
		"an outage does not count against a start":      {[]edit{submitted, anHourOn, func(f *facts) { f.reachableSince = f.now }}, wait, wire.Starting, ""},
		"nor does a long script, should its agent blip": {[]edit{placed(nomad.AllocRunning, ""), longStartup, anHourOn, agentLost(time.Minute)}, wait, wire.Starting, "agent"},
		"but an agent that keeps dying is given up on":  {[]edit{placed(nomad.AllocRunning, ""), longStartup, anHourOn, anHourOn, agentLost(time.Second)}, failRun, wire.Failed, "1h20m"},
		"the previous run's shutdown does not count":    {[]edit{submitted, anHourOn, func(f *facts) { f.renderedAt = f.now }}, wait, wire.Starting, ""},
		"an image being pulled is shown":                {[]edit{placed(nomad.AllocPending, "Downloading image")}, wait, wire.Starting, "Downloading image"},
		"a running task alone is not usable":            {[]edit{placed(nomad.AllocRunning, "")}, wait, wire.Starting, "agent"},
		"the agent's word comes before Nomad's":         {[]edit{placed(nomad.AllocPending, ""), agentAt(protocol.PhaseReady)}, wait, wire.Running, "Ready"},
		"the start-up script must finish":               {[]edit{placed(nomad.AllocRunning, ""), agentAt(protocol.PhaseStarting)}, wait, wire.Starting, ""},
		"another allocation's agent does not count":     {[]edit{running, func(f *facts) { f.agent.AllocID = "old" }}, wait, wire.Starting, ""},
		"an unwrapped task is given an agent":           {[]edit{placed(nomad.AllocRunning, ""), ownEntrypoint}, startAgent, wire.Starting, ""},
		"and that agent gets time to connect":           {[]edit{placed(nomad.AllocRunning, ""), ownEntrypoint, func(f *facts) { f.agentStarted = noon }}, wait, wire.Starting, ""},
		"another group's failure shows":                 {[]edit{running, func(f *facts) { f.job.Down = map[string]string{"db": "exited"} }}, wait, wire.Running, `group "db" is down`},
		"and so does its wait for a node":               {[]edit{running, noRoom}, wait, wire.Running, "Usable, but another"},
		"a stopped space's secrets leave Nomad":         {[]edit{running, stop, exited, func(f *facts) { f.space.SecretPaths = []string{"p"} }}, dropSecrets, wire.Stopped, ""},
		"and a stumble over that is forgotten":          {[]edit{running, stop, exited, func(f *facts) { f.space.State, f.space.Reason = wire.Stopped, model.Retrying }}, wait, wire.Stopped, "on request"},
		"a blip does not show":                          {[]edit{running, agentLost(time.Second)}, wait, wire.Running, ""},
		"a lost agent does":                             {[]edit{running, agentLost(time.Minute)}, wait, wire.Starting, "agent"},
		"a space that ran has no deadline":              {[]edit{running, anHourOn, agentLost(time.Minute)}, wait, wire.Starting, ""},
		"a crash fails the run with its cause":          {[]edit{running, placed(nomad.AllocEnded, "exited with code 3")}, failRun, wire.Failed, "code 3"},
		"a start that was let down pauses":              {[]edit{letDownFor(0)}, wait, wire.Starting, "plugin is away"},
		"and is then tried again":                       {[]edit{letDownFor(letDownPause)}, runAgain, wire.Starting, "Trying again"},
		"but not for ever":                              {[]edit{letDownFor(letDownPatience)}, failRun, wire.Failed, "plugin is away"},
		"a stop by hand is reported, not undone":        {[]edit{running, jobStopped}, failRun, wire.Failed, "stopped in Nomad"},
		"so is a purge":                                 {[]edit{running, jobGone}, failRun, wire.Failed, "removed from Nomad"},
		"a drained space says that it moves":            {[]edit{running, placed(nomad.AllocLeaving, "migrating"), noRoom}, wait, wire.Starting, "placing it again: no node"},
		"a cut-off node keeps its space":                {[]edit{running, placed(nomad.AllocOutOfContact, ""), agentLost(time.Minute)}, wait, wire.Starting, "out of contact"},
		"one cut off while starting is not replaced":    {[]edit{placed(nomad.AllocPending, ""), givenUp}, runAgain, wire.Starting, "n0 went out of contact"},
		"unless an admin has written it off":            {[]edit{running, givenUp, func(f *facts) { f.job.WriteOff([]string{"old"}) }}, wait, wire.Running, "Ready"},
		"that holds when Nomad has forgotten the job":   {[]edit{running, restart, jobGone, givenUp}, wait, wire.Starting, "n0 is out of contact"},
		"a restart stops the old run first":             {[]edit{running, restart}, stopJob, wire.Starting, ""},
		"and waits for it to end":                       {[]edit{running, restart, jobStopped}, wait, wire.Starting, ""},
		"a warm space is at rest":                       {[]edit{running, unowned, agentAt(protocol.PhaseWarm)}, wait, wire.Running, "Warm"},
		"unless it could not be prepared":               {[]edit{running, unowned, agentAt(protocol.PhaseWarm), func(f *facts) { f.agent.Status.Problem = "code 3" }}, failRun, wire.Failed, "code 3"},
		"a claimed one's agent is told, until it knows": {[]edit{running, agentAt(protocol.PhaseWarm)}, handOver, wire.Starting, ""},
		"an agent that cannot wait is not warm":         {[]edit{running, unowned}, failRun, wire.Failed, "does not wait"},
		"one that has served an owner is left alone":    {[]edit{running, unowned, prepared, remove}, disown, wire.Deleting, ""},
		"one that was merely stopped is not":            {[]edit{running, unowned, exited}, failRun, wire.Failed, "stopped in Nomad"},
		"a stop stops the job":                          {[]edit{running, stop}, stopJob, wire.Stopping, ""},
		"after the shutdown script":                     {[]edit{running, shutdownScript, stop}, askToStop, wire.Stopping, "shutdown script"},
		"which cannot hold a stop up for ever":          {[]edit{running, shutdownScript, stop, anHourOn}, stopJob, wire.Stopping, ""},
		"nor be skipped for a blip":                     {[]edit{running, shutdownScript, stop, agentLost(time.Second)}, wait, wire.Stopping, "Waiting for its agent"},
		"however far the script has come":               {[]edit{running, shutdownScript, stop, func(f *facts) { f.setup.Settings.Shutdown.Timeout = 2 * time.Hour }, anHourOn, agentLost(time.Second)}, wait, wire.Stopping, ""},
		"though it is for a lost agent":                 {[]edit{running, shutdownScript, stop, agentLost(time.Minute)}, stopJob, wire.Stopping, ""},
		"a dead job whose task runs is not stopped":     {[]edit{running, stop, jobStopped}, wait, wire.Stopping, ""},
		"one whose task has exited is":                  {[]edit{running, stop, exited}, wait, wire.Stopped, ""},
		"a failed run's job is stopped, and it says":    {[]edit{running, stop, func(f *facts) { f.space.Failure = "crashed" }}, stopJob, wire.Failed, "crashed"},
		"a deletion stops before it purges":             {[]edit{running, remove}, stopJob, wire.Deleting, ""},
		"and waits for the scheduler":                   {[]edit{submitted, remove, exited, func(f *facts) { f.job.Scheduling = true }}, wait, wire.Deleting, ""},
		"and for claims":                                {[]edit{running, remove, exited, claimed}, wait, wire.Deleting, "released"},
		"then purges":                                   {[]edit{running, remove, exited}, purgeJob, wire.Deleting, ""},
		"then erases":                                   {[]edit{remove}, deleteVolume, wire.Deleting, ""},
		"if the plugin is there":                        {[]edit{remove, pluginDown}, wait, wire.Deleting, "plugin"},
		"a volume that is gone needs no plugin":         {[]edit{remove, pluginDown, volumeAbsent}, deleteVolume, wire.Deleting, ""},
		"then forgets":                                  {[]edit{remove, func(f *facts) { f.space.Volumes, f.volumes = nil, nil }}, forgetSpace, wire.Deleting, ""},
		"another's job is not replaced":                 {[]edit{foreign}, failRun, wire.Failed, "did not submit"},
		"nor purged":                                    {[]edit{foreign, remove}, deleteVolume, wire.Deleting, ""},
		"without Nomad a start waits":                   {[]edit{nomadDown}, wait, wire.Starting, "Waiting for Nomad"},
		"and so does a deletion":                        {[]edit{running, remove, nomadDown}, wait, wire.Deleting, "Waiting for Nomad"},
		"while a connected space runs on":               {[]edit{running, nomadDown}, wait, wire.Running, "Ready"},
	} {
		f := aboutToSubmit()
		for _, apply := range tc.given {
			apply(&f)
		}
		if got := decide(f); got.action != tc.action || got.state != tc.state || !strings.Contains(got.reason, tc.reason) {
			t.Errorf("%s: got %+v, want action %d and state %s for a reason with %q", rule, got, tc.action, tc.state, tc.reason)
		}
	}
}
