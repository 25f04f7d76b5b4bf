// Package monitor knows whether this server can use its database and Nomad, counts
// what the installation holds, and says who may see a server's insides. It changes
// nothing, and leaves formats such as Prometheus's to the server.
package monitor

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	checkInterval = 2 * time.Second
	// A check that has had no answer for this long counts as failed.
	checkPatience = 3 * time.Second
)

// Condition is how something that the server depends on last answered. Anyone may see it, so it holds no detail.
type Condition string

// The conditions.
const (
	OK          Condition = "ok"
	Unknown     Condition = "unknown" // not asked yet
	Unreachable Condition = "unreachable"
	Refused     Condition = "refused" // as Nomad does a token that has expired
)

// Health is the condition of each dependency.
type Health struct{ Database, Nomad Condition }

// Service watches over one server.
type Service struct {
	DB     *model.DB
	Nomad  *nomad.Client
	Agents *agents.Registry
	Log    *slog.Logger

	database, cluster check
}

// Health never waits, so a dependency that hangs cannot hang a load balancer's probe.
func (s *Service) Health() Health {
	// The server has just opened the database when it first answers.
	return Health{Database: s.database.condition(OK), Nomad: s.cluster.condition(Unknown)}
}

// Run keeps Health current until ctx ends. Every server runs it.
func (s *Service) Run(ctx context.Context) {
	var checks sync.WaitGroup
	checks.Go(func() { s.cluster.repeat(ctx, s.Log.With("dependency", "nomad"), s.Nomad.Ping) })
	checks.Go(func() {
		s.database.repeat(ctx, s.Log.With("dependency", "database"), func(ctx context.Context) error {
			return s.DB.Read(ctx).Setting(model.InstallationID, new(string))
		})
	})
	checks.Wait()
}

// Census is what the installation holds.
type Census struct {
	Spaces map[wire.State]int // with an entry for every state
	Agents int                // that are connected
}

// Census counts everyone's spaces. The caller has checked who asks.
func (s *Service) Census(ctx context.Context) (Census, error) {
	census := Census{Spaces: map[wire.State]int{
		wire.Stopped: 0, wire.Starting: 0, wire.Running: 0, wire.Stopping: 0, wire.Failed: 0, wire.Deleting: 0,
	}}
	spaces, err := s.DB.Read(ctx).SpaceStates()
	for _, space := range spaces {
		if space.OwnerID != nil {
			census.Spaces[space.State]++
		}
		if space.State != wire.Stopped && s.Agents.State(space.ID).Connected {
			census.Agents++
		}
	}
	return census, err
}

// MayMeasure says whether someone may read the metrics.
func MayMeasure(who model.Actor) error { return access.RequireRead(who, access.ManageSettings) }

// MayProfile says whether someone may take a profile, which slows the server while it runs.
func MayProfile(who model.Actor) error { return access.Require(who, access.ManageSettings) }
