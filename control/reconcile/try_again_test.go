package reconcile

import (
	"fmt"
	"testing"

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
