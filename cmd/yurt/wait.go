package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

const (
	firstPoll     = 10 * time.Millisecond
	retryInterval = 250 * time.Millisecond
	// longestOutage is how long a command waits for a server that has gone away.
	longestOutage = 5 * time.Minute

	serverAway = "Waiting for the server to come back"
)

// refused reports whether Yurt itself said no, so that trying again is of no use.
// A proxy in front of a restarting server may also answer 404, but with no title.
func refused(err error) bool {
	problem, ok := errors.AsType[*wire.Problem](err)
	return ok && problem.Title != "" && problem.Status < http.StatusInternalServerError
}

// pause waits before another try, and reports whether one is worth making.
func pause(ctx context.Context, deadline time.Time) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryInterval):
		return time.Now().Before(deadline)
	}
}

// persist calls connect until it succeeds, Yurt refuses it, or the server has been away too long.
func persist[T any](ctx context.Context, connect func() (T, error)) (T, error) {
	for deadline := time.Now().Add(longestOutage); ; {
		if result, err := connect(); err == nil || refused(err) || !pause(ctx, deadline) {
			return result, err
		}
	}
}

// poll shows a thing's stage and fetches it again, for as long as it has one, across restarts of the server.
func poll[T any](ctx context.Context, s *session, thing T, stage func(T) string, fetch func() (T, error)) (T, error) {
	steps := s.Steps()
	defer steps.Done()
	for delay := firstPoll; stage(thing) != ""; delay = min(2*delay, retryInterval) {
		steps.Show(stage(thing))
		time.Sleep(delay)
		latest, err := persist(ctx, func() (T, error) {
			latest, err := fetch()
			steps.Show(when(err != nil && !refused(err), serverAway))
			return latest, err
		})
		if err != nil {
			return thing, err
		}
		thing = latest
	}
	return thing, nil
}

// settle shows a space's progress until it rests, across restarts of the server.
// A space that is gone gives client.ErrDeleted.
func (s *session) settle(ctx context.Context, space wire.Space) (wire.Space, error) {
	if space.State.Settled() {
		return space, nil
	}
	steps := s.Steps()
	defer steps.Done()
	for connected, deadline := true, (time.Time{}); ; connected = false {
		var lost error
		for latest, err := range s.api.Watch(ctx, space.ID) {
			if lost = err; err != nil {
				break
			}
			if space = latest; space.State.Settled() {
				return space, nil
			}
			connected = true
			steps.Show(space.Reason)
		}
		if connected {
			deadline = time.Now().Add(longestOutage)
		}
		switch {
		case errors.Is(lost, client.ErrDeleted), refused(lost) && client.Status(lost) == http.StatusNotFound:
			return space, client.ErrDeleted
		case refused(lost):
			return space, lost
		}
		steps.Show(serverAway)
		if !pause(ctx, deadline) {
			return space, fmt.Errorf("%w\nThe request stands; `yurt show %s` will tell how it went", lost, space.FullName())
		}
	}
}

// reach is settle for a space that should end up in one state.
func (s *session) reach(ctx context.Context, space wire.Space, goal wire.State) (wire.Space, error) {
	space, err := s.settle(ctx, space)
	if err != nil || space.State == goal {
		return space, err
	}
	return space, missedGoal(space)
}

func missedGoal(space wire.Space) error {
	if space.State == wire.Failed {
		return fmt.Errorf("%s failed: %s\nSee `yurt events %[3]s` and `yurt logs %[3]s --failed`%[4]s", space.Name, space.Reason, space.FullName(),
			when(space.CanRollBack, "\n`yurt rollback "+space.FullName()+"` returns it to how it last ran"))
	}
	return fmt.Errorf("%s %s instead; `yurt events %s` shows why", space.Name, space.State.Predicate(), space.FullName())
}

func noWaitFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("no-wait", false, "return as soon as the request is accepted")
}

func showState(c *console.Console, space wire.Space) {
	c.Printf("%s is %s", space.Name, space.State)
	if space.State == wire.Running && space.Reason != wire.AllWell || strings.HasPrefix(space.Reason, wire.StoppedBadly) {
		c.Warnf("%s", space.Reason) // such as a start-up script that failed
	}
}
