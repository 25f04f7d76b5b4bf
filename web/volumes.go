package web

import (
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

const volumesPerPage = 200

var (
	backToVolumes = ui.Link{Label: "Volumes", URL: "/volumes"}
	scopeLabels   = map[wire.VolumeScope]string{wire.PerSpace: "Per space", wire.PerUser: "Per user", wire.Shared: "Shared"}
)

func (d dashboard) volumeRoutes(g *echo.Group) {
	g.GET("/volumes", d.live(d.volumeListPage, d.watchVolumes))
	g.GET("/volumes/new", show(newVolumePage))
	g.POST("/volumes/-/create", handle(d.addSharedVolume))
	g.POST("/volumes/-/register", handle(d.addSharedVolume))
	d.oneVolumeRoutes(g)
}

func volumeURL(id string) string { return "/volumes/" + id }

func (d dashboard) watchVolumes(r request, _ stream.Events) (<-chan struct{}, error) {
	return d.Volumes.Watch(r.ctx, r.who), nil
}

type volumeList struct {
	volumes []wire.Volume
	all     bool
	search  string
}

func (d dashboard) volumeListPage(r request) (templ.Component, error) {
	list := volumeList{all: r.QueryParam("all") != "", search: r.QueryParam("search")}
	volumes, err := d.Volumes.List(r.ctx, r.who, list.all)
	list.volumes = slices.DeleteFunc(volumes, func(v wire.Volume) bool {
		text := strings.Join([]string{v.Name, v.Owner, v.Plugin, v.Use(), v.ID, v.NomadID}, "\n")
		return !strings.Contains(strings.ToLower(text), strings.ToLower(strings.TrimSpace(list.search)))
	})
	return volumeListView(list), err
}

func (l volumeList) url(all bool) string {
	if all {
		return link("/volumes", "all", "true", "search", l.search)
	}
	return link("/volumes", "search", l.search)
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
