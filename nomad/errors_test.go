package nomad

import (
	"testing"

	"github.com/hashicorp/nomad/api"
)

func TestPassingTroubleIsNoRefusal(t *testing.T) {
	for body, final := range map[string]bool{
		`controller create volume: No path to node`: false,
		`controller create volume: CSI.ControllerCreateVolume: rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial unix /n/csi.sock: connect: connection refused"`: false,
		`controller create volume: rpc error: code = ResourceExhausted desc = no room`:     true,
		`controller create volume: rpc error: code = InvalidArgument desc = no such class`: true,
	} {
		if got := IsRefusal(&Refusal{Status: 500, Body: body}); got != final {
			t.Errorf("IsRefusal(%q) = %v, want %v", body, got, final)
		}
	}
}

func TestAControllerThatIsDownSaysNothingOfWhatItsPluginCan(t *testing.T) {
	down, limited := &api.CSIInfo{ControllerInfo: &api.CSIControllerInfo{}}, &api.CSIInfo{Healthy: true, ControllerInfo: &api.CSIControllerInfo{}}
	able := &api.CSIInfo{Healthy: true, ControllerInfo: &api.CSIControllerInfo{SupportsCreateDeleteSnapshot: true}}
	for rule, tc := range map[string]struct {
		controllers map[string]*api.CSIInfo
		lacks       bool
	}{
		"one is down":    {map[string]*api.CSIInfo{"a": down, "b": able}, false},
		"all are down":   {map[string]*api.CSIInfo{"a": down}, false},
		"all are gone":   {nil, false},
		"one is back":    {map[string]*api.CSIInfo{"a": able}, false},
		"it truly lacks": {map[string]*api.CSIInfo{"a": down, "b": limited}, true},
	} {
		if got := surelyLacks(api.CSIPlugin{ControllerRequired: true, Controllers: tc.controllers}, takesSnapshots); got != tc.lacks {
			t.Errorf("%s: lacks = %v", rule, got)
		}
	}
}

func TestAStartIsLetDownOnlyByWhatMayComeBack(t *testing.T) {
	const mount, download = `task "dev" could not start: failed to setup alloc: pre-run hook "csi_hook" failed: `, `task "dev" could not start: failed to download artifact `
	for reason, want := range map[string]bool{
		mount + `mounting volumes: connection error: desc = "transport: Error while dialing: dial unix /n/csi.sock: connect: connection refused"`: true,
		mount + `claiming volumes: could not claim volume v: volume is currently unschedulable`:                                                   true,
		`task "dev" could not start: failed to setup alloc: pre-run hook "identity" failed: failed to fetch signed identities: Permission denied`: true,
		mount + `mounting volumes: the files of volume "v" have vanished`:                                                                         false,
		`task "dev" could not start: volumes: No CSI Mount Point found for volume: home`:                                                          true,
		download + `"http://yurt/a.tar": dial tcp 127.0.0.1:7420: connect: connection refused`:                                                    true,
		download + `"http://yurt/a.tar": bad response code: 502`:                                                                                  true,
		download + `"http://yurt/a.tar": bad response code: 404`:                                                                                  false,
		`task "dev" could not start: Failed to pull image: connection refused`:                                                                    false,
		`task "dev" could not start: task_dir: Failed to mount shared directory for task: no such file or directory`:                              true,
		`task "dev" could not start: task_dir: mount: operation not permitted`:                                                                    false,
		`task "dev" exited with code 1`: false,
	} {
		if got := letDown(reason); got != want {
			t.Errorf("letDown(%q) = %v, want %v", reason, got, want)
		}
	}
}
