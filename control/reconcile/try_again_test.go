package reconcile

import (
	"fmt"
	"testing"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func TestADenialEndsAStartOnlyIfItLasts(t *testing.T) {
	r, f := New(Parts{}), aboutToSubmit()
	denial := fmt.Errorf("creating a volume: %w", &nomad.Refusal{Status: 403, Body: "Permission denied"})
	if hopeless(denial) || r.deniedTooLong(f, denial) {
		t.Error("the first denial ends it")
	}
	if anHourOn(&f); !r.deniedTooLong(f, denial) {
		t.Error("an hour of denials does not")
	}
	running(&f)
	if r.firstLetDown(f); r.deniedTooLong(f, denial) {
		t.Error("the denials of an earlier start still count")
	}
}

func TestOnlyAnInterruptedCreationLeavesAVolumeHalfMade(t *testing.T) {
	for rule, tc := range map[string]struct {
		record model.Volume
		want   bool
	}{
		"interrupted":            {model.Volume{Trouble: "Its creation was interrupted"}, true},
		"never tried":            {model.Volume{}, false},
		"created, and then gone": {model.Volume{NomadID: "v", Trouble: "It is missing from Nomad"}, false},
	} {
		v := heldVolume{Volume: &tc.record, state: nomad.VolumeState{VolumeRef: nomad.VolumeRef{Type: nomad.CSIVolume}}}
		if got := v.mayBeHalfMade(); got != tc.want {
			t.Errorf("%s: got %v", rule, got)
		}
	}
}
