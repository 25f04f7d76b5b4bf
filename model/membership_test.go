package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/pgtest"
)

// fellow is one server's view of a shared database.
type fellow struct {
	*DB
	leave          func()
	ended          chan error
	heard          chan string
	changes        chan Changed
	leading        atomic.Bool
	joins, present atomic.Int32
}

func join(t *testing.T, url string, leaders *atomic.Int32) *fellow {
	t.Helper()
	db, err := Open(t.Context(), url)
	check(t, err)
	ctx, leave := context.WithCancel(t.Context())
	f := &fellow{DB: db, leave: leave, ended: make(chan error, 1), heard: make(chan string, 8), changes: make(chan Changed, 8)}
	db.OnChange(func(changed Changed) { f.changes <- changed })
	var running sync.WaitGroup
	running.Go(func() {
		f.ended <- db.Join(ctx, Membership{
			Log:     slog.New(slog.DiscardHandler),
			Joined:  func() { f.joins.Add(1) },
			Present: func(servers []ServerID) { f.present.Store(int32(len(servers))) },
			Hear:    func(_ ServerID, message []byte) { f.heard <- string(message) },
			Lead: func(ctx context.Context) {
				if leaders.Add(1) != 1 {
					t.Error("two servers lead at once")
				}
				f.leading.Store(true)
				<-ctx.Done()
				f.leading.Store(false)
				leaders.Add(-1)
			},
		})
	})
	t.Cleanup(func() { running.Wait(); db.Close() })
	until(t, "it has joined", func() bool { return f.present.Load() > 0 })
	return f
}

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	await.Until(t, what, func() error {
		if holds() {
			return nil
		}
		return errors.New("not yet")
	})
}

func TestOneServerLeadsAtATime(t *testing.T) {
	t.Parallel()
	url, leaders := pgtest.URL(t), new(atomic.Int32)
	first, second := join(t, url, leaders), join(t, url, leaders)
	until(t, "the first leads, and sees both", func() bool { return first.leading.Load() && first.present.Load() == 2 })

	pgtest.Exec(t, url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
	until(t, "both are back, and one leads", func() bool { return first.joins.Load() > 1 && second.joins.Load() > 1 && leaders.Load() == 1 })

	if second.leading.Load() {
		first, second = second, first
	}
	first.leave()
	until(t, "the other leads, alone", func() bool { return second.leading.Load() && second.present.Load() == 1 })

	pgtest.Exec(t, url, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	if err := <-second.ended; !errors.Is(err, errNewer) {
		t.Errorf("after another server's upgrade: %v", err)
	}
}

func TestServersHearOfChangesAndMessages(t *testing.T) {
	t.Parallel()
	url, leaders := pgtest.URL(t), new(atomic.Int32)
	first, second := join(t, url, leaders), join(t, url, leaders)

	for _, text := range []string{"short, with 'quotes'", strings.Repeat("é same ", 100_000), "after"} {
		check(t, first.Tell(t.Context(), text))
		var got string
		if check(t, json.Unmarshal([]byte(<-second.heard), &got)); got != text {
			t.Errorf("a message of %d bytes arrived as %d", len(text), len(got))
		}
	}

	refusal := errors.New("refused")
	for _, outcome := range []error{refusal, nil} {
		name := fmt.Sprint(outcome)
		err := second.Change(t.Context(), System, func(tx *Tx) error { return errors.Join(tx.SaveTemplate(&Template{ID: name, Name: name}), outcome) })
		if !errors.Is(err, outcome) {
			t.Fatal(err)
		}
	}
	if changed := <-first.changes; changed.Subject != TemplateChanged || changed.ID != "<nil>" {
		t.Errorf("the first change that arrived is %+v, not the one that was committed", changed)
	}
	if len(first.heard) > 0 {
		t.Error("a server heard its own message")
	}
}

func TestAMemoSeesAnotherServersChangeAtOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	databases := make([]*DB, 4)
	var opening sync.WaitGroup // together, so that they race to migrate
	for i := range databases {
		opening.Go(func() {
			var err error
			if databases[i], err = Open(t.Context(), url); err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(databases[i].Close)
		})
	}
	if opening.Wait(); t.Failed() {
		return
	}
	writer, reader := databases[0], databases[1]
	memo := NewMemo[string, int](reader, 1)
	for want := range 20 {
		check(t, writer.Change(t.Context(), System, func(tx *Tx) error { return tx.SetSetting("n", want) }))
		got, err := memo.Get(t.Context(), "n", func() (n int, err error) { return n, reader.Read(t.Context()).Setting("n", &n) })
		if err != nil || got != want {
			t.Fatalf("got %d (%v), want %d", got, err, want)
		}
	}
}

func TestAChangeThatIsCancelledLateIsStoredAndAnnounced(t *testing.T) {
	db, _, space := openWithSpace(t)
	announced := false
	db.OnChange(func(Changed) { announced = true })
	ctx, cancel := context.WithCancel(t.Context())
	save := func(tx *Tx) error {
		defer cancel()
		return tx.SaveSpace(space)
	}
	if err := db.Change(ctx, System, save); err != nil || !announced {
		t.Errorf("got %v; announced: %v", err, announced)
	}
	if err := db.Change(ctx, System, save); !errors.Is(err, context.Canceled) {
		t.Errorf("one that was cancelled before its turn: %v", err)
	}
}

func TestPostgresErrorsAreExplained(t *testing.T) {
	t.Parallel()
	db, err := Open(t.Context(), pgtest.URL(t))
	check(t, err)
	defer db.Close()
	if _, err := db.Read(t.Context()).Space("a\x00b"); !errors.Is(err, ErrInvalid) {
		t.Errorf("a name with a NUL: %v", err)
	}
	for _, url := range []string{"postgres://u:hunter2%@/db", "postgres://u:hunter2@/db?host=" + t.TempDir()} {
		if _, err := Open(t.Context(), url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
