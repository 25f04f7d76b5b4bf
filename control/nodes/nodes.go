// Package nodes shows and administers the Nomad nodes that spaces run on, and their pools.
// Nomad holds all of that, and decides where spaces go: this package places nothing, and touches no volume.
package nodes

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/agents"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Service is the use cases of nodes. Wherever one takes a ref, that is a node's name, its ID or the start of that.
type Service struct {
	DB     *model.DB
	Nomad  *nomad.Client
	Agents *agents.Registry
	Spaces *spaces.Service
	Hub    *live.Hub
	Log    *slog.Logger

	surveys shared[*nomad.Survey]
	rights  shared[[]nomad.Right]
	viewers viewers
	listen  sync.Once
}

// Cluster describes all that Yurt's Nomad token may see, and names the rights that it lacks.
func (s *Service) Cluster(ctx context.Context, who model.Actor) (wire.Cluster, error) {
	cluster := wire.Cluster{Nodes: []wire.Node{}, Pools: []wire.NodePool{}, Plugins: []wire.StoragePlugin{}, Missing: []wire.MissingRight{}}
	survey, nodes, err := s.look(ctx, who)
	if lack, lacks := errors.AsType[*nomad.Lack](err); lacks {
		cluster.Missing = append(cluster.Missing, wire.MissingRight(lack.Right))
		return cluster, nil
	}
	if err != nil {
		return cluster, err
	}
	cluster.Nodes, cluster.Pools, cluster.Plugins = nodes, countPools(survey.Pools, nodes), wire.List(survey.Plugins)
	if len(survey.Pools) == 0 { // every cluster has one
		cluster.Missing = append(cluster.Missing, wire.MissingRight(nomad.ReadPools))
	}
	missing, err := s.missingRights(ctx)
	for _, right := range missing {
		cluster.Missing = append(cluster.Missing, wire.MissingRight(right))
	}
	return cluster, err
}

// MissingToChange names the right to change nodes, if who would use it and Yurt's Nomad token lacks it.
func (s *Service) MissingToChange(ctx context.Context, who model.Actor) ([]wire.MissingRight, error) {
	if !access.Can(who, access.ManageCluster) {
		return nil, nil
	}
	missing, err := s.missingRights(ctx)
	if slices.Contains(missing, nomad.WriteNodes) {
		return []wire.MissingRight{wire.MissingRight(nomad.WriteNodes)}, err
	}
	return nil, err
}

// StoragePlugins describes every CSI plugin. That takes no right over nodes.
func (s *Service) StoragePlugins(ctx context.Context, who model.Actor) ([]wire.StoragePlugin, error) {
	if err := access.RequireRead(who, access.ManageCluster); err != nil {
		return nil, err
	}
	return s.Nomad.StoragePlugins(ctx)
}

// List describes every node, by name.
func (s *Service) List(ctx context.Context, who model.Actor) ([]wire.Node, error) {
	_, nodes, err := s.look(ctx, who)
	return nodes, err
}

// Get describes one node.
func (s *Service) Get(ctx context.Context, who model.Actor, ref string) (wire.Node, error) {
	_, node, err := s.find(ctx, who, ref)
	return node, err
}

// look returns a survey, and its nodes with their spaces.
func (s *Service) look(ctx context.Context, who model.Actor) (*nomad.Survey, []wire.Node, error) {
	if err := access.RequireRead(who, access.ManageCluster); err != nil {
		return nil, nil, err
	}
	// Read before Nomad, so that a drain that is being handed over shows in one or the other.
	pending, err := s.DB.Read(ctx).PendingDrains()
	if err != nil {
		return nil, nil, err
	}
	survey, err := s.survey(ctx)
	if err != nil {
		return nil, nil, err
	}
	placed, err := s.DB.Read(ctx).PlacedSpaces()
	onNode := map[string][]wire.NodeSpace{}
	for _, space := range placed {
		onNode[space.NodeID] = append(onNode[space.NodeID], space.NodeSpace)
	}
	nodes := wire.List(slices.Clone(survey.Nodes))
	for i := range nodes {
		nodes[i].Spaces = wire.List(onNode[nodes[i].ID])
		if !nodes[i].State.Dead() && slices.ContainsFunc(pending, func(drain model.PendingDrain) bool { return drain.NodeID == nodes[i].ID }) {
			nodes[i].State, nodes[i].Eligible = wire.NodeDraining, false
		}
	}
	return survey, nodes, err
}

func (s *Service) find(ctx context.Context, who model.Actor, ref string) (*nomad.Survey, wire.Node, error) {
	survey, nodes, err := s.look(ctx, who)
	if err != nil {
		return nil, wire.Node{}, err
	}
	node, err := pick(nodes, strings.TrimSpace(ref))
	return survey, node, err
}

// findAfresh is for judging what becomes of a node's spaces, one of which may have arrived a moment ago.
func (s *Service) findAfresh(ctx context.Context, who model.Actor, ref string) (*nomad.Survey, wire.Node, error) {
	s.surveys.outdated.Store(true)
	return s.find(ctx, who, ref)
}

// shortID is as much of an ID as Nomad's own commands print.
const shortID = 8

// pick never guesses: a machine that was set up afresh has the name of the node that it was before.
func pick(nodes []wire.Node, ref string) (found wire.Node, err error) {
	var ids []string
	for _, node := range nodes {
		if strings.EqualFold(node.Name, ref) || len(ref) >= shortID && strings.HasPrefix(node.ID, strings.ToLower(ref)) {
			found, ids = node, append(ids, node.ID+" ("+string(node.State)+")")
		}
	}
	switch len(ids) {
	case 0:
		return found, model.NotFound("node", ref)
	case 1:
		return found, nil
	}
	return wire.Node{}, model.Errorf(model.ErrConflict, "several nodes go by %q; give one of the IDs %s", ref, strings.Join(ids, ", "))
}

// countPools adds up the nodes of each pool, also of one that the token may not read.
func countPools(listed []wire.NodePool, nodes []wire.Node) []wire.NodePool {
	byName := map[string]wire.NodePool{}
	for _, pool := range listed {
		byName[pool.Name] = pool
	}
	for _, node := range nodes {
		pool := byName[node.Pool]
		pool.Name, pool.Nodes, pool.Spaces = node.Pool, pool.Nodes+1, pool.Spaces+len(node.Spaces)
		if node.State == wire.NodeInService {
			pool.InService++
			pool.Add(node.Load)
		}
		byName[node.Pool] = pool
	}
	pools := []wire.NodePool{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pool := byName[name]
		pool.BuiltIn = name == nomad.DefaultPool
		pools = append(pools, pool)
	}
	return pools
}
