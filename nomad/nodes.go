package nomad

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"

	"github.com/yurt-spaces/yurt/client/wire"
)

// The pools that every cluster has. No node is in AnyPool: a job that names it may run in any.
const (
	DefaultPool = api.NodePoolDefault
	AnyPool     = api.NodePoolAll
)

// callsAtOnce leaves most of maxCalls to the spaces, when there is a call to make for each of many things.
const callsAtOnce = 6

// Survey is one reading of the cluster. Nothing changes it afterwards.
type Survey struct {
	Nodes   []wire.Node     // by name, without their spaces
	Pools   []wire.NodePool // with nothing counted; none if the token may not read them
	Plugins []wire.StoragePlugin
	// Tenants are the jobs on each node, by the node's ID. System jobs are left out.
	Tenants map[string][]Tenant

	details map[string]nodeDetail
}

// Tenant is a job with a live allocation on a node.
type Tenant struct {
	JobRef  // without a SpaceID for a job that is not a space
	JobID   string
	AllocID string
}

type nodeDetail struct {
	node  wire.Node
	index uint64
}

// Survey reads the cluster in four calls, and one more for each node that has changed since an earlier survey, if there is one.
func (c *Client) Survey(ctx context.Context, earlier *Survey) (*Survey, error) {
	survey := &Survey{Tenants: map[string][]Tenant{}}
	var err error
	if survey.details, err = c.nodeDetails(ctx, valueOf(earlier).details); err != nil {
		return nil, ReadNodes.explain(err)
	}
	loads, err := c.tenants(ctx, survey.Tenants)
	if err != nil {
		return nil, err
	}
	for id, detail := range survey.details {
		detail.node.Add(loads[id])
		survey.Nodes = append(survey.Nodes, detail.node)
	}
	slices.SortFunc(survey.Nodes, func(a, b wire.Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	if survey.Pools, err = c.nodePools(ctx); err != nil {
		return nil, err
	}
	survey.Plugins, err = c.StoragePlugins(ctx)
	return survey, err
}

// nodeDetails reads nodes one by one, since Nomad's list has no labels, networks or plugins.
func (c *Client) nodeDetails(ctx context.Context, known map[string]nodeDetail) (map[string]nodeDetail, error) {
	stubs, err := read(ctx, "", c.calls.Nodes().List)
	if err != nil {
		return nil, err
	}
	found := make([]nodeDetail, len(stubs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	for i, stub := range stubs {
		if detail, seen := known[stub.ID]; seen && detail.index >= stub.ModifyIndex {
			found[i] = detail
			continue
		}
		group.Go(func() error {
			node, err := read(ctx, "", func(options *api.QueryOptions) (*api.Node, *api.QueryMeta, error) {
				return c.calls.Nodes().Info(stub.ID, options)
			})
			if err == nil {
				found[i] = nodeDetail{describeNode(node, stub), node.ModifyIndex}
			} else if !says(err, "node not found") {
				return err
			}
			return nil
		})
	}
	err = group.Wait()
	details := make(map[string]nodeDetail, len(found))
	for _, detail := range found {
		if detail.node.ID != "" {
			details[detail.node.ID] = detail
		}
	}
	return details, err
}

func describeNode(node *api.Node, stub *api.NodeListStub) wire.Node {
	has, kept := valueOf(node.NodeResources), valueOf(node.ReservedResources)
	view := wire.Node{
		ID: node.ID, Name: node.Name, State: nodeState(node), Status: node.Status, Eligible: node.SchedulingEligibility == api.NodeSchedulingEligible,
		Pool: node.NodePool, Datacenter: node.Datacenter, Class: node.NodeClass, Address: stub.Address, Version: stub.Version,
		System: strings.Join(strings.Fields(node.Attributes["os.name"]+" "+node.Attributes["os.version"]+" "+node.Attributes["cpu.arch"]), " "),
		Labels: overlay(node.Meta, nil), Drivers: []wire.Health{}, Plugins: []wire.Health{}, Networks: []wire.NodeNetwork{}, HostVolumes: []string{},
	}
	view.CPU.Total = has.Cpu.CpuShares - int64(kept.Cpu.CpuShares)
	view.Memory.Total = has.Memory.MemoryMB - int64(kept.Memory.MemoryMB)
	// Nomad gives these to every node.
	maps.DeleteFunc(view.Labels, func(name, _ string) bool { return strings.HasPrefix(name, "connect.") })
	for _, name := range slices.Sorted(maps.Keys(node.Drivers)) {
		if driver := node.Drivers[name]; driver.Detected {
			view.Drivers = append(view.Drivers, health(name, driver.Healthy, driver.HealthDescription))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(node.CSINodePlugins)) {
		plugin := node.CSINodePlugins[name]
		view.Plugins = append(view.Plugins, health(name, plugin.Healthy, plugin.HealthDescription))
	}
	for _, name := range slices.Sorted(maps.Keys(node.HostNetworks)) {
		network := node.HostNetworks[name]
		view.Networks = append(view.Networks, wire.NodeNetwork{Name: name, CIDR: network.CIDR, Interface: network.Interface})
	}
	for _, name := range slices.Sorted(maps.Keys(node.HostVolumes)) {
		if node.HostVolumes[name].ID == "" {
			view.HostVolumes = append(view.HostVolumes, name)
		}
	}
	return view
}

func health(name string, healthy bool, detail string) wire.Health {
	if healthy {
		detail = ""
	}
	return wire.Health{Name: name, Healthy: healthy, Detail: detail}
}

func nodeState(node *api.Node) wire.NodeState {
	switch {
	case node.Status == api.NodeStatusDown:
		return wire.NodeDown
	case node.Status == api.NodeStatusDisconnected:
		return wire.NodeOutOfContact
	case node.Status != api.NodeStatusReady:
		return wire.NodeJoining
	case node.DrainStrategy != nil:
		return wire.NodeDraining
	case node.SchedulingEligibility != api.NodeSchedulingEligible:
		return wire.NodeOutOfService
	}
	return wire.NodeInService
}

// tenants fills in the jobs on each node, and returns what all jobs reserve there.
func (c *Client) tenants(ctx context.Context, tenants map[string][]Tenant) (map[string]wire.Load, error) {
	allocs, err := read(ctx, api.AllNamespacesNamespace, func(options *api.QueryOptions) ([]*api.AllocationListStub, *api.QueryMeta, error) {
		options.Filter = `ClientStatus != "complete" and ClientStatus != "failed"`
		options.Params = map[string]string{"resources": "true", "task_states": "false"}
		return c.calls.Allocations().List(options)
	})
	err = cmp.Or(err, c.holdLost(ctx, allocs))
	loads := map[string]wire.Load{}
	for _, alloc := range allocs {
		if !live(alloc) {
			continue
		}
		load := loads[alloc.NodeID]
		for _, task := range valueOf(alloc.AllocatedResources).Tasks {
			load.CPU.Reserved += task.Cpu.CpuShares
			load.Memory.Reserved += task.Memory.MemoryMB
		}
		loads[alloc.NodeID] = load
		if alloc.JobType == api.JobTypeSystem || alloc.JobType == api.JobTypeSysbatch {
			continue
		}
		tenant := Tenant{JobRef: JobRef{Namespace: alloc.Namespace}, JobID: alloc.JobID, AllocID: alloc.ID}
		if spaceID, ours := c.SpaceOf(alloc.JobID); ours {
			tenant.SpaceID = spaceID
		}
		tenants[alloc.NodeID] = append(tenants[alloc.NodeID], tenant)
	}
	return loads, err
}

func (c *Client) nodePools(ctx context.Context) (pools []wire.NodePool, err error) {
	listed, err := read(ctx, "", c.calls.NodePools().List)
	for _, pool := range listed {
		if pool.Name != AnyPool {
			pools = append(pools, wire.NodePool{Name: pool.Name, Description: pool.Description})
		}
	}
	if lacksRight(err) {
		err = nil
	}
	return pools, err
}

// StoragePlugins lists the CSI plugins, by ID.
func (c *Client) StoragePlugins(ctx context.Context) (plugins []wire.StoragePlugin, err error) {
	listed, err := read(ctx, "", c.calls.CSIPlugins().List)
	for _, p := range listed {
		plugins = append(plugins, wire.StoragePlugin{
			ID: p.ID, Provider: p.Provider, NodesHealthy: p.NodesHealthy, NodesExpected: p.NodesExpected,
			ControllersHealthy: p.ControllersHealthy, ControllersExpected: p.ControllersExpected,
			Healthy: p.NodesHealthy >= max(p.NodesExpected, 1) && (!p.ControllerRequired || p.ControllersHealthy >= max(p.ControllersExpected, 1)),
		})
	}
	slices.SortFunc(plugins, func(a, b wire.StoragePlugin) int { return cmp.Compare(a.ID, b.ID) })
	return plugins, readPlugins.explain(err)
}
