package client

import (
	"context"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// PreviewRollout says what a rollout would do. It changes nothing.
func (c *Client) PreviewRollout(ctx context.Context, request wire.NewRollout) (wire.RolloutPlan, error) {
	return call[wire.RolloutPlan](ctx, c, http.MethodPost, "/rollouts/preview", request)
}

// StartRollout updates or restarts many spaces.
func (c *Client) StartRollout(ctx context.Context, request wire.NewRollout, wait Wait) (wire.Rollout, error) {
	return call[wire.Rollout](ctx, c, http.MethodPost, "/rollouts"+wait.query(), request)
}

// Rollouts lists the latest rollouts, newest first and without their steps.
func (c *Client) Rollouts(ctx context.Context) ([]wire.Rollout, error) {
	return list[wire.Rollout](ctx, c, "/rollouts")
}

// Rollout returns one rollout.
func (c *Client) Rollout(ctx context.Context, id string, wait Wait) (wire.Rollout, error) {
	return call[wire.Rollout](ctx, c, http.MethodGet, path("/rollouts/%s", id)+wait.query(), nil)
}

// ResumeRollout lets a halted rollout go on with the spaces that wait.
func (c *Client) ResumeRollout(ctx context.Context, id string, wait Wait) (wire.Rollout, error) {
	return call[wire.Rollout](ctx, c, http.MethodPost, path("/rollouts/%s/resume", id)+wait.query(), nil)
}

// CancelRollout leaves alone the spaces that a rollout has not begun with.
func (c *Client) CancelRollout(ctx context.Context, id string, wait Wait) (wire.Rollout, error) {
	return call[wire.Rollout](ctx, c, http.MethodPost, path("/rollouts/%s/cancel", id)+wait.query(), nil)
}
