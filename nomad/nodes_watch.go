package nomad

import (
	"context"
	"time"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/sync/errgroup"
)

const (
	watchTime  = 45 * time.Second // shorter than a proxy's usual patience
	watchPause = 500 * time.Millisecond
)

// WatchCluster calls changed once it is watching, and then whenever a node, a pool or an
// allocation changes. It returns when ctx ends or Nomad fails. A quiet cluster costs no calls.
func (c *Client) WatchCluster(ctx context.Context, changed func()) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, list := range []string{"/v1/nodes", "/v1/node/pools", "/v1/allocations"} {
		group.Go(func() error {
			// Only the index matters, and it is that of the whole list.
			options := &api.QueryOptions{Namespace: api.AllNamespacesNamespace, PerPage: 1, WaitTime: watchTime}
			for {
				limited, cancel := context.WithTimeout(ctx, watchTime+callTimeout)
				meta, err := c.streams.Raw().Query(list, new(any), options.WithContext(limited))
				if cancel(); err != nil {
					return classify(err)
				}
				if index := max(meta.LastIndex, 1); index != options.WaitIndex {
					options.WaitIndex = index
					changed()
				}
				select {
				case <-time.After(watchPause):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		})
	}
	return group.Wait()
}
