package local

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/nomad/api"
)

const (
	startLimit     = 2 * time.Minute
	superviseEvery = time.Second
	longestBackOff = 30 * time.Second
)

// Start launches the node, or adopts the processes that still run from before, and
// returns once jobs can be placed. The exec form's CSI plugin turns healthy later.
func (n *Node) Start(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	n.wanted = true
	if _, err := shorten(n.opts.Dir); err != nil { // Stop removes the link
		return err
	}
	if err := n.ensureProcesses(ctx); err != nil {
		return err
	}
	if n.Form.Driver != Exec || n.opts.ServerOnly || len(n.opts.Plugin) == 0 {
		return nil
	}
	return n.RunPlugin(ctx, PluginID, n.opts.Plugin, n.path("csi"))
}

// Supervise restarts a Nomad process that has died, until ctx ends. It leaves
// Nomad running, and rests while the node is stopped.
func (n *Node) Supervise(ctx context.Context) {
	pause := superviseEvery
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if err := n.revive(ctx); err != nil && ctx.Err() == nil {
			n.opts.Log.Error("the local Nomad did not come back", "error", err)
			pause = min(2*pause, longestBackOff)
		} else {
			pause = superviseEvery
		}
	}
}

func (n *Node) revive(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.wanted || n.server.running() && (n.opts.ServerOnly || n.client.running()) {
		return nil
	}
	n.opts.Log.Warn("a process of the local Nomad has died; starting it again", "logs", n.opts.Dir)
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	return n.ensureProcesses(ctx)
}

// ensureProcesses starts the client only once the server can sign its identity:
// a client that comes too early backs off for up to half a minute.
func (n *Node) ensureProcesses(ctx context.Context) error {
	if !n.server.current() {
		if err := n.server.launch(ctx, n.environment()); err != nil {
			return err
		}
	}
	if err := n.server.await(ctx, "the Nomad server is ready", func() error { return n.checkServer(ctx) }); err != nil {
		return err
	}
	if n.opts.ServerOnly {
		return nil
	}
	if n.client.current() {
		return n.awaitClient(ctx, 0)
	}
	if n.machine.noExec == nil && len(n.added) == 0 { // another client may be copying it
		if err := n.buildSkeleton(); err != nil {
			return fmt.Errorf("building the root folder of exec tasks: %w", err)
		}
	}
	return n.launchClient(ctx)
}

// checkServer also installs the management token, the first time that it can.
func (n *Node) checkServer(ctx context.Context) error {
	var keys struct{ Keys []any }
	if _, err := n.api.Raw().Query("/.well-known/jwks.json", &keys, query(ctx)); err != nil {
		return err
	}
	if len(keys.Keys) == 0 {
		return errors.New("it has no signing key yet")
	}
	_, _, err := n.api.Nodes().List(query(ctx))
	if err != nil {
		_, _, err = n.api.ACLTokens().BootstrapOpts(n.Token, write(ctx))
	}
	return err
}

func (n *Node) launchClient(ctx context.Context) error {
	if err := n.client.stop(ctx); err != nil {
		return err
	}
	_, before, err := n.api.Nodes().List(query(ctx))
	if err != nil {
		return err
	}
	if err := n.client.launch(ctx, n.environment()); err != nil {
		return err
	}
	return n.awaitClient(ctx, before.LastIndex)
}

// awaitClient wants word from the client later than index, because the server
// goes on listing a node as ready after its process has gone.
func (n *Node) awaitClient(ctx context.Context, index uint64) error {
	return n.client.await(ctx, "the Nomad client is ready", func() error {
		nodes, _, err := n.api.Nodes().List(query(ctx))
		if err != nil {
			return err
		}
		for _, node := range nodes {
			if node.Name != NodeName || node.ModifyIndex <= index || node.Status != api.NodeStatusReady {
				continue
			}
			if driver := node.Drivers[n.Form.Driver]; driver != nil && !driver.Healthy {
				return fmt.Errorf("its %s driver says: %s", n.Form.Driver, driver.HealthDescription)
			}
			return nil
		}
		return errors.New("it has not registered")
	})
}

func query(ctx context.Context) *api.QueryOptions { return new(api.QueryOptions).WithContext(ctx) }
func write(ctx context.Context) *api.WriteOptions { return new(api.WriteOptions).WithContext(ctx) }
