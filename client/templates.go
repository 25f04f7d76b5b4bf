package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Templates lists the templates.
func (c *Client) Templates(ctx context.Context) ([]wire.Template, error) {
	return list[wire.Template](ctx, c, "/templates")
}

// Template describes a template by one of its versions; 0 is the published one.
func (c *Client) Template(ctx context.Context, name string, version int) (wire.Template, error) {
	return call[wire.Template](ctx, c, http.MethodGet, path("/templates/%s", name)+query("version", version), nil)
}

// Import stores files as a template's next version.
func (c *Client) Import(ctx context.Context, name string, request wire.Import) (wire.Imported, error) {
	return call[wire.Imported](ctx, c, http.MethodPut, path("/templates/%s", name), request)
}

// Check renders files or a stored template for a sample space. Faults are part of the result.
func (c *Client) Check(ctx context.Context, trial wire.Trial) (wire.Preview, error) {
	return call[wire.Preview](ctx, c, http.MethodPost, "/template-checks", trial)
}

// DeleteTemplate removes a template that no space uses.
func (c *Client) DeleteTemplate(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, path("/templates/%s", name), nil)
}

// Files exports a version of a template.
func (c *Client) Files(ctx context.Context, name string, version int) ([]wire.File, error) {
	return list[wire.File](ctx, c, path("/templates/%s/files", name)+query("version", version))
}

// Versions lists a template's history, newest first.
func (c *Client) Versions(ctx context.Context, name string) ([]wire.Version, error) {
	return list[wire.Version](ctx, c, path("/templates/%s/versions", name))
}

// Diff compares two versions of a template.
func (c *Client) Diff(ctx context.Context, name string, from, to int) (wire.Diff, error) {
	return call[wire.Diff](ctx, c, http.MethodGet, path("/templates/%s/diff", name)+query("from", from, "to", to), nil)
}

// Publish gives new spaces a version: a draft, or an older one to roll back.
func (c *Client) Publish(ctx context.Context, name string, version int) (wire.Template, error) {
	return call[wire.Template](ctx, c, http.MethodPost, path("/templates/%s/publish", name), wire.Publication{Version: version})
}

// Deprecate stops new spaces of a template. An empty message undoes that.
func (c *Client) Deprecate(ctx context.Context, name, message string) (wire.Template, error) {
	if message == "" {
		return call[wire.Template](ctx, c, http.MethodDelete, path("/templates/%s/deprecation", name), nil)
	}
	return call[wire.Template](ctx, c, http.MethodPut, path("/templates/%s/deprecation", name), wire.Deprecation{Message: message})
}

// OpenTemplate lets members run a template's risks, and those in also.
func (c *Client) OpenTemplate(ctx context.Context, name string, also ...wire.RiskKind) (wire.Template, error) {
	return call[wire.Template](ctx, c, http.MethodPost, path("/templates/%s/open", name), wire.Opening{Allow: also})
}

// CloseTemplate takes back a template's accepted risks.
func (c *Client) CloseTemplate(ctx context.Context, name string) (wire.Template, error) {
	return call[wire.Template](ctx, c, http.MethodPost, path("/templates/%s/close", name), nil)
}

// Grant lets a template use a secret. An empty use takes the grant back.
func (c *Client) Grant(ctx context.Context, name, secret string, use wire.SecretUse) (wire.Template, error) {
	if use == "" {
		return call[wire.Template](ctx, c, http.MethodDelete, path("/templates/%s/grants/%s", name, secret), nil)
	}
	return call[wire.Template](ctx, c, http.MethodPut, path("/templates/%s/grants/%s", name, secret), wire.Grant{Use: use})
}

// Starters lists the templates that come with Yurt.
func (c *Client) Starters(ctx context.Context) ([]wire.Starter, error) {
	return list[wire.Starter](ctx, c, "/starters")
}

// InstallStarter imports a starter, with its volumes on the CSI plugin named or else the first healthy one.
func (c *Client) InstallStarter(ctx context.Context, name, plugin string) (wire.Imported, error) {
	return call[wire.Imported](ctx, c, http.MethodPost, path("/starters/%s/install", name)+query("plugin", plugin), nil)
}
