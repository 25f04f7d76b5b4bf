// Package control gathers Yurt's use cases, one sub-package for each subject. The
// dashboard and the REST API are two thin faces on these same calls. A call that
// takes an actor authorizes it, and none knows of HTTP.
package control

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/apps"
	"github.com/yurt-spaces/yurt/control/audit"
	"github.com/yurt-spaces/yurt/control/catalog"
	"github.com/yurt-spaces/yurt/control/doctor"
	"github.com/yurt-spaces/yurt/control/files"
	"github.com/yurt-spaces/yurt/control/images"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/nodes"
	"github.com/yurt-spaces/yurt/control/pools"
	"github.com/yurt-spaces/yurt/control/profiles"
	"github.com/yurt-spaces/yurt/control/quotas"
	"github.com/yurt-spaces/yurt/control/reconcile"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/control/rollouts"
	"github.com/yurt-spaces/yurt/control/schedules"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/control/sso"
	"github.com/yurt-spaces/yurt/control/teams"
	"github.com/yurt-spaces/yurt/control/throwaways"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/control/volumes"
	"github.com/yurt-spaces/yurt/control/webhooks"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Options is what the use cases rest on.
type Options struct {
	DB         *model.DB
	Nomad      *nomad.Client
	SecretKey  []byte
	URL        string // where people reach the server
	AppsDomain apps.Domain
	Log        *slog.Logger
	Peers      agents.Peers

	SSO         sso.Settings
	NoPasswords bool
}

// Control is every use case.
type Control struct {
	URL string // where people reach the server

	Accounts   *accounts.Service
	SSO        *sso.Service
	Agents     *agents.Registry
	Apps       *apps.Service
	Files      *files.Service
	Catalog    *catalog.Service
	Doctor     *doctor.Service
	Rollouts   *rollouts.Service
	Schedules  *schedules.Service
	Profiles   *profiles.Service
	Reconciler *reconcile.Reconciler
	Teams      *teams.Service
	Quotas     *quotas.Service
	Audit      *audit.Service
	Webhooks   *webhooks.Service
	Spaces     *spaces.Service
	Nodes      *nodes.Service
	Images     *images.Service
	Throwaways *throwaways.Service
	Pools      *pools.Service
	Values     *values.Service
	Volumes    *volumes.Service

	db  *model.DB
	log *slog.Logger
	hub *live.Hub
}

// New wires the use cases together. Nothing happens in Nomad until Run.
func New(ctx context.Context, options Options) (*Control, error) {
	db, cluster, hub := options.DB, options.Nomad, &live.Hub{}
	c := &Control{URL: options.URL, Accounts: accounts.New(db, hub), db: db, log: options.Log, hub: hub}
	var err error
	if c.Values, err = values.New(db, options.SecretKey); err != nil {
		return nil, err
	}
	c.Accounts.PasswordsOff = options.NoPasswords
	c.SSO = &sso.Service{Settings: options.SSO, DB: db, Accounts: c.Accounts, Values: c.Values, Log: options.Log}
	c.Profiles = &profiles.Service{DB: db, Values: c.Values}
	if c.Agents, err = agents.New(ctx, agents.Parts{DB: db, Nomad: cluster, Hub: hub, Profiles: c.Profiles, Peers: options.Peers}); err != nil {
		return nil, err
	}
	renderer := render.New(db, cluster, c.Values, options.URL)
	c.Catalog = &catalog.Service{DB: db, Nomad: cluster, Renderer: renderer, Hub: hub}
	c.Spaces = &spaces.Service{DB: db, Nomad: cluster, Renderer: renderer, Agents: c.Agents, Hub: hub, Memos: spaces.NewMemos(db)}
	c.Apps = &apps.Service{DB: db, Accounts: c.Accounts, Agents: c.Agents, Hub: hub, Domain: options.AppsDomain}
	c.Files = &files.Service{Spaces: c.Spaces}
	c.Volumes = &volumes.Service{DB: db, Nomad: cluster, Renderer: renderer, Hub: hub}
	c.Doctor = &doctor.Service{DB: db, Nomad: cluster, Agents: c.Agents}
	c.Rollouts = &rollouts.Service{DB: db, Spaces: c.Spaces, Hub: hub}
	c.Schedules = &schedules.Service{DB: db, Spaces: c.Spaces, Agents: c.Agents, Hub: hub}
	c.Nodes = &nodes.Service{DB: db, Nomad: cluster, Agents: c.Agents, Spaces: c.Spaces, Hub: hub, Log: options.Log}
	c.Images = &images.Service{DB: db, Nomad: cluster, Renderer: renderer, Hub: hub, Log: options.Log}
	c.Throwaways = &throwaways.Service{DB: db, Spaces: c.Spaces, Hub: hub, Log: options.Log}
	c.Pools = &pools.Service{DB: db, Renderer: renderer, Agents: c.Agents, Hub: hub, Log: options.Log}
	c.Teams = &teams.Service{DB: db}
	c.Quotas = &quotas.Service{DB: db}
	c.Audit = &audit.Service{DB: db}
	c.Webhooks = &webhooks.Service{DB: db, Hub: hub, Values: c.Values}
	c.Reconciler = reconcile.New(reconcile.Parts{
		DB: db, Nomad: cluster, Renderer: renderer, Values: c.Values, Agents: c.Agents, Log: options.Log,
	})

	db.OnChange(hub.Publish)
	hub.Listen(func(changed model.Changed) {
		switch {
		case changed.Observed: // the reconciler knows what it did
		case changed.Subject == model.SpaceChanged, changed.Subject == model.AgentChanged:
			c.Reconciler.Wake(changed.ID)
		case changed.Subject == model.VolumeChanged:
			c.Reconciler.WakeVolume(changed.ID)
		case changed.Subject == model.ProfileChanged:
			go c.Agents.Refresh(ctx, model.SpaceFilter{OwnerID: changed.ID})
		}
	})
	return c, nil
}

// Run does the work that no request waits for, until ctx ends. Of several servers, one does that at a time.
func (c *Control) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go c.Agents.Share(ctx)
	return c.db.Join(ctx, model.Membership{
		Log: c.log, Lead: c.lead, Present: c.Agents.Present,
		Hear: func(from model.ServerID, message []byte) { c.Agents.Hear(ctx, from, message) },
		Joined: func() {
			c.hub.SignalAll()
			c.Agents.Joined(ctx)
		},
	})
}

func (c *Control) lead(ctx context.Context) {
	c.Pools.Doubt(ctx)
	var loops sync.WaitGroup
	for _, run := range []func(context.Context){c.Reconciler.Run, c.Rollouts.Run, c.Schedules.Run, c.Webhooks.Run, c.Audit.Run, c.Nodes.Run, c.Images.Run, c.Throwaways.Run, c.Pools.Run, c.SSO.Run} {
		loops.Go(func() { run(ctx) })
	}
	loops.Wait()
}

// IsNomadTrouble reports whether a request failed for want of Nomad's help, through no fault of its own.
func IsNomadTrouble(err error) bool {
	var refusal *nomad.Refusal
	return errors.Is(err, nomad.ErrUnreachable) || errors.Is(err, nomad.ErrTooManyTails) || errors.As(err, &refusal)
}

// TOTP returns the use cases of one-time codes.
func (c *Control) TOTP() accounts.TOTP {
	return accounts.TOTP{Accounts: c.Accounts, DeriveKey: c.Values.DeriveKey}
}
