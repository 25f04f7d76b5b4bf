package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
)

// Wait says whether a call returns at once or when the space has settled.
type Wait bool

// The ways to call.
const (
	NoWait       Wait = false
	UntilSettled Wait = true
)

func (w Wait) query() string { return query("wait", bool(w)) }

func spaceQuery(q wire.SpaceQuery, pairs ...any) string {
	return query(append(pairs, "all", q.All, "owner", q.Owner, "template", q.Template, "state", q.State, "outdated", q.Outdated,
		"node", q.Node, "pool", q.Pool, "unused", q.Unused, "search", q.Search)...)
}

// Spaces returns every space that a query selects, across pages.
func (c *Client) Spaces(ctx context.Context, q wire.SpaceQuery) ([]wire.Space, error) {
	spaces := []wire.Space{}
	for {
		page, err := call[wire.Page[wire.Space]](ctx, c, http.MethodGet, "/spaces"+spaceQuery(q, "limit", q.Limit, "cursor", q.Cursor), nil)
		spaces = append(spaces, page.Items...)
		if q.Cursor = page.Next; err != nil || page.Next == "" {
			return spaces, err
		}
	}
}

// Space returns one space. A ref is an ID, the name of one's own space, or NAME@OWNER.
func (c *Client) Space(ctx context.Context, ref string) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodGet, path("/spaces/%s", ref), nil)
}

// Create makes a space.
func (c *Client) Create(ctx context.Context, request wire.NewSpace, wait Wait) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, "/spaces"+wait.query(), request)
}

// Start starts a space.
func (c *Client) Start(ctx context.Context, ref string, wait Wait) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, path("/spaces/%s/start", ref)+wait.query(), nil)
}

// Stop stops a space.
func (c *Client) Stop(ctx context.Context, ref string, wait Wait) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, path("/spaces/%s/stop", ref)+wait.query(), nil)
}

// Restart stops and starts a space.
func (c *Client) Restart(ctx context.Context, ref string, wait Wait) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodPost, path("/spaces/%s/restart", ref)+wait.query(), nil)
}

// Delete deletes a space and erases its volumes. Once it is gone, the result is the zero Space.
func (c *Client) Delete(ctx context.Context, ref string, wait Wait) (wire.Space, error) {
	return call[wire.Space](ctx, c, http.MethodDelete, path("/spaces/%s", ref)+wait.query(), nil)
}

// Events returns a space's timeline, newest first.
func (c *Client) Events(ctx context.Context, ref string) ([]wire.Event, error) {
	return list[wire.Event](ctx, c, path("/spaces/%s/events", ref))
}

// Tasks lists the tasks of a space that have a log.
func (c *Client) Tasks(ctx context.Context, ref string) ([]string, error) {
	return list[string](ctx, c, path("/spaces/%s/tasks", ref))
}

// Logs returns a task's output, which the caller closes.
func (c *Client) Logs(ctx context.Context, ref string, q wire.LogQuery) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, path("/spaces/%s/logs", ref)+query("task", q.Task, "follow", q.Follow, "failed", q.Failed), nil)
}

// Exec runs a command in a space and returns all that it did. Stream serves one that is long or interactive.
func (c *Client) Exec(ctx context.Context, ref string, request wire.Exec) (wire.ExecResult, error) {
	return call[wire.ExecResult](ctx, c, http.MethodPost, path("/spaces/%s/exec", ref), request)
}

// HostKey returns a space's SSH host key, as in a known_hosts file.
func (c *Client) HostKey(ctx context.Context, ref string) (string, error) {
	key, err := call[wire.HostKey](ctx, c, http.MethodGet, path("/spaces/%s/host-key", ref), nil)
	return key.PublicKey, err
}

// Stream opens a stream into a space, which the caller closes.
func (c *Client) Stream(ctx context.Context, ref string, request protocol.Request) (protocol.Stream, error) {
	address := c.address(path("/spaces/%s/stream", ref)) + query("kind", request.Kind,
		"terminal", request.Terminal, "cols", request.Cols, "rows", request.Rows, "port", request.Port, "follow", request.Follow)
	if len(request.Command) > 0 {
		address += "&" + url.Values{"command": request.Command}.Encode()
	}
	stream, err := protocol.DialStream(ctx, address, c.header())
	if refusal, refused := errors.AsType[*protocol.HandshakeError](err); refused {
		return nil, c.problem(refusal.StatusCode, refusal.Body)
	}
	if err != nil {
		return nil, c.unreachable(err)
	}
	return stream, nil
}

// Usage returns what a running space uses.
func (c *Client) Usage(ctx context.Context, ref string) (wire.Usage, error) {
	return call[wire.Usage](ctx, c, http.MethodGet, path("/spaces/%s/usage", ref), nil)
}

// ScriptLog returns the output of a space's scripts and apps, which the caller closes.
func (c *Client) ScriptLog(ctx context.Context, ref string, follow bool) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, path("/spaces/%s/script-log", ref)+query("follow", follow), nil)
}
