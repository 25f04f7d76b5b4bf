package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/stream"
)

func (s server) throwawayRoutes() {
	value(s, "POST /run", "Run a command in a throwaway space", func(ctx context.Context, who model.Actor, in *body[wire.Run]) (wire.RunResult, error) {
		return s.Throwaways.Exec(ctx, who, in.Body)
	}, s.lasting)

	value(s, "POST /throwaways", "Begin a throwaway", func(ctx context.Context, who model.Actor, in *body[wire.NewThrowaway]) (wire.Throwaway, error) {
		return s.Throwaways.Begin(ctx, who, in.Body)
	}, created)
	route(s, "POST /throwaways/{id}/hold", "Hold a throwaway", func(ctx context.Context, who model.Actor, in *IDRef) (*huma.StreamResponse, error) {
		keep, err := s.Throwaways.Hold(ctx, who, in.ID)
		return streaming(func(to http.ResponseWriter) {
			events := stream.StartEvents(to)
			defer events.Close()
			if keep() {
				_ = events.Send("ended", []byte("{}"))
			}
		}), err
	}, s.lasting, streams("text/event-stream", "An event `ended` once it has ended. It is deleted 3 seconds after this reply is closed, or if nobody holds it in its first 20."))
	value(s, "POST /throwaways/{id}/end", "End a throwaway", func(ctx context.Context, who model.Actor, in *struct {
		IDRef
		Wait bool `query:"wait" doc:"Answer once its space is gone, or after 30 seconds."`
		Body wire.ThrowawayEnd
	},
	) (wire.Throwaway, error) {
		return s.Throwaways.End(ctx, who, in.ID, in.Body.Ending, in.Wait)
	})
}
