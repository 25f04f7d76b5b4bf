package web

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

// redrawPause lets a burst of changes become one update.
const redrawPause = 50 * time.Millisecond

// A watcher signals each change that may concern a page. It may also send events of its own.
type watcher func(request, stream.Events) (<-chan struct{}, error)

// anyChange is the watcher of a subject whose changes are signalled to everyone.
func anyChange(watch func(context.Context) <-chan struct{}) watcher {
	return func(r request, _ stream.Events) (<-chan struct{}, error) { return watch(r.ctx), nil }
}

func wantsEvents(c echo.Context) bool { return c.Request().Header.Get("Accept") == "text/event-stream" }

// live is the handler of a page that keeps itself up to date. Asked for events,
// it sends the page's ui.Live regions at once, and again whenever they differ.
func (d dashboard) live(p page, watch watcher) echo.HandlerFunc {
	return d.door.Lasting(handle(func(r request) error {
		if !wantsEvents(r) {
			return r.show(p)
		}
		events := stream.StartEvents(r.Response())
		defer events.Close()
		if err := follow(r, p, watch, events); err != nil && r.ctx.Err() == nil {
			return sendAway(r, events, problem.From(err))
		}
		return nil
	}))
}

func follow(r request, p page, watch watcher, events stream.Events) error {
	changed, err := watch(r, events)
	if err != nil {
		return err
	}
	var sent []byte
	for {
		view, err := p(r)
		if err != nil {
			return err
		}
		var regions bytes.Buffer
		if err := templ.RenderFragments(r.ctx, &regions, view, ui.LiveFragment); err != nil {
			return err
		}
		if !bytes.Equal(regions.Bytes(), sent) {
			sent = regions.Bytes()
			_ = events.Send("regions", sent) // a broken connection ends ctx
		}
		time.Sleep(redrawPause)
		select {
		case <-changed:
		case <-r.ctx.Done():
			return nil
		}
	}
}

// sendAway moves a browser on from a page that it can no longer see. After any other problem it tries again.
func sendAway(c echo.Context, events stream.Events, cause *wire.Problem) error {
	switch cause.Status {
	case http.StatusUnauthorized:
		return events.Send("leave", []byte(signInURL(c)))
	case http.StatusNotFound, http.StatusForbidden:
		return events.Send("leave", []byte("/"))
	}
	return nil
}
