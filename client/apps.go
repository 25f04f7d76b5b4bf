package client

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Ports lists a space's apps and the ports that it listens on.
func (c *Client) Ports(ctx context.Context, ref string) ([]wire.Port, error) {
	return list[wire.Port](ctx, c, path("/spaces/%s/ports", ref))
}

// Share says who may open a port until the space next stops.
func (c *Client) Share(ctx context.Context, ref string, port int, audience wire.Audience) error {
	return c.do(ctx, http.MethodPut, path("/spaces/%s/ports/%s/share", ref, strconv.Itoa(port)), wire.Share{Audience: audience})
}

// AppPolicy returns what admins allow of sharing.
func (c *Client) AppPolicy(ctx context.Context) (wire.AppPolicy, error) {
	return call[wire.AppPolicy](ctx, c, http.MethodGet, "/app-policy", nil)
}

// SetAppPolicy changes what admins allow of sharing.
func (c *Client) SetAppPolicy(ctx context.Context, policy wire.AppPolicy) error {
	return c.do(ctx, http.MethodPut, "/app-policy", policy)
}

// Usage returns what a running space uses.
func (c *Client) Usage(ctx context.Context, ref string) (wire.Usage, error) {
	return call[wire.Usage](ctx, c, http.MethodGet, path("/spaces/%s/usage", ref), nil)
}

// ScriptLog returns the output of a space's scripts and apps, which the caller closes.
func (c *Client) ScriptLog(ctx context.Context, ref string, follow bool) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, path("/spaces/%s/script-log", ref)+query("follow", follow), nil)
}

// Folder lists a folder of a space. A relative path starts at its home.
func (c *Client) Folder(ctx context.Context, ref, folder string) (wire.Folder, error) {
	return call[wire.Folder](ctx, c, http.MethodGet, path("/spaces/%s/files", ref)+query("path", folder), nil)
}

// Download returns a file of a space, or a folder as a zip archive. The caller closes it.
func (c *Client) Download(ctx context.Context, ref, file string) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, path("/spaces/%s/files/content", ref)+query("path", file), nil)
}

// BeginLogin starts a sign-in through the browser. It needs no token.
func (c *Client) BeginLogin(ctx context.Context, name string) (wire.Login, error) {
	return call[wire.Login](ctx, c, http.MethodPost, "/logins", wire.NewLogin{Name: name})
}

// ClaimLogin returns the token of an approved login, once. While nobody has answered, its Secret is empty.
func (c *Client) ClaimLogin(ctx context.Context, login wire.Login) (wire.Token, error) {
	return call[wire.Token](ctx, c, http.MethodPost, "/logins/claim", wire.LoginClaim{Code: login.Code, Secret: login.Secret})
}
