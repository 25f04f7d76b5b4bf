package nomad

import (
	"context"

	"github.com/hashicorp/nomad/api"
)

// Ping makes the smallest call that needs both a leader and a good token.
func (c *Client) Ping(ctx context.Context) error {
	_, err := read(ctx, c.config.Namespaces[0], func(options *api.QueryOptions) ([]*api.JobListStub, *api.QueryMeta, error) {
		options.Prefix = namePrefix + "ping" // which no job has
		return c.calls.Jobs().List(options)
	})
	return err
}
