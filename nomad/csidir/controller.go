package csidir

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Capability wraps a controller call's name in the layers that CSI asks for.
func Capability(call csi.ControllerServiceCapability_RPC_Type) *csi.ControllerServiceCapability {
	return &csi.ControllerServiceCapability{Type: &csi.ControllerServiceCapability_Rpc{Rpc: &csi.ControllerServiceCapability_RPC{Type: call}}}
}

// ControllerGetCapabilities lists the optional calls that the controller takes.
func (*Plugin) ControllerGetCapabilities(context.Context, *csi.ControllerGetCapabilitiesRequest) (*csi.ControllerGetCapabilitiesResponse, error) {
	return &csi.ControllerGetCapabilitiesResponse{Capabilities: []*csi.ControllerServiceCapability{
		Capability(csi.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME),
		Capability(csi.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT),
		Capability(csi.ControllerServiceCapability_RPC_EXPAND_VOLUME),
		Capability(csi.ControllerServiceCapability_RPC_GET_CAPACITY),
	}}, nil
}

// CreateVolume makes an empty volume, or restores a snapshot. The parameters uid,
// gid and mode set an empty volume's root: private to uid, or else open to every user.
func (p *Plugin) CreateVolume(ctx context.Context, req *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error) {
	root, err := parseOwnership(req.GetParameters())
	if err := cmp.Or(err, checkCreate(req)); err != nil {
		return nil, err
	}
	id, snapshot := idFor(req.GetName()), req.GetVolumeContentSource().GetSnapshot().GetSnapshotId()
	size := req.GetCapacityRange()
	defer p.volumes.lock(id)()
	r, err := p.volumes.readWhole(id)
	switch {
	case missing(err):
		r = record{Capacity: cmp.Or(size.GetRequiredBytes(), size.GetLimitBytes()), Source: snapshot, Created: time.Now()}
		if snapshot == "" {
			err = p.volumes.add(id, r, root.makeDir)
		} else {
			r, err = p.restore(ctx, id, r, size)
		}
	case err == nil && (r.Source != snapshot || !fits(r.Capacity, size)):
		err = status.Errorf(codes.AlreadyExists, "volume %q exists with another size or source", req.GetName())
	}
	if err != nil {
		return nil, err
	}
	return &csi.CreateVolumeResponse{Volume: &csi.Volume{VolumeId: id, CapacityBytes: r.Capacity, ContentSource: req.GetVolumeContentSource()}}, nil
}

func checkCreate(req *csi.CreateVolumeRequest) error {
	size := req.GetCapacityRange()
	switch {
	case req.GetName() == "":
		return status.Error(codes.InvalidArgument, "the volume's name is missing")
	case size.GetRequiredBytes() < 0 || !fits(size.GetRequiredBytes(), size):
		return status.Error(codes.OutOfRange, "the least capacity must lie between zero and the greatest")
	case req.GetVolumeContentSource().GetVolume() != nil:
		return status.Error(codes.InvalidArgument, "volumes cannot be cloned; restore a snapshot")
	}
	return checkCapabilities(req.GetVolumeCapabilities()...)
}

func checkCapabilities(capabilities ...*csi.VolumeCapability) error {
	for _, capability := range capabilities {
		if capability.GetBlock() != nil {
			return status.Error(codes.InvalidArgument, "a folder cannot be a block device; use the attachment mode file-system")
		}
	}
	return nil
}

func fits(capacity int64, size *csi.CapacityRange) bool {
	return capacity >= size.GetRequiredBytes() && (size.GetLimitBytes() == 0 || capacity <= size.GetLimitBytes())
}

// DeleteVolume refuses a volume that is mounted. Nomad asks first, and looks at its claims afterwards.
// It can also drop a claim without unmounting, so the mounts of a volume that is Unclaimed are left over.
func (p *Plugin) DeleteVolume(_ context.Context, req *csi.DeleteVolumeRequest) (*csi.DeleteVolumeResponse, error) {
	id := req.GetVolumeId()
	return &csi.DeleteVolumeResponse{}, p.volumes.remove(id, func(r record) error {
		for _, target := range p.mountedAt(id, r) {
			if req.GetSecrets()[Unclaimed] == "" {
				return status.Errorf(codes.FailedPrecondition, "volume %q is still mounted at %s", id, target)
			}
			if err := unmount(target); err != nil {
				return err
			}
		}
		return nil
	})
}

// ControllerExpandVolume raises the recorded capacity, and never lowers it.
func (p *Plugin) ControllerExpandVolume(_ context.Context, req *csi.ControllerExpandVolumeRequest) (*csi.ControllerExpandVolumeResponse, error) {
	id := req.GetVolumeId()
	defer p.volumes.lock(id)()
	r, err := p.volumes.readWhole(id)
	if err != nil {
		return nil, err
	}
	r.Capacity = max(r.Capacity, req.GetCapacityRange().GetRequiredBytes())
	if !fits(r.Capacity, req.GetCapacityRange()) {
		return nil, status.Errorf(codes.OutOfRange, "volume %q cannot shrink below %d bytes", id, r.Capacity)
	}
	return &csi.ControllerExpandVolumeResponse{CapacityBytes: r.Capacity}, p.volumes.update(id, r)
}

// ValidateVolumeCapabilities confirms any use of a volume as a file system.
func (p *Plugin) ValidateVolumeCapabilities(_ context.Context, req *csi.ValidateVolumeCapabilitiesRequest) (*csi.ValidateVolumeCapabilitiesResponse, error) {
	if _, err := p.volumes.readWhole(req.GetVolumeId()); err != nil {
		return nil, err
	}
	if refusal := status.Convert(checkCapabilities(req.GetVolumeCapabilities()...)); refusal != nil {
		return &csi.ValidateVolumeCapabilitiesResponse{Message: refusal.Message()}, nil
	}
	return &csi.ValidateVolumeCapabilitiesResponse{Confirmed: &csi.ValidateVolumeCapabilitiesResponse_Confirmed{
		VolumeCapabilities: req.GetVolumeCapabilities(), VolumeContext: req.GetVolumeContext(), Parameters: req.GetParameters(),
	}}, nil
}

// GetCapacity reports the free space of the disk that all volumes share.
func (p *Plugin) GetCapacity(context.Context, *csi.GetCapacityRequest) (*csi.GetCapacityResponse, error) {
	free, err := freeBytes(p.dir)
	return &csi.GetCapacityResponse{AvailableCapacity: free}, err
}

type ownership struct {
	uid, gid int // -1 keeps the plugin's own
	mode     fs.FileMode
}

// parseOwnership ignores other parameters, so that a spec written for another plugin still works.
func parseOwnership(parameters map[string]string) (ownership, error) {
	var refusal error
	number := func(name string, base, bits, fallback int) int {
		text, given := parameters[name]
		if !given {
			return fallback
		}
		value, err := strconv.ParseUint(text, base, bits)
		if err != nil {
			refusal = status.Errorf(codes.InvalidArgument, "parameter %s is %q; give numbers such as uid 1000, gid 1000 and mode 0750", name, text)
		}
		return int(value)
	}
	o := ownership{uid: number("uid", 10, 31, -1), gid: number("gid", 10, 31, -1)}
	mode := 0o700
	if o.uid < 0 {
		mode = 0o777 // the task's user is unknown; the folders above keep the host's users out
	}
	o.mode = fs.FileMode(number("mode", 8, 9, mode))
	return o, refusal
}

func (o ownership) makeDir(path string) error {
	return errors.Join(os.Mkdir(path, 0o700), os.Chown(path, o.uid, o.gid), os.Chmod(path, o.mode))
}
