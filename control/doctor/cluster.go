package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/nomad"
)

// patience is how long something that should take moments may take before it counts as stuck.
const patience = 30 * time.Second

func (e *exam) checkNomad(ctx context.Context) error {
	var allocs []nomad.HeldAlloc
	for _, namespace := range e.namespaces() {
		live, listErr := e.Nomad.LiveAllocs(ctx, namespace)
		allocs = append(allocs, live...)
		for _, check := range []struct {
			what string
			run  func() error
		}{
			{"Allocations", func() error { return listErr }},
			{"The token's rights", func() error { return e.checkRights(ctx, namespace, live) }},
			{"Jobs", func() error { return e.checkJobs(ctx, namespace) }},
			{"Volumes", func() error { return e.checkVolumes(ctx, namespace) }},
		} {
			err := check.run()
			if _, answered := errors.AsType[*nomad.Refusal](err); nomad.IsRefusal(err) {
				e.Unchecked = append(e.Unchecked, fmt.Sprintf("%s in namespace %q: %v", check.what, namespace, err))
			} else if answered || errors.Is(err, nomad.ErrUnreachable) {
				e.foundOutage(err)
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return e.checkNodes(ctx, append(allocs, e.forgotten(allocs)...))
}

// forgotten lists the lost allocations that only the database still knows of.
func (e *exam) forgotten(listed []nomad.HeldAlloc) (allocs []nomad.HeldAlloc) {
	for _, space := range e.spaces {
		for _, lost := range space.Lost {
			if !slices.ContainsFunc(listed, func(alloc nomad.HeldAlloc) bool { return alloc.ID == lost.ID }) {
				allocs = append(allocs, nomad.HeldAlloc{JobRef: render.JobOf(&space), ID: lost.ID, NodeID: lost.NodeID, Node: lost.Node, OutOfContact: true, Forgotten: true})
			}
		}
	}
	return allocs
}

func (e *exam) foundOutage(cause error) {
	e.found("", wire.Finding{
		Kind: wire.NomadUnreachable, Title: "Nomad does not answer", Detail: fmt.Sprintf("Jobs and volumes could not be checked: %v.", cause),
		Remedy: "See that Nomad's servers run and have a leader, and check NOMAD_ADDR and the TLS settings in the environment of Yurt's server.",
	}, nil)
}

func (e *exam) checkRights(ctx context.Context, namespace string, live []nomad.HeldAlloc) error {
	allocID := ""
	if at := slices.IndexFunc(live, func(alloc nomad.HeldAlloc) bool { return !alloc.OutOfContact }); at >= 0 {
		allocID = live[at].ID
	} else {
		e.Unchecked = append(e.Unchecked, fmt.Sprintf("The rights read-logs and alloc-exec in namespace %q: they can be tried only while a space runs there", namespace))
	}
	missing, err := e.Nomad.MissingRights(ctx, namespace, allocID)
	if len(missing) > 0 {
		e.found(namespace, wire.Finding{
			Kind: wire.MissingRights, Title: fmt.Sprintf("Yurt's Nomad token lacks rights in namespace %q", namespace),
			Detail: "Nomad denies it: " + strings.Join(missing, ", ") + ".",
			Remedy: "Give the token the policy that \"yurt admin nomad-policy\" prints. If it has that policy, it has expired or been revoked: " +
				"restart the server with a new one in NOMAD_TOKEN.",
		}, nil)
	}
	return err
}

// checkAgentURL goes by what spaces show where it can, since this machine may see another network than they do.
func (e *exam) checkAgentURL(ctx context.Context) {
	address := e.Nomad.AgentURL()
	if address == "" {
		return
	}
	var stranded []string
	anyConnected := false
	for _, space := range e.spaces {
		agent := e.Agents.State(space.ID)
		anyConnected = anyConnected || agent.Connected
		if space.State == wire.Starting && !agent.Connected && time.Since(space.UpdatedAt) > patience {
			if job, err := e.Nomad.Observe(ctx, render.JobOf(&space)); err == nil && job.Alloc != nil && job.Alloc.Phase == nomad.AllocRunning && !job.Stopped {
				stranded = append(stranded, space.FullName())
			}
		}
		if strings.Contains(space.Failure, "failed to download artifact \""+address) {
			stranded = append(stranded, space.FullName())
		}
	}
	var evidence []string
	if len(stranded) > 0 {
		evidence = append(evidence, fmt.Sprintf("The agent could not be fetched, or has not connected, for %s.", english.WordSeries(stranded, "and")))
	}
	if !anyConnected {
		if err := e.Nomad.TryAgentURL(ctx); err != nil {
			evidence = append(evidence, fmt.Sprintf("The server cannot fetch the agent from there itself: %v.", err))
		}
	}
	if len(evidence) > 0 {
		e.found("", wire.Finding{
			Kind: wire.AgentURL, Title: "Spaces may be unable to reach Yurt at " + address, Detail: strings.Join(evidence, " "),
			Remedy: "Start the server with an --agent-url that both Nomad's nodes and the spaces on them can reach, and with --agent-ca " +
				"if its certificate is a private one. Then restart those spaces.",
		}, nil)
	}
}
