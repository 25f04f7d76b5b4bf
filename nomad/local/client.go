package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

// ClientOptions shape a further client node.
type ClientOptions struct {
	Name   string
	Pool   string // "" is the default pool; Nomad creates any other
	Docker string // Docker's endpoint; "" leaves the driver out
	// Config, if set, says how the client joins, in place of Pool and Docker. It gets the
	// Node's certificates, runs only raw_exec tasks, and is kept to loopback and its folder.
	Config string
}

// Client is a further client node on the same machine, which makes a cluster of a Node. It shares
// the Node's host volumes and the folder of its storage plugin, and lasts until the Node's Stop.
type Client struct {
	ClientOptions
	ID string // Nomad's, once Start has returned

	node          *Node
	dir, shortDir string
	process       *process
}

// AddClient starts a further client node, and returns once jobs can be placed on it.
func (n *Node) AddClient(ctx context.Context, opts ClientOptions) (*Client, error) {
	c := &Client{ClientOptions: opts, node: n, dir: n.path("clients", opts.Name)}
	c.process = &process{
		role: "client", program: n.opts.Nomad, configFile: filepath.Join(c.dir, "client.hcl"),
		pidFile: filepath.Join(c.dir, "client.pid"), logFile: filepath.Join(c.dir, "client.log"),
	}
	if err := c.prepare(); err != nil {
		return nil, fmt.Errorf("preparing the client %s: %w", opts.Name, err)
	}
	n.mu.Lock()
	n.added = append(n.added, c)
	n.mu.Unlock()
	if err := c.Start(ctx); err != nil || n.Form.Driver != Exec || len(n.opts.Plugin) == 0 {
		return c, err
	}
	host := pluginHost{job: pluginJobPrefix + PluginID + "-" + opts.Name, node: opts.Name, pool: opts.Pool, stateDir: c.stateDir()}
	return c, n.runPlugin(ctx, host, PluginID, n.opts.Plugin, n.path("csi"))
}

func (c *Client) prepare() error {
	st, err := readState(c.node.opts.Dir)
	if err := errors.Join(err, makeDir(c.dir, 0o700)); err != nil {
		return err
	}
	if c.shortDir, err = shorten(c.dir); err != nil {
		return err
	}
	if st.Ports.ClientHTTP, err = c.node.pickPort(); err != nil {
		return err
	}
	config := c.node.config(st)
	if config.Name = c.Name; c.Config != "" {
		c.process.role, c.process.baseFile = "confined", filepath.Join(c.dir, "base.hcl")
		return errors.Join(replaceFile(c.process.baseFile, []byte(c.Config), 0o600), c.node.writeConfig(c.process, config))
	}
	drivers := slices.DeleteFunc(c.node.machine.drivers(), func(driver string) bool { return driver == Docker })
	if c.Docker != "" {
		drivers = append(drivers, Docker)
	}
	config.Pool, config.StateDir = c.Pool, c.stateDir()
	config.Docker, config.Drivers = c.Docker, strings.Join(drivers, ",")
	return c.node.writeConfig(c.process, config)
}

func (c *Client) stateDir() string { return filepath.Join(c.shortDir, "client", "state") }

// Start launches the client, again after Stop, and waits until it has registered.
func (c *Client) Start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	_, before, err := c.node.api.Nodes().List(query(ctx))
	if err != nil {
		return err
	}
	if err := c.process.launch(ctx, c.node.environment()); err != nil {
		return err
	}
	return c.process.await(ctx, "the client "+c.Name+" is ready", func() error {
		nodes, _, err := c.node.api.Nodes().List(query(ctx))
		for _, node := range nodes {
			if node.Name == c.Name && node.ModifyIndex > before.LastIndex && node.Status == api.NodeStatusReady {
				c.ID = node.ID
				return nil
			}
		}
		return errors.Join(errors.New("it has not registered"), err)
	})
}

// Stop ends the client's process alone, as when a node is cut off: its tasks run on.
func (c *Client) Stop(ctx context.Context) error { return c.process.stop(ctx) }

// Remove drains the node by force, ends it, and has Nomad forget it.
func (c *Client) Remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopLimit)
	defer cancel()
	if err := c.wakeIfBusy(ctx); err != nil {
		return err
	}
	if _, err := c.node.api.Nodes().UpdateDrain(c.ID, &api.DrainSpec{Deadline: -1}, false, write(ctx)); err != nil {
		return err
	}
	if err := c.retire(ctx); err != nil {
		return err
	}
	_, _, err := c.node.api.Nodes().Purge(c.ID, query(ctx))
	return err
}

// busy goes by the disk, since the server gives up the tasks of a silent node for lost while they run on.
func (c *Client) busy() bool {
	allocations, _ := os.ReadDir(filepath.Join(c.dir, "client", "alloc"))
	return len(allocations) > 0
}

// wakeIfBusy starts a stopped client that may have tasks, since nothing else can end them.
func (c *Client) wakeIfBusy(ctx context.Context) error {
	if c.process.running() || !c.busy() {
		return nil
	}
	return c.Start(ctx)
}

// retire waits for the tasks that were told to stop, and leaves no process or mount.
func (c *Client) retire(ctx context.Context) error {
	err := c.process.await(ctx, "the tasks of "+c.Name+" have ended", func() error {
		if !c.busy() {
			return nil
		}
		return errors.Join(errors.New("some are left"), c.node.api.Nodes().GC(c.ID, query(ctx)))
	})
	if err := errors.Join(err, c.process.stop(ctx), unmountBelow(c.dir)); err != nil {
		return err
	}
	if c.shortDir != c.dir {
		_ = os.Remove(c.shortDir) // harmless if it stays
	}
	return nil
}
