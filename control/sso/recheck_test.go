package sso

import (
	"io"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/model"
)

func TestYurtsOwnDowntimeSuspendsNobody(t *testing.T) {
	const day = 24 * time.Hour
	for rule, tc := range map[string]struct {
		confirmed, asking time.Duration // ago
		answer            error
		want              bool
	}{
		"within the grace":             {time.Hour, 2 * day, io.EOF, false},
		"the provider stays away":      {2 * day, 2 * day, io.EOF, true},
		"Yurt has only just come back": {2 * day, time.Minute, io.EOF, false},
		"there is nothing to ask with": {2 * day, time.Minute, errNoRefresh, true},
	} {
		s := Service{Settings: Settings{Grace: day}, askingSince: time.Now().Add(-tc.asking)}
		if got := s.outOfGrace(&model.Identity{ConfirmedAt: time.Now().Add(-tc.confirmed)}, tc.answer); got != tc.want {
			t.Errorf("%s: got %v", rule, got)
		}
	}
}
