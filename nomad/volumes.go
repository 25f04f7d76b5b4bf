package nomad

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/templates"
)

// The types of volume.
const (
	CSIVolume  = "csi"
	HostVolume = "host"
)

// VolumeRef names one volume.
type VolumeRef struct {
	Type, Namespace string
	Source          string // what jobs call it: a CSI volume's ID, a host volume's name
	ID              string // if known; Nomad chooses that of a host volume
}

// VolumeState is what Nomad holds for one volume.
type VolumeState struct {
	VolumeRef
	Exists bool
	// Claimed is true while any allocation has it, which can outlast the allocation's end.
	Claimed bool
	// Unready says what must happen before it can be created, mounted or deleted.
	Unready          string
	NodeID, HostPath string // of a host volume
}

// ObserveVolume reads the state of a volume and of its storage plugin.
func (c *Client) ObserveVolume(ctx context.Context, ref VolumeRef, pluginID string) (VolumeState, error) {
	if ref.Type == HostVolume {
		return c.observeHostVolume(ctx, ref)
	}
	state := VolumeState{VolumeRef: ref}
	volume, err := read(ctx, ref.Namespace, func(options *api.QueryOptions) (*api.CSIVolume, *api.QueryMeta, error) {
		return c.calls.CSIVolumes().Info(ref.Source, options)
	})
	switch {
	case err == nil:
		state.Exists, state.ID = true, volume.ID
		state.Claimed = len(volume.ReadAllocs)+len(volume.WriteAllocs) > 0
	case !says(err, "volume not found"):
		return state, err
	}
	state.Unready, err = c.pluginTrouble(ctx, pluginID)
	return state, err
}

func (c *Client) observeHostVolume(ctx context.Context, ref VolumeRef) (VolumeState, error) {
	state := VolumeState{VolumeRef: ref}
	if ref.ID == "" {
		// Creating one is not idempotent, so look for one whose reply was lost.
		volumes, err := read(ctx, ref.Namespace, func(options *api.QueryOptions) ([]*api.HostVolumeStub, *api.QueryMeta, error) {
			options.Filter = fmt.Sprintf("Name == %q", ref.Source)
			return c.calls.HostVolumes().List(&api.HostVolumeListRequest{}, options)
		})
		at := slices.IndexFunc(volumes, func(volume *api.HostVolumeStub) bool { return volume.Name == ref.Source })
		if at < 0 {
			return state, err
		}
		state.ID = volumes[at].ID
	}
	volume, err := read(ctx, ref.Namespace, func(options *api.QueryOptions) (*api.HostVolume, *api.QueryMeta, error) {
		return c.calls.HostVolumes().Get(state.ID, options)
	})
	if says(err, "volume not found") {
		return state, nil
	}
	if err != nil {
		return state, err
	}
	state.Exists, state.NodeID, state.HostPath = true, volume.NodeID, volume.HostPath
	state.Claimed = slices.ContainsFunc(volume.Allocations, live)
	return state, nil
}

// CreateVolume creates a volume that ObserveVolume did not find, and returns its ID.
// The secrets are those that the spec's markers name.
func (c *Client) CreateVolume(ctx context.Context, ref VolumeRef, spec templates.Volume, secrets map[string]string) (string, error) {
	return call(ctx, storageTimeout, ref.Namespace, func(_ *api.QueryOptions, options *api.WriteOptions) (string, error) {
		if ref.Type == CSIVolume {
			volume := csiVolume(ref, spec)
			volume.Secrets = reveal(spec.Secrets, secrets)
			_, _, err := c.calls.CSIVolumes().Create(volume, options)
			return volume.ID, err
		}
		reply, _, err := c.calls.HostVolumes().Create(&api.HostVolumeCreateRequest{Volume: hostVolume(ref, spec)}, options)
		if err != nil {
			return "", err
		}
		return reply.Volume.ID, nil
	})
}

