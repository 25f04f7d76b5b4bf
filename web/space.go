package web

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

// spaceTabs are the pages of a space. Each URL goes on from the space's own.
var spaceTabs = []ui.Link{
	{Label: "Terminal", URL: ""},
	{Label: "Apps", URL: "/apps"},
	{Label: "Files", URL: "/files"},
	{Label: "Usage", URL: "/usage"},
	{Label: "Logs", URL: "/logs"},
	{Label: "Timeline", URL: "/timeline"},
	{Label: "Details", URL: "/details"},
	{Label: "Schedule", URL: "/schedule"},
	{Label: "Sharing", URL: "/sharing"},
	{Label: "Settings", URL: "/settings"},
}

// tabsOf leaves out the tabs that the visitor has no use for.
func tabsOf(space wire.Space) []ui.Link {
	hidden := map[string]bool{
		"/apps": !space.May.Enter, "/files": !space.May.Enter, "/logs": !space.May.Enter && !space.May.Manage,
		"/schedule": !space.May.Manage, "/settings": !space.May.Manage,
	}
	return slices.DeleteFunc(slices.Clone(spaceTabs), func(tab ui.Link) bool { return hidden[tab.URL] })
}

// nameFor is what who calls a space: its name, and then its owner if that is someone else.
func nameFor(who model.Actor, space wire.Space, separator string) string {
	if space.Owner == who.Name {
		return space.Name
	}
	return space.Name + separator + space.Owner
}

var backToSpaces = ui.Link{Label: "Spaces", URL: "/spaces"}

func (d dashboard) spaceRoutes(g *echo.Group) {
	g.GET("/spaces/:space/timeline", d.live(d.spacePage(d.timelineTab), d.watchSpace))
	g.GET("/spaces/:space/details", d.live(d.spacePage(d.detailsTab), d.watchSpace))
	g.POST("/spaces/:space/start", d.changeSpace(d.Spaces.Start))
	g.POST("/spaces/:space/stop", d.changeSpace(d.Spaces.Stop))
	g.POST("/spaces/:space/restart", d.changeSpace(d.Spaces.Restart))
	g.POST("/spaces/:space/delete", handle(func(r request) error {
		if r.FormValue("keep_volumes") != "" {
			return d.changeSpace(d.Spaces.DeleteKeepingVolumes)(r)
		}
		return d.changeSpace(d.Spaces.Delete)(r)
	}))
}

func spaceURL(space wire.Space) string { return "/spaces/" + space.ID }

// spacePage makes a page of one of a space's tabs, which draws itself inside spaceLayout.
func (d dashboard) spacePage(tab func(request, wire.Space) (templ.Component, error)) page {
	return func(r request) (templ.Component, error) {
		space, err := d.Spaces.Get(r.ctx, r.who, r.Param("space"))
		if err != nil {
			return nil, err
		}
		view, err := tab(r, space)
		if err != nil {
			return nil, err
		}
		snapshots, err := d.snapshotsOf(r, space)
		return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
			return view.Render(context.WithValue(ctx, snapshotsKey{}, snapshots), w)
		}), err
	}
}

type snapshotsKey struct{}

// ownVolumesOf returns what goes with a space when it is deleted or transferred. On a spacePage that includes the snapshots.
func ownVolumesOf(ctx context.Context, space wire.Space) (own []wire.Volume) {
	snapshots, _ := ctx.Value(snapshotsKey{}).(map[string][]wire.Snapshot)
	for _, used := range space.Volumes {
		if used.Scope == wire.PerSpace {
			own = append(own, wire.Volume{ID: used.Volume, Name: used.Name, Snapshots: snapshots[used.Volume]})
		}
	}
	return own
}

// snapshotsOf returns the snapshots of a space's own volumes, by volume ID.
func (d dashboard) snapshotsOf(r request, space wire.Space) (map[string][]wire.Snapshot, error) {
	snapshots := map[string][]wire.Snapshot{}
	for _, own := range ownVolumesOf(r.ctx, space) {
		volume, err := d.Volumes.Get(r.ctx, r.who, own.ID)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return nil, err
		}
		snapshots[own.ID] = volume.Snapshots
	}
	return snapshots, nil
}

func (d dashboard) watchSpace(r request, _ stream.Events) (<-chan struct{}, error) {
	space, err := d.Spaces.Get(r.ctx, r.who, r.Param("space"))
	return d.Spaces.WatchAround(r.ctx, r.who, space.ID), err
}

func (d dashboard) changeSpace(change func(context.Context, model.Actor, string) (wire.Space, error)) echo.HandlerFunc {
	return handle(func(r request) error {
		space, err := change(r.ctx, r.who, r.Param("space"))
		return r.finish(err, d.spacePage(d.detailsTab), r.next(spaceURL(space)), "")
	})
}

func (d dashboard) timelineTab(r request, space wire.Space) (templ.Component, error) {
	events, err := d.Spaces.Events(r.ctx, r.who, space.ID)
	return timelineView(space, events), err
}

func (d dashboard) detailsTab(_ request, space wire.Space) (templ.Component, error) {
	return detailsView(space, d.url.String()), nil
}

// tabsUnder returns tabs whose URLs go on from base, with the one at path as the current.
func tabsUnder(base string, tabs []ui.Link, path string) []ui.Link {
	links := make([]ui.Link, len(tabs))
	for i, tab := range tabs {
		links[i] = ui.Link{Label: tab.Label, URL: base + tab.URL, Current: tab.URL == path}
	}
	return links
}
