package api

import (
	"context"
	"iter"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

type imagesRequest struct {
	TemplateRef
	Waiting
}

func (s server) imageRoutes() {
	route(s, "GET /templates/{template}/images", "Get a template's images", s.images(s.Images.Get), s.lasting)
	route(s, "POST /templates/{template}/images", "Pull a template's images", s.images(s.Images.Pull), s.lasting)
	route(s, "DELETE /templates/{template}/images", "Remove a template's images", s.images(s.Images.Remove), s.lasting)

}

func (s server) images(ask func(context.Context, model.Actor, string) (wire.Images, error)) handler[imagesRequest, *outcome[wire.Images]] {
	return func(ctx context.Context, who model.Actor, in *imagesRequest) (*outcome[wire.Images], error) {
		images, err := ask(ctx, who, in.Template)
		if err != nil {
			return nil, err
		}
		return await(ctx, in.Waiting, images, func(ctx context.Context) iter.Seq2[wire.Images, error] { return s.Images.Follow(ctx, who, in.Template) })
	}
}
