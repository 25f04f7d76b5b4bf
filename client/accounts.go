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

// Invite adds an account whose owner chooses the password, and returns their link.
func (c *Client) Invite(ctx context.Context, invitation wire.Invitation) (wire.SignInLink, error) {
	return call[wire.SignInLink](ctx, c, http.MethodPost, "/invitations", invitation)
}

// User returns an account by its name or e-mail address.
func (c *Client) User(ctx context.Context, name string) (wire.User, error) {
	return call[wire.User](ctx, c, http.MethodGet, path("/users/%s", name), nil)
}

// EditUser changes a user's e-mail address or role, or suspends or reinstates them.
func (c *Client) EditUser(ctx context.Context, name string, edit wire.UserEdit) (wire.User, error) {
	return call[wire.User](ctx, c, http.MethodPatch, path("/users/%s", name), edit)
}

// DeleteUser removes an account that owns no space or volume.
func (c *Client) DeleteUser(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, path("/users/%s", name), nil)
}

// ResetPassword ends a user's password and sign-ins, and returns the link by which they choose another.
func (c *Client) ResetPassword(ctx context.Context, name string) (wire.SignInLink, error) {
	return call[wire.SignInLink](ctx, c, http.MethodPost, path("/users/%s/reset", name), nil)
}

// Sessions lists the caller's sign-ins.
func (c *Client) Sessions(ctx context.Context) ([]wire.Session, error) {
	return list[wire.Session](ctx, c, "/me/sessions")
}

// RevokeSession ends one of the caller's sign-ins.
func (c *Client) RevokeSession(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, path("/me/sessions/%s", id), nil)
}

// BeginTOTP returns a new key for the caller's authenticator app.
func (c *Client) BeginTOTP(ctx context.Context) (wire.TOTPKey, error) {
	return call[wire.TOTPKey](ctx, c, http.MethodPost, "/me/totp", nil)
}

// ConfirmTOTP turns the caller's one-time codes on.
func (c *Client) ConfirmTOTP(ctx context.Context, request wire.TOTPConfirmation) (wire.RecoveryCodes, error) {
	return call[wire.RecoveryCodes](ctx, c, http.MethodPost, "/me/totp/confirm", request)
}

// DisableTOTP turns the caller's one-time codes off, given one of them or a recovery code.
func (c *Client) DisableTOTP(ctx context.Context, code string) error {
	return c.do(ctx, http.MethodPost, "/me/totp/disable", wire.Code{Code: code})
}

// Tokens lists the caller's API tokens.
func (c *Client) Tokens(ctx context.Context) ([]wire.Token, error) { return c.TokensOf(ctx, "") }

// TokensOf lists a user's API tokens.
func (c *Client) TokensOf(ctx context.Context, user string) ([]wire.Token, error) {
	return list[wire.Token](ctx, c, "/tokens"+query("user", user))
}

// CreateToken makes an API token.
func (c *Client) CreateToken(ctx context.Context, request wire.NewToken) (wire.Token, error) {
	return call[wire.Token](ctx, c, http.MethodPost, "/tokens", request)
}

// RevokeToken ends one of the caller's tokens.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.RevokeTokenOf(ctx, "", id)
}

// RevokeTokenOf ends one of a user's tokens.
func (c *Client) RevokeTokenOf(ctx context.Context, user, id string) error {
	return c.do(ctx, http.MethodDelete, path("/tokens/%s", id)+query("user", user), nil)
}

// BeginLogin starts a sign-in through the browser. It needs no token.
func (c *Client) BeginLogin(ctx context.Context, name string) (wire.Login, error) {
	return call[wire.Login](ctx, c, http.MethodPost, "/logins", wire.NewLogin{Name: name})
}

// ClaimLogin returns the token of an approved login, once. While nobody has answered, its Secret is empty.
func (c *Client) ClaimLogin(ctx context.Context, login wire.Login) (wire.Token, error) {
	return call[wire.Token](ctx, c, http.MethodPost, "/logins/claim", wire.LoginClaim{Code: login.Code, Secret: login.Secret})
}
