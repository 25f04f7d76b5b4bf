package monitor

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/yurt-spaces/yurt/nomad"
)

func TestCheckFollowsItsAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c check
		var log strings.Builder
		answers := make(chan error)
		go c.repeat(t.Context(), slog.New(slog.NewTextHandler(&log, nil)), func(ctx context.Context) error {
			select {
			case err := <-answers:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		want := func(after string, condition Condition) {
			t.Helper()
			synctest.Wait()
			if got := c.condition(Unknown); got != condition {
				t.Errorf("after %s: got %s, want %s", after, got, condition)
			}
		}

		want("no answer yet", Unknown)
		answers <- nil
		want("a good answer", OK)
		time.Sleep(checkInterval + checkPatience + time.Millisecond)
		want("a question that hangs", Unreachable)
		for range 2 {
			answers <- errors.New("connection refused")
			want("a failure", Unreachable)
		}
		answers <- &nomad.Refusal{Status: 403}
		want("a bad token", Refused)
		answers <- nil
		want("a recovery", OK)
		if lines := strings.Count(log.String(), "\n"); lines != 3 {
			t.Errorf("want a line for each of 3 changes, got:\n%s", log.String())
		}
	})
}
