package agents

import (
	"context"
	"maps"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
)

// AskToStop has a space's agent run the shutdown script. Asking again does no harm.
func (r *Registry) AskToStop(ctx context.Context, space *model.Space) error {
	if agent := r.get(space.ID); agent.Connected {
		return r.configure(ctx, agent.conn, space, true)
	}
	return nil
}

// configure tells an agent whose space it serves and what to run there.
func (r *Registry) configure(ctx context.Context, conn *protocol.Conn, space *model.Space, stopping bool) error {
	launch, err := r.db.Read(ctx).Launch(space.ID)
	if err != nil {
		return err
	}
	setup, err := render.SetupOf(launch)
	if err != nil {
		return err
	}
	config := protocol.Config{
		Space: space.Name, Owner: space.OwnerName(), Stopping: stopping, HostKey: r.hostKeySeed(space.ID),
		Env:     map[string]string{"YURT_SPACE": space.Name, "YURT_USER": space.OwnerName()},
		Startup: setup.Startup(), Shutdown: setup.Shutdown(),
	}
	maps.Copy(config.Env, setup.Env)
	for _, app := range setup.Settings.Apps {
		config.Apps = append(config.Apps, protocol.App{Name: app.Name, Port: app.Port, Command: app.Command, Health: app.Health})
	}
	return conn.Configure(config)
}

// serveKeyAgent answers programs in the space that ask for an SSH key.
func (r *Registry) serveKeyAgent(conn *protocol.Conn) {
	for {
		stream, err := conn.AcceptKeyAgent()
		if err != nil {
			return
		}
		stream.Close()
	}
}
