package csidir

import (
	"context"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// CreateSnapshot copies a volume file by file: a volume in use is not caught at one instant.
func (p *Plugin) CreateSnapshot(ctx context.Context, req *csi.CreateSnapshotRequest) (*csi.CreateSnapshotResponse, error) {
	if req.GetName() == "" {
		return nil, status.Error(codes.InvalidArgument, "the snapshot's name is missing")
	}
	id, volume := idFor(req.GetName()), req.GetSourceVolumeId()
	defer p.volumes.lock(volume)()
	defer p.snapshots.lock(id)()
	r, err := p.snapshots.readWhole(id)
	switch {
	case missing(err):
		r, err = p.snapshot(ctx, id, volume)
	case err == nil && r.Source != volume:
		err = status.Errorf(codes.AlreadyExists, "snapshot %q exists, of another volume", req.GetName())
	}
	if err != nil {
		return nil, err
	}
	return &csi.CreateSnapshotResponse{Snapshot: &csi.Snapshot{
		SnapshotId: id, SourceVolumeId: volume, SizeBytes: r.Capacity, CreationTime: timestamppb.New(r.Created), ReadyToUse: true,
	}}, nil
}

// DeleteSnapshot leaves the volumes that were restored from it as they are.
func (p *Plugin) DeleteSnapshot(_ context.Context, req *csi.DeleteSnapshotRequest) (*csi.DeleteSnapshotResponse, error) {
	return &csi.DeleteSnapshotResponse{}, p.snapshots.remove(req.GetSnapshotId(), func(record) error { return nil })
}

func (p *Plugin) snapshot(ctx context.Context, id, volume string) (record, error) {
	source, err := p.volumes.readWhole(volume)
	if err != nil {
		return source, err
	}
	r := record{Capacity: source.Capacity, Source: volume, Created: time.Now()}
	return r, p.snapshots.add(id, r, func(data string) error { return copyTree(ctx, p.volumes.data(volume), data) })
}

func (p *Plugin) restore(ctx context.Context, id string, r record, size *csi.CapacityRange) (record, error) {
	defer p.snapshots.lock(r.Source)()
	source, err := p.snapshots.readWhole(r.Source)
	if err != nil {
		return r, err
	}
	if r.Capacity = max(r.Capacity, source.Capacity); !fits(r.Capacity, size) {
		return r, status.Errorf(codes.OutOfRange, "snapshot %q needs a volume of %d bytes", r.Source, source.Capacity)
	}
	return r, p.volumes.add(id, r, func(data string) error { return copyTree(ctx, p.snapshots.data(r.Source), data) })
}
