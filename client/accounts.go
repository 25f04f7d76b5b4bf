package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Me returns the caller's account.
func (c *Client) Me(ctx context.Context) (wire.User, error) {
	return call[wire.User](ctx, c, http.MethodGet, "/me", nil)
}

// SetPassword changes the caller's password.
func (c *Client) SetPassword(ctx context.Context, request wire.NewPassword) error {
	return c.do(ctx, http.MethodPut, "/me/password", request)
}

// Profile returns the caller's preferences and public key for git.
func (c *Client) Profile(ctx context.Context) (wire.Profile, error) {
	return call[wire.Profile](ctx, c, http.MethodGet, "/me/profile", nil)
}

// SetPreferences replaces the caller's preferences.
func (c *Client) SetPreferences(ctx context.Context, preferences wire.Preferences) (wire.Profile, error) {
	return call[wire.Profile](ctx, c, http.MethodPut, "/me/profile", preferences)
}

// ReplaceGitKey gives the caller a new SSH key for git.
func (c *Client) ReplaceGitKey(ctx context.Context) (wire.Profile, error) {
	return call[wire.Profile](ctx, c, http.MethodPost, "/me/profile/git-key", nil)
}

// Users lists every account.
func (c *Client) Users(ctx context.Context) ([]wire.User, error) {
	return list[wire.User](ctx, c, "/users")
}

// CreateUser adds an account.
func (c *Client) CreateUser(ctx context.Context, request wire.NewUser) (wire.User, error) {
	return call[wire.User](ctx, c, http.MethodPost, "/users", request)
}

// Tokens lists the caller's API tokens.
func (c *Client) Tokens(ctx context.Context) ([]wire.Token, error) {
	return list[wire.Token](ctx, c, "/tokens")
}

// CreateToken makes an API token.
func (c *Client) CreateToken(ctx context.Context, request wire.NewToken) (wire.Token, error) {
	return call[wire.Token](ctx, c, http.MethodPost, "/tokens", request)
}

// RevokeToken ends one of the caller's tokens.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, path("/tokens/%s", id), nil)
}
