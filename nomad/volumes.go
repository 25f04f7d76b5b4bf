package nomad

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/nomad/csidir"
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
	// Holders are the IDs of the spaces whose allocations have it.
	Holders  []string
	PluginID string
	provider string // what a CSI plugin calls itself
	Size     int64
	// Unready says what must happen before it can be created, mounted or deleted.
	Unready          string
	NodeID, HostPath string // of a host volume
	Namesakes        int    // other host volumes of its name, if it was looked for by that
}

// ObserveVolume reads the state of a volume and of its storage plugin.
func (c *Client) ObserveVolume(ctx context.Context, ref VolumeRef, pluginID string) (VolumeState, error) {
	state, err := c.observeVolume(ctx, ref)
	if err == nil && ref.Type == CSIVolume {
		state.Unready, err = c.pluginTrouble(ctx, pluginID)
	}
	return state, err
}

func (c *Client) observeVolume(ctx context.Context, ref VolumeRef) (VolumeState, error) {
	if ref.Type == HostVolume {
		return c.observeHostVolume(ctx, ref)
	}
	return c.observeCSIVolume(ctx, ref)
}

func (c *Client) observeCSIVolume(ctx context.Context, ref VolumeRef) (VolumeState, error) {
	state := VolumeState{VolumeRef: ref}
	volume, err := c.readCSIVolume(ctx, ref)
	if says(err, "volume not found") {
		return state, nil
	}
	if err != nil {
		return state, err
	}
	state.Exists, state.ID, state.PluginID, state.provider = true, volume.ID, volume.PluginID, volume.Provider
	state.Size = cmp.Or(volume.Capacity, volume.RequestedCapacityMin)
	state.Claimed, state.Holders = len(volume.ReadAllocs)+len(volume.WriteAllocs) > 0, c.holders(volume.Allocations)
	return state, nil
}

func (c *Client) holders(allocs []*api.AllocationListStub) (spaceIDs []string) {
	for _, alloc := range allocs {
		if spaceID, ours := c.SpaceOf(alloc.JobID); ours && live(alloc) {
			spaceIDs = append(spaceIDs, spaceID)
		}
	}
	return spaceIDs
}

