package api

import (
	"context"
	"iter"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// VolumeRef is the volume in an operation's path.
type VolumeRef struct {
	Volume string `path:"volume" maxLength:"200" doc:"An ID, SPACE:NAME, or a name that only one volume has."`
}

type volumeBody[T any] struct {
	VolumeRef
	Waiting
	Body T
}

type snapshotChange struct {
	IDRef
	Waiting
}

func (s server) volumeRoutes() {
	list(s, "GET /volumes", "List volumes", func(ctx context.Context, who model.Actor, in *struct {
		All bool `query:"all" doc:"Every volume that the caller may see, rather than the caller's own and the shared ones."`
	},
	) ([]wire.Volume, error) {
		return s.Volumes.List(ctx, who, in.All)
	})
	value(s, "GET /volumes/{volume}", "Get a volume", func(ctx context.Context, who model.Actor, in *VolumeRef) (wire.Volume, error) {
		return s.Volumes.Get(ctx, who, in.Volume)
	})
	value(s, "GET /volumes/{volume}/abilities", "Ask what a volume's plugin cannot do", func(ctx context.Context, who model.Actor, in *VolumeRef) (wire.Abilities, error) {
		return s.Volumes.Abilities(ctx, who, in.Volume)
	})
	route(s, "POST /volumes", "Add a shared volume", func(ctx context.Context, who model.Actor, in *struct {
		Waiting
		Body wire.NewVolume
	},
	) (*outcome[wire.Volume], error) {
		return s.volumeOutcome(ctx, who, in.Waiting)(s.Volumes.CreateShared(ctx, who, in.Body))
	}, s.lasting)
	route(s, "POST /volumes/{volume}/grow", "Grow a volume", func(ctx context.Context, who model.Actor, in *volumeBody[wire.Growth]) (*outcome[wire.Volume], error) {
		return s.volumeOutcome(ctx, who, in.Waiting)(s.Volumes.Grow(ctx, who, in.Volume, in.Body))
	}, s.lasting)
	route(s, "POST /volumes/{volume}/snapshots", "Take a snapshot", func(ctx context.Context, who model.Actor, in *volumeBody[*wire.NewSnapshot]) (*outcome[wire.Volume], error) {
		return s.volumeOutcome(ctx, who, in.Waiting)(s.Volumes.Snapshot(ctx, who, in.Volume, optional(in.Body)))
	}, s.lasting)
	route(s, "POST /volumes/{volume}/restore", "Restore a per-user or shared volume", func(ctx context.Context, who model.Actor, in *volumeBody[*wire.Restoration]) (*outcome[wire.Volume], error) {
		return s.volumeOutcome(ctx, who, in.Waiting)(s.Volumes.Restore(ctx, who, in.Volume, optional(in.Body)))
	}, s.lasting)
	route(s, "DELETE /volumes/{volume}", "Erase a volume", func(ctx context.Context, who model.Actor, in *struct {
		VolumeRef
		Waiting
	},
	) (*outcome[wire.Volume], error) {
		return s.volumeOutcome(ctx, who, in.Waiting)(s.Volumes.Delete(ctx, who, in.Volume))
	}, s.lasting)
	route(s, "DELETE /snapshots/{id}", "Erase a snapshot", func(ctx context.Context, who model.Actor, in *snapshotChange) (*outcome[wire.Volume], error) {
		return s.volumeOutcome(ctx, who, in.Waiting)(s.Volumes.DeleteSnapshot(ctx, who, in.ID))
	}, s.lasting)
	route(s, "POST /snapshots/{id}/restore", "Restore a snapshot", func(ctx context.Context, who model.Actor, in *snapshotChange) (*outcome[wire.Space], error) {
		return s.spaceOutcome(ctx, who, in.Waiting)(s.Spaces.Restore(ctx, who, in.ID))
	}, s.lasting)
}

func (s server) volumeOutcome(ctx context.Context, who model.Actor, waiting Waiting) func(wire.Volume, error) (*outcome[wire.Volume], error) {
	return func(volume wire.Volume, err error) (*outcome[wire.Volume], error) {
		if err != nil {
			return nil, err
		}
		return await(ctx, waiting, volume, func(ctx context.Context) iter.Seq2[wire.Volume, error] { return s.Volumes.Follow(ctx, who, volume.ID) })
	}
}
