package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/templates/starters"
)

// PluginCommand is the hidden command of yurt that runs local mode's storage plugin.
const PluginCommand = "csi-plugin"

// Shutdown scripts and slow tasks get this long before Nomad is stopped regardless.
const longestLocalStop = 2 * time.Minute

// localNomad is the private Nomad of local mode.
type localNomad struct {
	*local.Node
	ready chan struct{}
}

func prepareLocal(config Config) (*localNomad, error) {
	if len(config.namespaces()) > 1 || config.namespaces()[0] != "default" {
		return nil, errors.New("local mode's Nomad has only the default namespace")
	}
	options := local.Options{Dir: dataDir(config.DataDir).nomad(), Driver: config.LocalDriver, Log: slog.Default()}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	options.Plugin = []string{self, PluginCommand}
	if options.Nomad, err = findProgram("nomad", "install Nomad, or run `make nomad` in a checkout"); err != nil {
		return nil, err
	}
	if options.Agent, err = findAgent(); err != nil {
		return nil, err
	}
	if _, err := inspectAgent(options.Agent); err != nil {
		return nil, err
	}
	node, err := local.Prepare(options)
	return &localNomad{node, make(chan struct{})}, err
}

// configure points a client at the node. Its calls wait for the node to come up, so the dashboard need not.
func (l *localNomad) configure(config *nomad.Config) {
	config.Address, config.Token, config.Ready = l.Address, l.Token, l.ready
	config.ToolsVolume = local.ToolsVolume
	config.Agent = nomad.AgentDelivery{Volume: local.AgentVolume, Dir: l.AgentDir, Socket: l.AgentSocket}
}

func (l *localNomad) machine() starters.Machine {
	return starters.Machine{
		Driver: l.Form.Driver, OwnNetwork: l.Form.OwnNetwork, User: l.Form.User, UID: l.Form.UID,
		Home: l.Form.Home, Image: l.Form.Image, Plugin: local.PluginID,
	}
}

// listenForAgents opens the socket that is mounted into spaces, whose tasks run as any user.
func (l *localNomad) listenForAgents() (net.Listener, error) {
	if err := os.Remove(l.AgentSocket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", l.AgentSocket)
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(l.AgentSocket, 0o666)
}

// run starts or adopts Nomad and keeps it up. When ctx ends, Nomad runs on.
func (l *localNomad) run(ctx context.Context) error {
	if err := l.Start(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("starting the local Nomad: %w", err)
	}
	close(l.ready)
	l.Supervise(ctx)
	return nil
}

// stopSpaces gives spaces an orderly stop, which needs the reconciler and the agents' socket.
func (l *localNomad) stopSpaces(ctx context.Context, c *control.Control) error {
	ctx, cancel := context.WithTimeout(ctx, longestLocalStop)
	defer cancel()
	return c.Reconciler.StopAll(ctx)
}
