package ui

import (
	"cmp"
	"context"
	"io"

	"github.com/a-h/templ"
)

type followedKey struct{}

// Following sets Page.Live for a view whose layout is shared with still pages.
func Following(url string, view templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return view.Render(context.WithValue(ctx, followedKey{}, url), w)
	})
}

func (p Page) liveURL(ctx context.Context) string {
	followed, _ := ctx.Value(followedKey{}).(string)
	return cmp.Or(p.Live, followed)
}
