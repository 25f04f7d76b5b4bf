package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Groups lists every group with its members.
func (c *Client) Groups(ctx context.Context) ([]wire.Group, error) {
	return list[wire.Group](ctx, c, "/groups")
}

// CreateGroup makes a group, unless there is one of that name.
func (c *Client) CreateGroup(ctx context.Context, group string) error {
	return c.do(ctx, http.MethodPut, path("/groups/%s", group), nil)
}

// DeleteGroup removes a group.
func (c *Client) DeleteGroup(ctx context.Context, group string) error {
	return c.do(ctx, http.MethodDelete, path("/groups/%s", group), nil)
}

// AddMember puts a user in a group.
func (c *Client) AddMember(ctx context.Context, group, user string) error {
	return c.do(ctx, http.MethodPut, path("/groups/%s/members/%s", group, user), nil)
}

// RemoveMember takes a user out of a group.
func (c *Client) RemoveMember(ctx context.Context, group, user string) error {
	return c.do(ctx, http.MethodDelete, path("/groups/%s/members/%s", group, user), nil)
}

// RestrictTemplate says which groups see a template. None means everyone.
func (c *Client) RestrictTemplate(ctx context.Context, name string, groups ...string) (wire.Template, error) {
	return call[wire.Template](ctx, c, http.MethodPut, path("/templates/%s/groups", name), wire.OnlyFor{Groups: wire.List(groups)})
}

// RestrictVolume says which groups see a shared volume. None means everyone.
func (c *Client) RestrictVolume(ctx context.Context, ref string, groups ...string) (wire.Volume, error) {
	return call[wire.Volume](ctx, c, http.MethodPut, path("/volumes/%s/groups", ref), wire.OnlyFor{Groups: wire.List(groups)})
}

// Permissions lists what a role can carry.
func (c *Client) Permissions(ctx context.Context) ([]wire.Permission, error) {
	return list[wire.Permission](ctx, c, "/permissions")
}

// Roles lists the built-in and the custom roles.
func (c *Client) Roles(ctx context.Context) ([]wire.Role, error) {
	return list[wire.Role](ctx, c, "/roles")
}

// SetRole makes or replaces a custom role.
func (c *Client) SetRole(ctx context.Context, role string, permissions ...string) error {
	return c.do(ctx, http.MethodPut, path("/roles/%s", role), wire.RoleEdit{Permissions: wire.List(permissions)})
}

// DeleteRole removes a custom role that nobody has.
func (c *Client) DeleteRole(ctx context.Context, role string) error {
	return c.do(ctx, http.MethodDelete, path("/roles/%s", role), nil)
}

// Guests lists the users and groups with whom a space is shared.
func (c *Client) Guests(ctx context.Context, ref string) ([]wire.Guest, error) {
	return list[wire.Guest](ctx, c, path("/spaces/%s/guests", ref))
}

// ShareSpace lets a user or a group into a space, or changes how far.
func (c *Client) ShareSpace(ctx context.Context, ref string, guest wire.Guest) error {
	return c.do(ctx, http.MethodPost, path("/spaces/%s/guests", ref), guest)
}

// UnshareSpace ends what ShareSpace began.
func (c *Client) UnshareSpace(ctx context.Context, ref string, kind wire.GuestKind, name string) error {
	return c.do(ctx, http.MethodDelete, path("/spaces/%s/guests/%s/%s", ref, string(kind), name), nil)
}
