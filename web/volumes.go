package web

import (
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

var (
	backToVolumes = ui.Link{Label: "Volumes", URL: "/volumes"}
	scopeLabels   = map[wire.VolumeScope]string{wire.PerSpace: "Per space", wire.PerUser: "Per user", wire.Shared: "Shared"}
)

func (d dashboard) volumeListRoutes(g *echo.Group) {
	g.GET("/volumes", d.live(d.volumeListPage, d.watchVolumes))
	g.GET("/volumes/new", show(newVolumePage))
	g.POST("/volumes/-/create", handle(d.addSharedVolume))
	g.POST("/volumes/-/register", handle(d.addSharedVolume))
}

func volumeURL(id string) string { return "/volumes/" + id }

func (d dashboard) watchVolumes(r request, _ stream.Events) (<-chan struct{}, error) {
	return d.Volumes.Watch(r.ctx, r.who), nil
}

var volumeListing = listing[wire.Volume]{
	noun: "volume", hint: "name, owner, space or plugin", sort: "name", live: true,
	words: func(v wire.Volume) []string { return []string{v.Name, v.Owner, v.Plugin, v.Use(), v.ID, v.NomadID} },
	columns: []column[wire.Volume]{
		by("Name", func(v wire.Volume) string { return v.Name }),
		by("Used by", wire.Volume.Use),
		by("Owner", func(v wire.Volume) string { return v.Owner }),
		by("Size", func(v wire.Volume) int64 { return v.Size }),
		by("Plugin", func(v wire.Volume) string { return v.Plugin }),
		by("State", func(v wire.Volume) wire.StorageState { return v.State }),
	},
}

func (d dashboard) volumeListPage(r request) (templ.Component, error) {
	all := r.QueryParam("all")
	volumes, err := d.Volumes.List(r.ctx, r.who, all != "")
	return volumeListView(volumeListing.of(r, link("/volumes", "all", all), volumes), all != ""), err
}

func newVolumePage(r request) (templ.Component, error) {
	return newVolumeView(), access.Require(r.who, access.ManageSharedVolumes)
}

func (d dashboard) addSharedVolume(r request) error {
	volume, err := d.Volumes.CreateShared(r.ctx, r.who, wire.NewVolume{
		Name: r.FormValue("name"), Spec: r.text("spec"), Existing: strings.TrimSpace(r.FormValue("existing")), Namespace: r.FormValue("namespace"),
	})
	return r.finish(err, newVolumePage, volumeURL(volume.ID), "")
}
