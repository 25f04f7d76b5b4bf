package csidir

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// NodeGetInfo names the only node.
func (*Plugin) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	return &csi.NodeGetInfoResponse{NodeId: "local"}, nil
}

// NodeGetCapabilities lists nothing: a folder needs no staging.
func (*Plugin) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	return &csi.NodeGetCapabilitiesResponse{}, nil
}

// NodePublishVolume bind-mounts a volume. It never makes up for one whose files are gone.
func (p *Plugin) NodePublishVolume(_ context.Context, req *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	id, target := req.GetVolumeId(), req.GetTargetPath()
	defer p.volumes.lock(id)()
	r, err := p.volumes.readWhole(id)
	if err := cmp.Or(checkTarget(target), checkCapabilities(req.GetVolumeCapability()), err); err != nil {
		return nil, err
	}
	if r.Targets = p.mountedAt(id, r); slices.Contains(r.Targets, target) {
		return &csi.NodePublishVolumeResponse{}, nil
	}
	// Recorded first, so that no crash leaves a mount that DeleteVolume cannot see.
	r.Targets = append(r.Targets, target)
	if err := errors.Join(p.volumes.update(id, r), os.MkdirAll(target, 0o700)); err != nil {
		return nil, err
	}
	return &csi.NodePublishVolumeResponse{}, bindMount(p.volumes.data(id), target, req.GetReadonly())
}

// NodeUnpublishVolume works even when the volume is gone, so that its claim can be released.
func (p *Plugin) NodeUnpublishVolume(_ context.Context, req *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	target := req.GetTargetPath()
	if err := checkTarget(target); err != nil {
		return nil, err
	}
	defer p.volumes.lock(req.GetVolumeId())()
	if err := unmount(target); err != nil {
		return nil, err
	}
	if err := os.Remove(target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &csi.NodeUnpublishVolumeResponse{}, nil
}

func checkTarget(target string) error {
	if !filepath.IsAbs(target) {
		return status.Errorf(codes.InvalidArgument, "the target must be an absolute path, not %q", target)
	}
	return nil
}

// mountedAt returns the recorded targets that really show the volume. A reboot clears them all.
func (p *Plugin) mountedAt(id string, r record) []string {
	data, dataErr := os.Stat(p.volumes.data(id))
	return slices.DeleteFunc(r.Targets, func(target string) bool {
		shown, err := os.Stat(target)
		return dataErr != nil || err != nil || !os.SameFile(data, shown)
	})
}
