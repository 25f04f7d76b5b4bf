package reconcile

import (
	"slices"
	"testing"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

func TestEachNoticeIsTakenOnceInWhateverOrderItArrives(t *testing.T) {
	early, late := nomad.Notice{Key: "a", At: 1, Text: "early"}, nomad.Notice{Key: "b", At: 2, Text: "late"}
	var space model.Space
	var taken []string
	for _, reading := range [][]nomad.Notice{{late}, {early, late}, nil, {early, late}} {
		taken = append(taken, takeNotice(&space, facts{job: nomad.JobState{Notices: reading}})...)
	}
	if want := []string{"late", "early"}; !slices.Equal(taken, want) {
		t.Errorf("got %q, want %q", taken, want)
	}
}
