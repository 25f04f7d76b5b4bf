package nomad

import (
	"context"
	"encoding/json"
	"math"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/nomad/api"
)

// Nomad sends a heartbeat every 30 s, so a longer silence is a dead connection.
const streamSilence = 75 * time.Second

// Watch follows one namespace's event stream until it breaks. It calls connected
// once the stream is live, then changed with the ID of each space whose job,
// allocations or evaluations change. Nomad drops events without a sign, so they are
// only hints to look again.
func (c *Client) Watch(ctx context.Context, namespace string, connected func(), changed func(spaceID string)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(streamSilence, cancel)
	defer silence.Stop()

	// The api module's own reader swallows heartbeats and decodes whole jobs. An index
	// in the future skips the replay of old events.
	query := url.Values{"topic": {"Job", "Allocation", "Evaluation"}, "index": {strconv.Itoa(math.MaxInt)}}
	options := &api.QueryOptions{Namespace: namespace}
	body, err := c.streams.Raw().Response("/v1/event/stream?"+query.Encode(), options.WithContext(ctx))
	if err != nil {
		return classify(err)
	}
	defer body.Close()

	for decoder, first := json.NewDecoder(body), true; ; first = false {
		var batch struct {
			Events []struct {
				Key        string
				FilterKeys []string
			}
		}
		if err := decoder.Decode(&batch); err != nil {
			return classify(err)
		}
		silence.Reset(streamSilence)
		if first { // a stream that is denied also answers 200, but sends nothing
			connected()
		}
		for _, event := range batch.Events {
			for _, key := range append(event.FilterKeys, event.Key) {
				if spaceID, ours := c.SpaceOf(key); ours {
					changed(spaceID)
				}
			}
		}
	}
}
