package agents

import (
	"cmp"
	"context"
	"maps"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/control/profiles"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/templates"
)

// AskToStop has a space's agent run the shutdown script. Asking again does no harm.
func (r *Registry) AskToStop(ctx context.Context, space *model.Space) error {
	if agent := r.get(space.ID); agent.Connected {
		return r.configure(ctx, agent.conn, space, true)
	}
	return nil
}

// Refresh tells the agents of some spaces of a change to those spaces or their owner.
// One that cannot be told is on its way out, and hears of it when it reconnects.
func (r *Registry) Refresh(ctx context.Context, filter model.SpaceFilter) {
	spaces, _ := r.DB.Read(ctx).Spaces(filter)
	for i := range spaces {
		if agent := r.get(spaces[i].ID); agent.Connected {
			_ = r.configure(ctx, agent.conn, &spaces[i], false)
		}
	}
}

// configure tells an agent whose space it serves and what to run there.
func (r *Registry) configure(ctx context.Context, conn link, space *model.Space, stopping bool) error {
	config, err := r.configOf(ctx, space)
	if err != nil {
		return err
	}
	config.Stopping = stopping
	return conn.Configure(config)
}

func (r *Registry) configOf(ctx context.Context, space *model.Space) (config protocol.Config, err error) {
	launch, err := r.DB.Read(ctx).Launch(space.ID)
	if err != nil {
		return config, err
	}
	setup, err := render.SetupOf(launch)
	if err != nil {
		return config, err
	}
	config.Unowned = space.OwnerID == nil
	env := map[string]string{templates.EnvSpace: space.Name, templates.EnvUser: space.OwnerName()}
	if !space.Prepared {
		config.Prepare, config.PrepareEnv = setup.Prepare(), map[string]string{}
		for _, name := range setup.Settings.PrepareReads {
			config.PrepareEnv[name] = cmp.Or(env[name], setup.Env[name])
		}
	}
	if config.Unowned {
		return config, nil
	}
	profile, err := r.DB.Read(ctx).Profile(*space.OwnerID)
	if err != nil {
		return config, err
	}
	maps.Copy(env, profiles.Environment(space.Owner, profile))
	maps.Copy(env, setup.Env)
	config.Space, config.Owner, config.Env, config.HostKey = space.Name, space.OwnerName(), env, r.hostKey(space.ID).Seed()
	config.Shell, config.Dotfiles, config.Startup, config.Shutdown = profile.Shell, profile.Dotfiles, setup.Startup(), setup.Shutdown()
	for _, app := range setup.Settings.Apps {
		config.Apps = append(config.Apps, protocol.App{Name: app.Name, Port: app.Port, Command: app.Command, Health: app.Health, MustHold: setup.MustHold(app)})
	}
	return config, nil
}