func (c *Client) observeHostVolume(ctx context.Context, ref VolumeRef) (VolumeState, error) {
	state := VolumeState{VolumeRef: ref}
	if ref.ID == "" {
		// Creating one is not idempotent, so look for one whose reply was lost.
		volumes, err := read(ctx, ref.Namespace, func(options *api.QueryOptions) ([]*api.HostVolumeStub, *api.QueryMeta, error) {
			options.Filter = fmt.Sprintf("Name == %q", ref.Source)
			return c.listHostVolumes("", options)
		})
		at := slices.IndexFunc(volumes, func(volume *api.HostVolumeStub) bool { return volume.Name == ref.Source })
		if at < 0 {
			return state, err
		}
		state.ID, state.Namesakes = volumes[at].ID, len(volumes)-1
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
	state.PluginID, state.Size = volume.PluginID, cmp.Or(volume.CapacityBytes, volume.RequestedCapacityMinBytes)
	state.Claimed, state.Holders = slices.ContainsFunc(volume.Allocations, live), c.holders(volume.Allocations)
	return state, nil
}

// listHostVolumes lists those of a node, or with "" of all. It finds none on a Nomad before 1.10, whose reply to this is empty.
func (c *Client) listHostVolumes(nodeID string, options *api.QueryOptions) ([]*api.HostVolumeStub, *api.QueryMeta, error) {
	volumes, meta, err := c.calls.HostVolumes().List(&api.HostVolumeListRequest{NodeID: nodeID}, options)
	// The api module has no error to test for. A proxy may send that reply in chunks, which gives the second.
	if _, broken := errors.AsType[*url.Error](err); err != nil && !broken && (strings.Contains(err.Error(), "0 byte response") || errors.Is(err, io.EOF)) {
		err = nil
	}
	return volumes, meta, err
}

// PluginPatience is how long a node goes on trying to pass a request to a storage plugin, even if its caller is gone.
const PluginPatience = 2 * time.Minute

// CreateVolume creates a volume that ObserveVolume did not find, and returns its ID.
// The secrets are those that the spec's markers name.
func (c *Client) CreateVolume(ctx context.Context, ref VolumeRef, spec templates.Volume, secrets map[string]string) (string, error) {
	id, err := call(ctx, storageTimeout, ref.Namespace, func(_ *api.QueryOptions, options *api.WriteOptions) (string, error) {
		if ref.Type == CSIVolume {
			volume := csiVolume(ref, spec)
			volume.Secrets = reveal(spec.Secrets, secrets)
			_, _, err := c.calls.CSIVolumes().Create(volume, options)
			return volume.ID, err
		}
		volume := hostVolume(ref, spec)
		if err := c.keepToNodesInService(ctx, volume); err != nil {
			return "", err
		}
		reply, _, err := c.calls.HostVolumes().Create(&api.HostVolumeCreateRequest{Volume: volume}, options)
		if refusal, refused := errors.AsType[*Refusal](classify(err)); refused && refusal.Status == http.StatusNotFound && refusal.Body == "" {
			return "", &Refusal{Status: refusal.Status, Body: "host volumes need Nomad 1.10 or later"}
		}
		if err != nil {
			return "", err
		}
		return reply.Volume.ID, nil
	})
	return id, c.doubtLack(ctx, err, spec.PluginID, createsVolumes)
}

// DeleteVolume erases a volume and its data. It looks for claims at the last moment, because
// Nomad has the plugin destroy a CSI volume first, and only then looks whether it is in use.
func (c *Client) DeleteVolume(ctx context.Context, ref VolumeRef) error {
	volume, err := c.observeVolume(ctx, ref)
	if err != nil || !volume.Exists {
		return err
	}
	if volume.Claimed {
		return errors.New("it is still in use")
	}
	err = write(ctx, storageTimeout, volume.Namespace, func(options *api.WriteOptions) error {
		if volume.Type == CSIVolume {
			// Despite its name, the field takes Nomad's ID.
			request := &api.CSIVolumeDeleteRequest{ExternalVolumeID: volume.ID}
			if volume.provider == csidir.Name {
				request.Secrets = api.CSISecrets{csidir.Unclaimed: "true"}
			}
			return c.calls.CSIVolumes().DeleteOpts(request, options)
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

// PluginOf returns the plugin that makes a volume. For a host volume, Nomad's own is the default.
func PluginOf(spec templates.Volume) string { return cmp.Or(spec.PluginID, "mkdir") }

// capabilitiesOf supplies the usual capability, since Nomad refuses a CSI volume that states none.
func capabilitiesOf(spec templates.Volume) []templates.Capability {
	if len(spec.Capabilities) == 0 {
		return []templates.Capability{{AccessMode: "single-node-writer", AttachmentMode: "file-system"}}
	}
	return spec.Capabilities
}

func csiVolume(ref VolumeRef, spec templates.Volume) *api.CSIVolume {
	// The plugin tells volumes apart by Name, so that must be the space's own too.
	volume := &api.CSIVolume{
		ID: ref.Source, Name: ref.Source, Namespace: ref.Namespace, PluginID: spec.PluginID,
		RequestedCapacityMin: spec.CapacityMin, RequestedCapacityMax: spec.CapacityMax,
		// Nomad stores absent options as empty ones, and takes the difference for a change.
		MountOptions: &api.CSIMountOptions{},
		Parameters:   spec.Parameters, Context: spec.Context, SnapshotID: spec.SnapshotID, CloneID: spec.CloneID,
	}
	for _, capability := range capabilitiesOf(spec) {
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
		Name: ref.Source, Namespace: ref.Namespace, PluginID: PluginOf(spec),
		NodePool: spec.NodePool, NodeID: spec.NodeID, Parameters: spec.Parameters,
		RequestedCapacityMinBytes: spec.CapacityMin, RequestedCapacityMaxBytes: cmp.Or(spec.CapacityMax, spec.CapacityMin),
	}
	for _, capability := range capabilitiesOf(spec) {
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
