// Package client is the Go client of Yurt's REST API, used by the CLI and the tests.
// A refusal by the server is returned as a *wire.Problem.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
)

const longestProblem = 4 << 20

// ErrUnreachable is the kind of a call that got no answer.
var ErrUnreachable = errors.New("cannot reach Yurt")

// A redirect would turn a change into a GET, whose success would pass for the change's.
var unredirected = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Client calls one server as one user.
type Client struct {
	URL   string // of the server, without /api/v1
	Token string
}

// Status returns the HTTP status with which the server refused a call, or 0.
func Status(err error) int {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem.Status
	}
	return 0
}

// path fills a pattern's %s with names, so that none can change the path's shape.
func path(pattern string, names ...string) string {
	escaped := make([]any, len(names))
	for i, name := range names {
		escaped[i] = url.PathEscape(name)
	}
	return fmt.Sprintf(pattern, escaped...)
}

// query encodes pairs of names and values, leaving out zero values.
func query(pairs ...any) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if value := pairs[i+1]; value != 0 && value != false && fmt.Sprint(value) != "" {
			values.Set(pairs[i].(string), fmt.Sprint(value))
		}
	}
	return strings.TrimSuffix("?"+values.Encode(), "?")
}

func (c *Client) address(path string) string {
	return strings.TrimSuffix(c.URL, "/") + "/api/v1" + path
}

func (c *Client) header() http.Header { return http.Header{"Authorization": {"Bearer " + c.Token}} }

// open sends a request, with body as JSON unless it is nil, and returns the reply's body.
func (c *Client) open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	var encoded bytes.Buffer
	header := c.header()
	if body != nil {
		if err := cmp.Or(wire.CheckEncoding(body), json.NewEncoder(&encoded).Encode(body)); err != nil {
			return nil, err
		}
		header.Set("Content-Type", "application/json")
	}
	request, err := http.NewRequestWithContext(ctx, method, c.address(path), &encoded)
	if err != nil {
		return nil, err
	}
	request.Header = header
	reply, err := unredirected.Do(request)
	if err != nil {
		return nil, c.unreachable(errors.Unwrap(err))
	}
	if reply.StatusCode < http.StatusMultipleChoices {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	if to, err := reply.Location(); err == nil {
		detail := fmt.Sprintf("%s redirects to %s://%s; if Yurt is there, use that address", c.URL, to.Scheme, to.Host)
		return nil, &wire.Problem{Status: reply.StatusCode, Detail: detail}
	}
	text, _ := io.ReadAll(io.LimitReader(reply.Body, longestProblem)) // the status will do if this fails
	return nil, c.problem(reply.StatusCode, text)
}

func (c *Client) unreachable(cause error) error {
	return fmt.Errorf("%w at %s: %w", ErrUnreachable, c.URL, cause)
}

func (c *Client) problem(status int, body []byte) *wire.Problem {
	problem := &wire.Problem{}
	if json.Unmarshal(body, problem) != nil || problem.Detail == "" {
		problem.Detail = fmt.Sprintf("%s answered %d %s", c.URL, status, http.StatusText(status))
	}
	problem.Status = status
	return problem
}

// call is open for a reply in JSON. An empty reply gives the zero value.
func call[T any](ctx context.Context, c *Client, method, path string, body any) (result T, err error) {
	reply, err := c.open(ctx, method, path, body)
	if err != nil {
		return result, err
	}
	defer reply.Close()
	if err := json.NewDecoder(reply).Decode(&result); err != nil && !errors.Is(err, io.EOF) {
		return result, fmt.Errorf("%s does not answer like Yurt: %w", c.URL, err)
	}
	return result, nil
}

func (c *Client) do(ctx context.Context, method, path string, body any) error {
	_, err := call[struct{}](ctx, c, method, path, body)
	return err
}

func list[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	page, err := call[wire.Page[T]](ctx, c, http.MethodGet, path, nil)
	return page.Items, err
}
