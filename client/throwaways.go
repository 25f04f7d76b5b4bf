package client

import (
	"context"
	"io"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Run runs a command in a throwaway space and returns all that it did.
func (c *Client) Run(ctx context.Context, request wire.Run) (wire.RunResult, error) {
	return call[wire.RunResult](ctx, c, http.MethodPost, "/run", request)
}

// BeginThrowaway makes a space that the server deletes unless it is held.
func (c *Client) BeginThrowaway(ctx context.Context, request wire.NewThrowaway) (wire.Throwaway, error) {
	return call[wire.Throwaway](ctx, c, http.MethodPost, "/throwaways", request)
}

// HoldThrowaway keeps a throwaway until it has ended. An error means that ctx or the connection ended first.
func (c *Client) HoldThrowaway(ctx context.Context, id string) error {
	for news, err := range c.events(ctx, http.MethodPost, path("/throwaways/%s/hold", id)) {
		if err != nil || news.name == "ended" {
			return err
		}
	}
	return io.ErrUnexpectedEOF
}

// EndThrowaway says how a throwaway's command went, and returns what became of the space.
func (c *Client) EndThrowaway(ctx context.Context, id string, ending wire.Ending, wait Wait) (wire.Throwaway, error) {
	return call[wire.Throwaway](ctx, c, http.MethodPost, path("/throwaways/%s/end", id)+wait.query(), wire.ThrowawayEnd{Ending: ending})
}
