package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Quota returns what a user may have, and has. An empty name is the caller.
func (c *Client) Quota(ctx context.Context, user string) (wire.Quota, error) {
	return call[wire.Quota](ctx, c, http.MethodGet, "/quota"+query("user", user), nil)
}

// QuotaRules lists the limits that are set.
func (c *Client) QuotaRules(ctx context.Context) ([]wire.QuotaRule, error) {
	return list[wire.QuotaRule](ctx, c, "/quotas")
}

// SetQuota replaces the limits of a "user", of each member of a "group", or the nameless "default". Empty limits remove the rule.
func (c *Client) SetQuota(ctx context.Context, kind, name string, limits wire.QuotaLimits) error {
	return c.do(ctx, http.MethodPut, "/quotas", wire.QuotaRule{Kind: kind, Name: name, Limits: limits})
}

// Estimate says what a space would cost, and what its owner has left. It makes nothing.
func (c *Client) Estimate(ctx context.Context, request wire.NewSpace) (wire.Estimate, error) {
	return call[wire.Estimate](ctx, c, http.MethodPost, "/space-estimate", request)
}
