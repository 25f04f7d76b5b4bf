package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// PreviewUpdate says what Update would do.
func (c *Client) PreviewUpdate(ctx context.Context, ref string, request wire.Update) (wire.Plan, error) {
	return call[wire.Plan](ctx, c, http.MethodPost, path("/spaces/%s/update-preview", ref), request)
}

// Update moves a space to another version, other values or other volumes.
func (c *Client) Update(ctx context.Context, ref string, request wire.Update, wait Wait) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, path("/spaces/%s/update", ref)+wait.query(), request)
}

// Edit renames, describes or protects a space.
func (c *Client) Edit(ctx context.Context, ref string, edit wire.SpaceEdit) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPatch, path("/spaces/%s", ref), edit)
}

// Transfer gives a stopped space to another user.
func (c *Client) Transfer(ctx context.Context, ref, owner string) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, path("/spaces/%s/transfer", ref), wire.Transfer{Owner: owner})
}

// DeleteKeepingVolumes deletes a space, and detaches its volumes rather than erase them.
func (c *Client) DeleteKeepingVolumes(ctx context.Context, ref string, wait Wait) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodDelete, path("/spaces/%s", ref)+query("keep_volumes", true, "wait", bool(wait)), nil)
}
