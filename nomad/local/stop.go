package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/nomad/api"
)

const stopLimit = 90 * time.Second

// Stop ends every job, then the storage plugins, then Nomad, and unmounts what
// they leave. Volumes stay. If the jobs cannot be ended it leaves Nomad running,
// since nothing else knows their processes, and a later Start adopts it.
func (n *Node) Stop(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, stopLimit)
	defer cancel()
	n.wanted = false
	if err := n.stopAllJobs(ctx); err != nil {
		return fmt.Errorf("stopping the local Nomad's jobs: %w", err)
	}
	for _, client := range n.added {
		if err := client.retire(ctx); err != nil {
			return err
		}
	}
	n.added = nil
	if err := errors.Join(n.client.stop(ctx), n.server.stop(ctx), unmountBelow(n.opts.Dir)); err != nil {
		return err
	}
	for _, leftover := range []string{n.client.pidFile, n.server.pidFile, n.shortDir} {
		if leftover != n.opts.Dir {
			_ = os.Remove(leftover) // harmless if it stays
		}
	}
	return nil
}

// StopServer ends the server process alone, as in an outage: tasks run on, and
// Start brings it back.
func (n *Node) StopServer(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.wanted = false
	return n.server.stop(ctx)
}

// StopClient ends the client process alone, as when a node is cut off: tasks run on,
// and Start brings it back.
func (n *Node) StopClient(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.wanted = false
	return n.client.stop(ctx)
}

func (n *Node) stopAllJobs(ctx context.Context) error {
	if pid, _ := n.client.recorded(); pid == 0 {
		return nil // no client has run since the last Stop, so no task has either
	}
	if !n.server.running() || !n.client.running() {
		if err := n.ensureProcesses(ctx); err != nil {
			return err
		}
	}
	for _, client := range n.added {
		if err := client.wakeIfBusy(ctx); err != nil {
			return err
		}
	}
	if err := n.stopJobs(ctx, false); err != nil {
		return err
	}
	// A plugin that goes before its volumes are released leaves their claims stale.
	released, cancel := context.WithTimeout(ctx, stopLimit/3)
	defer cancel()
	if err := n.server.await(released, "volumes are released", func() error { return n.checkReleased(released) }); err != nil {
		n.opts.Log.Warn("stopping the storage plugin with a volume still claimed", "error", err)
	}
	return n.stopJobs(ctx, true)
}

// stopJobs stops either the plugins' jobs or all the others, and waits for their tasks.
// It never purges: that can crash a server that is still scheduling the job.
func (n *Node) stopJobs(ctx context.Context, plugins bool) error {
	everywhere := query(ctx)
	everywhere.Namespace = api.AllNamespacesNamespace
	return n.client.await(ctx, "all tasks have ended", func() error {
		jobs, _, err := n.api.Jobs().List(everywhere)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			if job.Stop || job.Status == "dead" || isPluginJob(job.ID) != plugins {
				continue
			}
			options := write(ctx)
			options.Namespace = job.Namespace
			if _, _, err := n.api.Jobs().Deregister(job.ID, false, options); err != nil {
				return err
			}
		}
		allocs, _, err := n.api.Allocations().List(everywhere)
		for _, alloc := range allocs {
			live := alloc.ClientStatus == api.AllocClientStatusPending || alloc.ClientStatus == api.AllocClientStatusRunning
			if live && isPluginJob(alloc.JobID) == plugins {
				return fmt.Errorf("job %s is still %s", alloc.JobID, alloc.ClientStatus)
			}
		}
		return err
	})
}

func (n *Node) checkReleased(ctx context.Context) error {
	everywhere := query(ctx)
	everywhere.Namespace = api.AllNamespacesNamespace
	volumes, _, err := n.api.CSIVolumes().List(everywhere)
	for _, volume := range volumes {
		if volume.CurrentReaders+volume.CurrentWriters > 0 {
			return fmt.Errorf("volume %s is claimed", volume.ID)
		}
	}
	return err
}
