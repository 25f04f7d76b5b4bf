package nomad

import (
	"encoding/json"
	"testing"
)

func TestCostIsWhatTheJobAsksOfNomad(t *testing.T) {
	const task = `{"Resources": {"CPU": 10, "MemoryMB": 20}}`
	for rule, tc := range map[string]struct {
		groups      string
		cpu, memory int
	}{
		"Nomad's defaults fill in":   {`{"Tasks": [{}]}`, 100, 300},
		"groups and counts multiply": {`{"Tasks": [` + task + `]}, {"Count": 3, "Tasks": [` + task + `,` + task + `]}`, 70, 140},
		"scaling gives the count":    {`{"Scaling": {"Min": 2}, "Tasks": [` + task + `]}`, 20, 40},
		"cores count as CPU":         {`{"Tasks": [{"Resources": {"Cores": 2}}]}`, 5000, 300},
		"memory_max counts in full":  {`{"Tasks": [{"Resources": {"MemoryMB": 64, "MemoryMaxMB": 512}}]}`, 100, 512},
		"no ceiling counts memory":   {`{"Tasks": [{"Resources": {"MemoryMB": 64, "MemoryMaxMB": -1}}]}`, 100, 64},
		"a set-up task shares room":  {`{"Tasks": [` + task + `, {"Lifecycle": {"Hook": "prestart"}}]}`, 100, 300},
		"a sidecar adds":             {`{"Tasks": [` + task + `, {"Lifecycle": {"Hook": "prestart", "Sidecar": true}}]}`, 110, 320},
		"a Connect proxy adds":       {`{"Services": [{"Connect": {"SidecarService": {}}}], "Tasks": [` + task + `]}`, 260, 148},
		"a negative count is none":   {`{"Tasks": [` + task + `]}, {"Count": -1, "Tasks": [` + task + `]}`, 10, 20},
		"huge figures do not wrap":   {`{"Count": 4611686018427387904, "Tasks": [` + task + `]}`, 1 << 30, 1 << 30},
	} {
		var job Job
		if err := json.Unmarshal([]byte(`{"TaskGroups": [`+tc.groups+`]}`), &job.spec); err != nil {
			t.Fatalf("%s: %v", rule, err)
		}
		if got := job.Cost(); got.CPU != tc.cpu || got.Memory != tc.memory {
			t.Errorf("%s: got %d MHz and %d MiB, want %d and %d", rule, got.CPU, got.Memory, tc.cpu, tc.memory)
		}
	}
}