// DeleteVolume erases a volume and its data. Pass the state just observed: Nomad has
// the plugin destroy a CSI volume first, and only then looks whether it is in use.
func (c *Client) DeleteVolume(ctx context.Context, volume VolumeState) error {
	if volume.Claimed {
		return fmt.Errorf("volume %s is still in use", volume.Source)
	}
	if !volume.Exists {
		return nil
	}
	err := write(ctx, storageTimeout, volume.Namespace, func(options *api.WriteOptions) error {
		if volume.Type == CSIVolume {
			// Despite its name, the field takes Nomad's ID.
			return c.calls.CSIVolumes().DeleteOpts(&api.CSIVolumeDeleteRequest{ExternalVolumeID: volume.ID}, options)
		}
		_, _, err := c.calls.HostVolumes().Delete(&api.HostVolumeDeleteRequest{ID: volume.ID}, options)
		return err
	})
	if says(err, "volume not found: "+volume.ID) || says(err, "no such volume: "+volume.ID) {
		return nil
	}
	return err
}

// DescribeVolume returns a volume in Nomad's JSON form, with its secrets hidden.
func DescribeVolume(ref VolumeRef, spec templates.Volume) any {
	if ref.Type == HostVolume {
		return hostVolume(ref, spec)
	}
	volume := csiVolume(ref, spec)
	volume.Secrets = api.CSISecrets{}
	for name := range spec.Secrets {
		volume.Secrets[name] = "(hidden)"
	}
	return volume
}

func csiVolume(ref VolumeRef, spec templates.Volume) *api.CSIVolume {
	// The plugin tells volumes apart by Name, so that must be the space's own too.
	volume := &api.CSIVolume{
		ID: ref.Source, Name: ref.Source, Namespace: ref.Namespace, PluginID: spec.PluginID,
		RequestedCapacityMin: spec.CapacityMin, RequestedCapacityMax: spec.CapacityMax,
		Parameters: spec.Parameters, Context: spec.Context, SnapshotID: spec.SnapshotID, CloneID: spec.CloneID,
	}
	for _, capability := range spec.Capabilities {
		volume.RequestedCapabilities = append(volume.RequestedCapabilities, &api.CSIVolumeCapability{
			AccessMode:     api.CSIVolumeAccessMode(capability.AccessMode),
			AttachmentMode: api.CSIVolumeAttachmentMode(capability.AttachmentMode),
		})
	}
	if options := spec.MountOptions; options != nil {
		volume.MountOptions = &api.CSIMountOptions{FSType: options.FSType, MountFlags: options.MountFlags}
	}
	if len(spec.RequiredTopology)+len(spec.PreferredTopology) > 0 {
		volume.RequestedTopologies = &api.CSITopologyRequest{
			Required: topologies(spec.RequiredTopology), Preferred: topologies(spec.PreferredTopology),
		}
	}
	return volume
}

func topologies(segments []map[string]string) (list []*api.CSITopology) {
	for _, segment := range segments {
		list = append(list, &api.CSITopology{Segments: segment})
	}
	return list
}

func hostVolume(ref VolumeRef, spec templates.Volume) *api.HostVolume {
	volume := &api.HostVolume{
		Name: ref.Source, Namespace: ref.Namespace, PluginID: cmp.Or(spec.PluginID, "mkdir"),
		NodePool: spec.NodePool, NodeID: spec.NodeID, Parameters: spec.Parameters,
		RequestedCapacityMinBytes: spec.CapacityMin, RequestedCapacityMaxBytes: cmp.Or(spec.CapacityMax, spec.CapacityMin),
	}
	for _, capability := range spec.Capabilities {
		volume.RequestedCapabilities = append(volume.RequestedCapabilities, &api.HostVolumeCapability{
			AccessMode:     api.HostVolumeAccessMode(capability.AccessMode),
			AttachmentMode: api.HostVolumeAttachmentMode(capability.AttachmentMode),
		})
	}
	for _, constraint := range spec.Constraints {
		volume.Constraints = append(volume.Constraints, api.NewConstraint(constraint.Attribute, constraint.Operator, constraint.Value))
	}
	return volume
}
