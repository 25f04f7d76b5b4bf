package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Nomad's rules. It tells capitals from small letters.
var (
	poolName       = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,128}$`)
	datacenterName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,128}$`)
)

const longestDescription = 256

func checkPoolName(field, name string) error {
	switch {
	case name == nomad.AnyPool:
		return wire.FieldErrors{field: "is Nomad's word for every pool; choose another"}
	case !poolName.MatchString(name):
		return wire.FieldErrors{field: "must be 1 to 128 unaccented letters, digits, hyphens and underscores"}
	}
	return nil
}

// Pools describes every node pool, by name.
func (s *Service) Pools(ctx context.Context, who model.Actor) ([]wire.NodePool, error) {
	survey, nodes, err := s.look(ctx, who)
	if err != nil {
		return nil, err
	}
	if len(survey.Pools) == 0 {
		return nil, nomad.ReadPools.Lacking()
	}
	return countPools(survey.Pools, nodes), nil
}

func (s *Service) pool(ctx context.Context, who model.Actor, name string) (wire.NodePool, error) {
	s.surveys.outdated.Store(true) // a change rests on it
	pools, err := s.Pools(ctx, who)
	if at := slices.IndexFunc(pools, func(pool wire.NodePool) bool { return pool.Name == name }); at >= 0 {
		return pools[at], nil
	}
	return wire.NodePool{}, cmp.Or(err, model.NotFound("node pool", name))
}

// CreatePool adds an empty pool. A node joins it through its own configuration.
func (s *Service) CreatePool(ctx context.Context, who model.Actor, request wire.NewNodePool) (pool wire.NodePool, err error) {
	pool.Name = strings.TrimSpace(request.Name)
	pool.Description, err = names.Note("description", request.Description)
	if len(pool.Description) > longestDescription {
		err = wire.FieldErrors{"description": fmt.Sprintf("may have at most %d bytes", longestDescription)}
	}
	if err := cmp.Or(s.mayChange(who), checkPoolName("name", pool.Name), err); err != nil {
		return pool, err
	}
	// Nomad would replace it, and drop its settings.
	if _, err := s.pool(ctx, who, pool.Name); !errors.Is(err, model.ErrNotFound) {
		return pool, cmp.Or(err, model.Errorf(model.ErrConflict, "there is already a node pool named %q", pool.Name))
	}
	return pool, s.record(ctx, who, s.Nomad.PutNodePool(ctx, pool.Name, pool.Description), func(tx *model.Tx) error {
		return tx.Record("node_pool.create", pool.Name, pool.Name)
	})
}

// DeletePool deletes a pool that nothing is in.
func (s *Service) DeletePool(ctx context.Context, who model.Actor, name string) error {
	if err := s.mayChange(who); err != nil {
		return err
	}
	pool, err := s.pool(ctx, who, strings.TrimSpace(name))
	var defaults wire.JobDefaults
	switch err := cmp.Or(err, s.DB.Read(ctx).Setting(model.JobDefaults, &defaults)); {
	case err != nil:
		return err
	case pool.BuiltIn:
		return model.Errorf(model.ErrConflict, "node pool %q is built into Nomad", pool.Name)
	case pool.Nodes > 0:
		return model.Errorf(model.ErrConflict, "node pool %q still has %s; move each to another pool, or remove it", pool.Name, english.Plural(pool.Nodes, "node", ""))
	case defaults.NodePool == pool.Name:
		return model.Errorf(model.ErrConflict, "the job defaults send spaces to node pool %q; change them first", pool.Name)
	}
	err = s.Nomad.DeleteNodePool(ctx, pool.Name)
	if _, lacks := errors.AsType[*nomad.Lack](err); !lacks && nomad.IsRefusal(err) {
		err = model.Errorf(model.ErrConflict, "Nomad keeps the pool: %v", err)
	}
	return s.record(ctx, who, err, func(tx *model.Tx) error { return tx.Record("node_pool.delete", pool.Name, pool.Name) })
}

// Config returns the configuration of a Nomad client that joins the cluster. Nomad creates its pool if need be.
func (s *Service) Config(ctx context.Context, who model.Actor, node wire.NewNode) (config wire.NodeConfig, err error) {
	pool, datacenter := cmp.Or(strings.TrimSpace(node.Pool), nomad.DefaultPool), strings.TrimSpace(node.Datacenter)
	if err := cmp.Or(access.RequireRead(who, access.ManageCluster), checkPoolName("pool", pool)); err != nil {
		return config, err
	}
	if datacenter == "" {
		nodes, _ := s.List(ctx, who) // a node can be added without the right to see the others
		datacenter = usualDatacenter(nodes)
	} else if !datacenterName.MatchString(datacenter) {
		return config, wire.FieldErrors{"datacenter": "must be 1 to 128 unaccented letters, digits, dots, hyphens and underscores"}
	}
	config.HCL, err = s.Nomad.ClientConfig(ctx, pool, datacenter)
	return config, err
}

func usualDatacenter(nodes []wire.Node) string {
	usual, counts := "dc1", map[string]int{} // Nomad's own default
	for _, node := range nodes {
		if counts[node.Datacenter]++; counts[node.Datacenter] > counts[usual] {
			usual = node.Datacenter
		}
	}
	return usual
}
