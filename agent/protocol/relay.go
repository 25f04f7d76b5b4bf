package protocol

import (
	"context"
	"errors"
)

// Ask makes a request on a stream that another server answers with Relay, and
// closes the stream if that fails. A refusal is a *RefusedError.
func Ask(ctx context.Context, stream Stream, request Request) error {
	defer context.AfterFunc(ctx, func() { stream.Close() })()
	err := ask(stream, request)
	if err != nil {
		stream.Close()
	}
	return err
}

// Relay passes the request on a stream to the agent, and then joins the two until either ends.
func (c *Conn) Relay(ctx context.Context, outer Stream) {
	answer(outer, func(request Request) (func(Stream), error) {
		inner, err := c.Open(ctx, request)
		if _, refused := errors.AsType[*RefusedError](err); err != nil && !refused {
			outer.Close() // an answer would pass for the space's last word
		}
		return func(outer Stream) { Splice(outer, inner) }, err
	})
}
