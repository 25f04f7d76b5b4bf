package web

import (
	"cmp"
	"errors"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

const eventsWhileWaiting = 5

func (d dashboard) terminalRoutes(g *echo.Group) {
	g.GET("/spaces/:space", d.live(d.spacePage(d.terminalTab), d.watchSpace))
	g.POST("/spaces/:space/close-terminal", handle(d.closeTerminal))
}

type terminals struct {
	space   wire.Space
	current string
	names   []string
	recent  []wire.Event // shown until the space is usable
}

func (t terminals) url(name string) string { return link(spaceURL(t.space), "terminal", name) }

func (d dashboard) terminalTab(r request, space wire.Space) (templ.Component, error) {
	view := terminals{space: space, current: cmp.Or(r.QueryParam("terminal"), protocol.DefaultTerminal)}
	if err := protocol.CheckTerminalName(view.current); err != nil {
		return nil, model.Errorf(model.ErrInvalid, "%s", err)
	}
	open, err := d.Spaces.Terminals(r.ctx, r.who, space.ID)
	if errors.Is(err, model.ErrForbidden) {
		return noEntryView(space), nil
	} else if err != nil {
		return nil, err
	}
	view.names = []string{protocol.DefaultTerminal}
	for _, name := range slices.Sorted(slices.Values(slices.Concat(open, []string{view.current}))) {
		if !slices.Contains(view.names, name) {
			view.names = append(view.names, name)
		}
	}
	if space.State != wire.Running {
		view.recent, err = d.Spaces.Events(r.ctx, r.who, space.ID)
		view.recent = view.recent[:min(len(view.recent), eventsWhileWaiting)]
	}
	return terminalView(view), err
}

func (d dashboard) closeTerminal(r request) error {
	closing := protocol.Request{Kind: protocol.KindCloseTerminal, Terminal: r.FormValue("terminal")}
	_, err := d.Spaces.Open(r.ctx, r.who, r.Param("space"), closing) // the stream ends with the request
	return r.finish(err, d.spacePage(d.terminalTab), "/spaces/"+r.Param("space"), "")
}
