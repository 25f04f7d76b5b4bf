package client

import (
	"bufio"
	"context"
	"fmt"
	"iter"
	"strings"
)

// event is one server-sent event. Yurt writes its data on one line.
type event struct{ name, data string }

// events yields those of a stream. The sequence ends with an error.
func (c *Client) events(ctx context.Context, method, path string) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		body, err := c.open(ctx, method, path, nil)
		if err != nil {
			yield(event{}, err)
			return
		}
		defer body.Close()
		var name string
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				yield(event{}, fmt.Errorf("the connection to Yurt ended: %w", err))
				return
			}
			switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
			case "event":
				name = value
			case "data":
				if !yield(event{name, value}, nil) {
					return
				}
			}
		}
	}
}
