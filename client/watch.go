package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"

	"github.com/yurt-spaces/yurt/client/wire"
)

// ErrDeleted ends the sequence of Watch when the space is gone.
var ErrDeleted = errors.New("the space has been deleted")

// Watch yields a space now and after each change. The sequence ends with an error.
func (c *Client) Watch(ctx context.Context, ref string) iter.Seq2[wire.Space, error] {
	return func(yield func(wire.Space, error) bool) {
		for news, err := range c.events(ctx, http.MethodGet, path("/spaces/%s/watch", ref)) {
			var space wire.Space
			if news.name == "deleted" {
				err = ErrDeleted
			} else if err == nil {
				err = json.Unmarshal([]byte(news.data), &space)
			}
			if !yield(space, err) || err != nil {
				return
			}
		}
	}
}

// WatchSpaces passes on a snapshot of the spaces that a query selects, and then each change.
// It returns only with an error: that of handle, or why the connection ended.
func (c *Client) WatchSpaces(ctx context.Context, q wire.SpaceQuery, handle func(wire.ListEvent) error) error {
	for news, err := range c.events(ctx, http.MethodGet, "/watch/spaces"+spaceQuery(q)) {
		if err != nil {
			return err
		}
		var change wire.ListEvent
		if err := json.Unmarshal([]byte(news.data), &change); err != nil {
			return err
		}
		if err := handle(change); err != nil {
			return err
		}
	}
	return io.ErrUnexpectedEOF
}
