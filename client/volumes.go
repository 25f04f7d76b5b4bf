package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Volumes lists the caller's volumes and the shared ones, or with all every one that they may see.
func (c *Client) Volumes(ctx context.Context, all bool) ([]wire.Volume, error) {
	return list[wire.Volume](ctx, c, "/volumes"+query("all", all))
}

// Volume returns one volume. A ref is an ID, SPACE:NAME, or a name that only one volume has.
func (c *Client) Volume(ctx context.Context, ref string) (wire.Volume, error) {
	return call[wire.Volume](ctx, c, http.MethodGet, path("/volumes/%s", ref), nil)
}

// Abilities says what a volume's plugin cannot do.
func (c *Client) Abilities(ctx context.Context, ref string) (wire.Abilities, error) {
	return call[wire.Abilities](ctx, c, http.MethodGet, path("/volumes/%s/abilities", ref), nil)
}

// CreateVolume adds a shared volume.
func (c *Client) CreateVolume(ctx context.Context, request wire.NewVolume, wait Wait) (wire.Volume, error) {
	return call[wire.Volume](ctx, c, http.MethodPost, "/volumes"+wait.query(), request)
}

// Grow makes a volume bigger, to a size such as 50GiB.
func (c *Client) Grow(ctx context.Context, ref, size string, wait Wait) (wire.Volume, error) {
	return call[wire.Volume](ctx, c, http.MethodPost, path("/volumes/%s/grow", ref)+wait.query(), wire.Growth{Size: size})
}

// DeleteVolume erases a volume that no space uses. Once it is gone, the result is the zero Volume.
func (c *Client) DeleteVolume(ctx context.Context, ref string, wait Wait) (wire.Volume, error) {
	return call[wire.Volume](ctx, c, http.MethodDelete, path("/volumes/%s", ref)+wait.query(), nil)
}

// Snapshot takes a snapshot of a volume. It is the first of the result's.
func (c *Client) Snapshot(ctx context.Context, ref, name string, wait Wait) (wire.Volume, error) {
	return call[wire.Volume](ctx, c, http.MethodPost, path("/volumes/%s/snapshots", ref)+wait.query(), wire.NewSnapshot{Name: name})
}

// DeleteSnapshot erases a snapshot, and returns its volume.
func (c *Client) DeleteSnapshot(ctx context.Context, id string, wait Wait) (wire.Volume, error) {
	return call[wire.Volume](ctx, c, http.MethodDelete, path("/snapshots/%s", id)+wait.query(), nil)
}

// Restore puts a copy of a snapshot in its volume's place, and returns the space. What it replaces is kept.
func (c *Client) Restore(ctx context.Context, id string, wait Wait) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, path("/snapshots/%s/restore", id)+wait.query(), nil)
}

// RestoreVolume puts a copy of a snapshot in the place of a per-user or shared volume, and returns the copy.
// Without a snapshot it puts back a volume that was replaced in this way.
func (c *Client) RestoreVolume(ctx context.Context, ref, snapshotID string, wait Wait) (wire.Volume, error) {
	return call[wire.Volume](ctx, c, http.MethodPost, path("/volumes/%s/restore", ref)+wait.query(), wire.Restoration{Snapshot: snapshotID})
}
