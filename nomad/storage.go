package nomad

import (
	"context"
	"fmt"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

// Abilities says what a volume's plugin cannot do, so that people hear of it before they try.
func (c *Client) Abilities(ctx context.Context, spec templates.Volume) (wire.Abilities, error) {
	if spec.Type == HostVolume {
		return wire.Abilities{NoSnapshots: "Nomad cannot take snapshots of host volumes"}, nil
	}
	plugin, err := c.plugin(ctx, spec.PluginID)
	if err != nil {
		return wire.Abilities{}, err
	}
	whyNot := func(wanted ability, what string) string {
		switch able, known := offered(plugin, wanted); {
		case able:
			return ""
		case known:
			return fmt.Sprintf("storage plugin %q cannot %s", spec.PluginID, what)
		}
		return fmt.Sprintf("storage plugin %q is not running, so it cannot %s", spec.PluginID, what)
	}
	return wire.Abilities{NoGrowth: whyNot(growsVolumes, "grow volumes"), NoSnapshots: whyNot(takesSnapshots, "take snapshots")}, nil
}

// FindVolume looks for a CSI volume of that ID, then for a host volume of that name.
func (c *Client) FindVolume(ctx context.Context, namespace, source string) (VolumeState, error) {
	state, err := c.observeCSIVolume(ctx, VolumeRef{Type: CSIVolume, Namespace: namespace, Source: source})
	if err != nil || state.Exists {
		return state, err
	}
	return c.observeHostVolume(ctx, VolumeRef{Type: HostVolume, Namespace: namespace, Source: source})
}

// GrowVolume makes a volume as big as its spec now says. Nomad does that when a
// volume is created again, as long as nothing else about it differs.
func (c *Client) GrowVolume(ctx context.Context, ref VolumeRef, spec templates.Volume, secrets map[string]string) error {
	err := write(ctx, storageTimeout, ref.Namespace, func(options *api.WriteOptions) error {
		query := (&api.QueryOptions{Namespace: ref.Namespace}).WithContext(options.Context())
		if ref.Type == HostVolume {
			volume, _, err := c.calls.HostVolumes().Get(ref.ID, query)
			if err != nil {
				return err
			}
			volume.RequestedCapacityMinBytes, volume.RequestedCapacityMaxBytes = spec.CapacityMin, max(spec.CapacityMin, spec.CapacityMax)
			volume.Allocations = nil
			_, _, err = c.calls.HostVolumes().Create(&api.HostVolumeCreateRequest{Volume: volume}, options)
			return err
		}
		held, _, err := c.calls.CSIVolumes().Info(ref.Source, query)
		if err != nil {
			return err
		}
		// A read hides secrets and mount flags, so those come from the spec.
		volume := csiVolume(ref, spec)
		volume.Secrets = reveal(spec.Secrets, secrets)
		volume.Name, volume.PluginID, volume.Parameters, volume.Context = held.Name, held.PluginID, held.Parameters, held.Context
		volume.RequestedCapabilities, volume.RequestedTopologies = held.RequestedCapabilities, held.RequestedTopologies
		if spec.MountOptions == nil && held.MountOptions != nil {
			if volume.MountOptions = held.MountOptions; len(held.MountOptions.MountFlags) > 0 {
				return &Refusal{Body: "it has mount flags that its template does not state, and growing it would drop them"}
			}
		}
		volume.SnapshotID, volume.CloneID = held.SnapshotID, held.CloneID
		_, _, err = c.calls.CSIVolumes().Create(volume, options)
		return err
	})
	return c.doubtLack(ctx, err, spec.PluginID, growsVolumes)
}

// Snapshot is what a plugin says of a snapshot.
type Snapshot struct {
	ID    string
	Size  int64
	Ready bool
}

// TakeSnapshot takes the snapshot with Yurt's given ID. Called again, it says how far that one has come.
func (c *Client) TakeSnapshot(ctx context.Context, ref VolumeRef, pluginID, id string) (Snapshot, error) {
	snapshot, err := call(ctx, storageTimeout, ref.Namespace, func(_ *api.QueryOptions, options *api.WriteOptions) (Snapshot, error) {
		request := &api.CSISnapshot{SourceVolumeID: ref.Source, PluginID: pluginID, Name: c.prefix() + "snap-" + id}
		reply, _, err := c.calls.CSIVolumes().CreateSnapshot(request, options)
		if err != nil {
			return Snapshot{}, err
		}
		if len(reply.Snapshots) == 0 {
			return Snapshot{}, fmt.Errorf("the reply names no snapshot of %s", ref.Source)
		}
		taken := reply.Snapshots[0]
		return Snapshot{taken.ID, taken.SizeBytes, taken.IsReady}, nil
	})
	return snapshot, c.doubtLack(ctx, err, pluginID, takesSnapshots)
}

// DeleteSnapshot erases a snapshot, given its plugin's ID for it.
func (c *Client) DeleteSnapshot(ctx context.Context, ref VolumeRef, spec templates.Volume, providerID string, secrets map[string]string) error {
	return write(ctx, storageTimeout, ref.Namespace, func(options *api.WriteOptions) error {
		snapshot := &api.CSISnapshot{ID: providerID, PluginID: spec.PluginID, Secrets: reveal(spec.Secrets, secrets)}
		return c.calls.CSIVolumes().DeleteSnapshot(snapshot, options)
	})
}
