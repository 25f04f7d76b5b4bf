package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func templatePoolCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pool [NAME]", Short: "Keep spaces of a template warm, or show the pools", Args: cobra.MaximumNArgs(1),
		Long: `Keep spaces started, prepared and unowned, so that creating one takes no start.
With --size it returns when they are warm. Without, it shows the pools of one template or of all.`,
		Example: `  yurt template pool go --size 3
  yurt template pool go --preset large --size 1
  yurt template pool`,
		ValidArgsFunction: byPosition(templateNames),
	}
	var request wire.PoolSize
	cmd.Flags().IntVar(&request.Size, "size", 0, "keep `N` spaces warm; 0 removes the pool")
	cmd.Flags().StringVar(&request.Preset, "preset", "", "the pool of the preset with this `NAME`, rather than of the defaults")
	completeFlag(cmd, "preset", presetNames)
	noWait := noWaitFlag(cmd)
	return gives(cmd, func(ctx context.Context, s *session, args []string) ([]wire.Pool, error) {
		if !cmd.Flags().Changed("size") {
			return s.showPools(ctx, optional(args, 0), request.Preset)
		}
		if len(args) == 0 {
			return nil, errors.New("name the template to keep warm; `yurt template list` shows them")
		}
		pool, err := s.api.ResizePool(ctx, args[0], request, client.NoWait)
		if err == nil && !*noWait {
			pool, err = s.awaitPool(ctx, pool)
		}
		return []wire.Pool{pool}, err
	}, table("No spaces are kept warm", []string{"TEMPLATE", "PRESET", "SPACES", "NOTE"}, func(pool wire.Pool) console.Row {
		note, _, _ := strings.Cut(cmp.Or(pool.Trouble, pool.Progress), "\n")
		return console.Row{pool.Template, pool.Preset, pool.Summary(), note}
	}))
}

// showPools lists pools, and says why a template that was asked for by name starts cold.
func (s *session) showPools(ctx context.Context, name, preset string) ([]wire.Pool, error) {
	pools, err := s.api.Pools(ctx, name)
	pools = slices.DeleteFunc(pools, func(pool wire.Pool) bool { return preset != "" && pool.Preset != preset })
	if err != nil || name == "" {
		return pools, err
	}
	template, err := s.api.Template(ctx, name, 0)
	for _, reason := range template.Cold {
		s.Warnf("%s starts cold, because %s", template.Name, reason)
	}
	return pools, err
}

// awaitPool shows a pool's progress until it is full or in trouble.
func (s *session) awaitPool(ctx context.Context, asked wire.Pool) (wire.Pool, error) {
	pool, err := poll(ctx, s, asked, func(pool wire.Pool) string {
		if pool.Size == 0 {
			return when(!pool.Settled(), "Removing its spaces")
		}
		return when(!pool.Settled(), strings.TrimSuffix(pool.Summary()+": "+pool.Progress, ": "))
	}, func() (wire.Pool, error) {
		pools, err := s.api.Pools(ctx, asked.Template)
		if at := slices.IndexFunc(pools, func(pool wire.Pool) bool { return pool.Preset == asked.Preset }); at >= 0 {
			return pools[at], nil
		}
		return wire.Pool{Template: asked.Template, Preset: asked.Preset}, err
	})
	if err != nil {
		return pool, err
	}
	if pool.Trouble != "" {
		return pool, fmt.Errorf("the pool of %s does not fill: %s\nIt keeps trying; --size 0 removes it", pool.Template, pool.Trouble)
	}
	return pool, nil
}
