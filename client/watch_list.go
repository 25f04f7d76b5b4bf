package client

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
)

// WatchSpaces passes on a snapshot of the spaces that a query selects, and then each change.
// It returns only with an error: that of handle, or why the connection ended.
func (c *Client) WatchSpaces(ctx context.Context, q wire.SpaceQuery, handle func(wire.ListEvent) error) error {
	body, err := c.open(ctx, http.MethodGet, "/watch/spaces"+query("all", q.All, "owner", q.Owner, "node", q.Node, "pool", q.Pool,
		"template", q.Template, "state", q.State, "outdated", q.Outdated, "unused", q.Unused, "search", q.Search), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return fmt.Errorf("the connection to Yurt ended: %w", err)
		}
		data, isData := strings.CutPrefix(line, "data: ")
		if !isData {
			continue
		}
		var event wire.ListEvent
		if err := json.Unmarshal([]byte(data), &event); err != nil {
			return err
		}
		if err := handle(event); err != nil {
			return err
		}
	}
}
