package api

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func (s server) shareRoutes() {
	list(s, "GET /spaces/{space}/guests", "List a space's guests", func(ctx context.Context, who model.Actor, in *SpaceRef) ([]wire.Guest, error) {
		return s.Spaces.Guests(ctx, who, in.Space)
	})
	action(s, "POST /spaces/{space}/guests", "Share a space", func(ctx context.Context, who model.Actor, in *struct {
		SpaceRef
		Body wire.Guest
	},
	) error {
		return s.Spaces.Share(ctx, who, in.Space, in.Body)
	})
	s.OpenAPI().Paths["/spaces/{space}/guests"].Post.Description = wire.GuestWarning
	action(s, "DELETE /spaces/{space}/guests/{kind}/{name}", "Stop sharing a space", func(ctx context.Context, who model.Actor, in *struct {
		SpaceRef
		Kind wire.GuestKind `path:"kind" enum:"user,group"`
		Name string         `path:"name" maxLength:"254"`
	},
	) error {
		return s.Spaces.Unshare(ctx, who, in.Space, in.Kind, in.Name)
	})
}
