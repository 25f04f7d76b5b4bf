package web

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/web/ui"
)

// abilitiesPatience keeps a volume's page quick while Nomad is not answering.
const abilitiesPatience = 5 * time.Second

func (d dashboard) volumeRoutes(g *echo.Group) {
	g.GET("/volumes/:volume", d.live(d.volumePage, d.watchVolumes))
	g.GET("/volumes/:volume/attach", handle(func(r request) error {
		space, name, _ := strings.Cut(r.QueryParam("place"), ":")
		return r.finish(nil, nil, fillURL(space, name, "attach", r.Param("volume")), "")
	}))
	change := func(path string, apply func(r request, ref string) (wire.Volume, error)) {
		g.POST("/volumes/:volume"+path, handle(func(r request) error {
			volume, err := apply(r, r.Param("volume"))
			if volume.State == wire.Erasing {
				return r.finish(err, d.volumePage, "/volumes", volume.Name+" is being deleted.")
			}
			return r.finish(err, d.volumePage, volumeURL(volume.ID), "")
		}))
	}
	change("/grow", func(r request, ref string) (wire.Volume, error) {
		return d.Volumes.Grow(r.ctx, r.who, ref, wire.Growth{Size: r.FormValue("size")})
	})
	change("/snapshots", func(r request, ref string) (wire.Volume, error) {
		return d.Volumes.Snapshot(r.ctx, r.who, ref, wire.NewSnapshot{Name: r.FormValue("name")})
	})
	change("/snapshots/:snapshot/delete", func(r request, _ string) (wire.Volume, error) {
		return d.Volumes.DeleteSnapshot(r.ctx, r.who, r.Param("snapshot"))
	})
	restore := func(r request, ref string) (wire.Volume, error) {
		return d.Volumes.Restore(r.ctx, r.who, ref, wire.Restoration{Snapshot: r.Param("snapshot")})
	}
	change("/snapshots/:snapshot/restore", restore)
	change("/restore", restore)
	g.POST("/volumes/:volume/groups", handle(func(r request) error {
		volume, err := d.Volumes.Restrict(r.ctx, r.who, r.Param("volume"), r.onlyFor())
		return r.finish(err, d.volumePage, volumeURL(volume.ID), "The groups are saved.")
	}))
	change("/delete", func(r request, ref string) (wire.Volume, error) { return d.Volumes.Delete(r.ctx, r.who, ref) })
}

// fillURL previews the update that gives a space's volume other data. How is a field that volumeChoices reads.
func fillURL(spaceID, name, how, data string) string {
	return link("/spaces/"+url.PathEscape(spaceID)+"/update", "volume", name, how, data)
}

type volumeDetails struct {
	wire.Volume
	lacks     wire.Abilities
	canManage bool
	space     wire.Space  // whose own it is or was, if that still exists
	places    []ui.Option // where it could be attached
}

func offersChanges(r request, volume wire.Volume) bool {
	switch {
	case volume.State == wire.Erasing:
		return false
	case volume.Scope == wire.Shared:
		return access.Can(r.who, access.ManageSharedVolumes)
	case volume.Owner == r.who.Name:
		return ui.CanCreate(r.ctx)
	}
	return access.Can(r.who, access.ManageSpaces)
}

func (d dashboard) volumePage(r request) (templ.Component, error) {
	volume, err := d.Volumes.Get(r.ctx, r.who, r.Param("volume"))
	if err != nil {
		return nil, err
	}
	v := volumeDetails{Volume: volume, canManage: offersChanges(r, volume)}
	ctx, cancel := context.WithTimeout(r.ctx, abilitiesPatience)
	defer cancel()
	v.lacks, _ = d.Volumes.Abilities(ctx, r.who, volume.ID) // without an answer the forms are shown, and say why if they are refused
	if space, err := d.Spaces.Get(r.ctx, r.who, volume.SpaceID); err == nil && space.Owner == volume.Owner {
		v.space = space
	}
	if volume.Detached && volume.Scope == wire.PerSpace {
		v.places, err = d.placesFor(r, volume)
		return volumeView(v), err
	}
	return volumeView(v), nil
}

// placesFor lists the volumes of its owner's spaces that a detached one could replace.
func (d dashboard) placesFor(r request, volume wire.Volume) (places []ui.Option, err error) {
	spaces, err := d.Spaces.List(r.ctx, r.who, wire.SpaceQuery{Owner: volume.Owner, Limit: 1000})
	for _, space := range spaces.Items {
		for _, used := range space.Volumes {
			if used.Scope == wire.PerSpace && used.Type == volume.Type && space.Job.Namespace == volume.Namespace && space.State != wire.Deleting {
				places = append(places, ui.Option{Value: space.ID + ":" + used.Name, Label: used.Name + " of " + space.Name})
			}
		}
	}
	return places, err
}

func (v volumeDetails) url(path string) string { return volumeURL(v.ID) + path }

// forkURL leads to the form for a new space, filled in like the space that the snapshot is of.
func (v volumeDetails) forkURL(snapshot wire.Snapshot) string {
	return link("/spaces/new", "template", v.space.Template, "like", v.space.ID, "volume", v.Name, "snapshot", snapshot.ID)
}
