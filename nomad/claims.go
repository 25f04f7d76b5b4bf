package nomad

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/templates"
)

func (c *Client) readCSIVolume(ctx context.Context, ref VolumeRef) (*api.CSIVolume, error) {
	return read(ctx, ref.Namespace, func(options *api.QueryOptions) (*api.CSIVolume, *api.QueryMeta, error) {
		return c.calls.CSIVolumes().Info(url.PathEscape(ref.Source), options)
	})
}

// Claim is an allocation's hold on a CSI volume. Of one that Nomad has forgotten, only the ID is known.
type Claim struct {
	AllocID, SpaceID   string
	Live, OutOfContact bool
	Since              time.Time // of its allocation's last change
}

// Claims lists the claims on a CSI volume.
func (c *Client) Claims(ctx context.Context, ref VolumeRef) (claims []Claim, err error) {
	volume, err := c.readCSIVolume(ctx, ref)
	if says(err, "volume not found") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if err := c.holdLost(ctx, volume.Allocations); err != nil {
		return nil, err
	}
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(volume.WriteAllocs)), slices.Sorted(maps.Keys(volume.ReadAllocs))) {
		claim := Claim{AllocID: id}
		if at := slices.IndexFunc(volume.Allocations, func(alloc *api.AllocationListStub) bool { return alloc.ID == id }); at >= 0 {
			alloc := volume.Allocations[at]
			spaceID, _ := c.SpaceOf(alloc.JobID)
			claim = Claim{id, spaceID, live(alloc), outOfContact(alloc), time.Unix(0, alloc.ModifyTime)}
		}
		claims = append(claims, claim)
	}
	return claims, nil
}

// Registration returns what Register needs to bring back a CSI volume that was made from this
// spec, which must name no secret. It is refused while the plugin could not take the volume back.
func (c *Client) Registration(ctx context.Context, ref VolumeRef, spec templates.Volume) (string, error) {
	held, err := c.readCSIVolume(ctx, ref)
	if err != nil {
		return "", err
	}
	trouble, err := c.pluginTrouble(ctx, held.PluginID)
	if err != nil {
		return "", err
	}
	if trouble != "" {
		return "", &Refusal{Body: trouble}
	}
	// A read hides secrets and mount flags, so those come from the spec.
	volume := csiVolume(ref, spec)
	volume.Secrets, volume.ExternalID, volume.Capacity = spec.Secrets, held.ExternalID, held.Capacity
	volume.Context, volume.Topologies, volume.SnapshotID, volume.CloneID = held.Context, held.Topologies, held.SnapshotID, held.CloneID
	encoded, err := json.Marshal(volume)
	return string(encoded), err
}

// DropClaims makes Nomad forget a CSI volume, and so its claims. The storage is not touched,
// and Nomad refuses if it means any of those allocations to run. This is the only way:
// Nomad 1.11 answers a request to detach with "Unknown allocation".
func (c *Client) DropClaims(ctx context.Context, ref VolumeRef) error {
	return write(ctx, callTimeout, ref.Namespace, func(options *api.WriteOptions) error {
		return c.calls.CSIVolumes().Deregister(ref.Source, true, options)
	})
}

// Register tells Nomad of a CSI volume again.
func (c *Client) Register(ctx context.Context, registration string) error {
	var volume api.CSIVolume
	if err := json.Unmarshal([]byte(registration), &volume); err != nil {
		return err
	}
	return write(ctx, storageTimeout, volume.Namespace, func(options *api.WriteOptions) error {
		_, err := c.calls.CSIVolumes().Register(&volume, options)
		return err
	})
}
