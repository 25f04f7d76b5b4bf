package schedules

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

// installation is a real database of stopped spaces that start on weekdays at 08:30 in Berlin.
type installation struct {
	*Service
	t       testing.TB
	owner   *model.User
	changes int
}

func install(t testing.TB, spaces int) *installation {
	db, hub := must(model.Open(t.Context(), pgtest.Location(t))), &live.Hub{}
	t.Cleanup(db.Close)
	in := &installation{t: t, owner: &model.User{ID: "ana", Username: "ana", Role: model.Member, Timezone: "Europe/Berlin"}}
	in.Service = &Service{DB: db, Hub: hub, Agents: must(agents.New(t.Context(), agents.Parts{DB: db, Hub: hub}))}
	db.OnChange(hub.Publish)
	hub.Listen(func(model.Changed) { in.changes++ })
	in.change(func(tx *model.Tx) error {
		err := errors.Join(tx.AddUser(in.owner), tx.SetSetting(model.UnusedAfter, 0),
			tx.SaveTemplate(&model.Template{ID: "t", Name: "t", AcceptedRisks: []wire.RiskKind{}, SecretGrants: map[string]wire.SecretUse{}}),
			tx.AddVersion(&model.TemplateVersion{ID: "v", TemplateID: "t", Number: 1, Files: map[string]string{}, Risks: []wire.Risk{}}))
		for i := range spaces {
			err = errors.Join(err, tx.AddSpace(&model.Space{
				ID: fmt.Sprint(i), Name: fmt.Sprint(i), OwnerID: &in.owner.ID, TemplateID: "t", Version: 1, Variables: wire.Values{},
				Wanted: model.WantStopped, State: wire.Stopped,
				Schedule: model.Schedule{PolicyVersion: 1, ChosenStart: "weekdays 08:30", ChosenIdle: new(time.Hour)},
			}))
		}
		return err
	})
	return in
}

func (in *installation) change(edit func(*model.Tx) error) {
	in.t.Helper()
	if err := in.DB.Change(in.t.Context(), model.System, edit); err != nil {
		in.t.Fatal(err)
	}
}

func (in *installation) pass(l *loop, minute int) {
	in.t.Helper()
	if err := l.pass(in.t.Context(), func() time.Time { return at(minute) }); err != nil {
		in.t.Fatal(err)
	}
}

func (in *installation) want(what string, runs int, next time.Time) {
	in.t.Helper()
	for _, space := range must(in.DB.Read(in.t.Context()).ScheduledSpaces()) {
		if space.Run != runs || !space.Schedule.StartDue.Equal(next) {
			in.t.Fatalf("%s: got %d starts and the next at %v; want %d and %v", what, space.Run, space.Schedule.StartDue, runs, next)
		}
	}
}

func TestStartsOutlastRestartsAndFollowTheOwner(t *testing.T) {
	in := install(t, batch+1)
	l := in.newLoop(t.Context())
	in.pass(l, 0)
	in.want("at first", 0, at(30))
	before := in.changes
	if in.pass(l, 1); in.changes != before {
		t.Errorf("a pass with nothing due made %d changes", in.changes-before)
	}

	in.owner.Timezone = "Europe/London"
	in.change(func(tx *model.Tx) error {
		return errors.Join(tx.SaveUser(in.owner), tx.RemoveSpace(&model.Space{ID: "0"}))
	})
	in.pass(l, 30)
	in.want("in a new zone", 0, at(90))
	if len(l.spaces) != batch {
		t.Errorf("the loop holds %d spaces after a deletion, want %d", len(l.spaces), batch)
	}

	for minute := 100; minute < 102; minute++ {
		in.pass(in.newLoop(t.Context()), minute)
		in.want("after a restart", 1, at(24*60+90))
	}
}

func BenchmarkPassOf5000Spaces(b *testing.B) {
	in := install(b, 5000)
	l := in.newLoop(b.Context())
	in.pass(l, 0)
	in.pass(l, 0)
	for b.Loop() {
		in.pass(l, 1)
	}
}
