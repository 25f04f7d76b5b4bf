package web

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) fileRoutes(g *echo.Group) {
	g.GET("/spaces/:space/files", d.live(d.spacePage(d.filesTab), d.watchSpace))
	g.GET("/spaces/:space/files/follow", handle(d.followLink))
}

type folderView struct {
	space wire.Space
	wire.Folder
}

var fileListing = listing[wire.Entry]{
	noun: "file", hint: "name", sort: "name", perPage: 100,
	words: func(e wire.Entry) []string { return []string{e.Name} },
	columns: []column[wire.Entry]{
		{"Name", func(a, b wire.Entry) int {
			return cmp.Or(foldersFirst[a.Kind]-foldersFirst[b.Kind], strings.Compare(a.Name, b.Name))
		}},
		{"Size", func(a, b wire.Entry) int {
			return cmp.Or(foldersFirst[a.Kind]-foldersFirst[b.Kind], cmp.Compare(a.Size, b.Size))
		}},
		byTime("Changed", func(e wire.Entry) time.Time { return e.Modified }),
		{},
	},
}

var foldersFirst = map[wire.EntryKind]int{wire.FolderEntry: -1}

func (d dashboard) filesTab(r request, space wire.Space) (templ.Component, error) {
	// Events leave the listing out: reading it over and over would count as activity in the space.
	if space.State != wire.Running || wantsEvents(r) {
		return noFilesView(space), nil
	}
	folder, err := d.Files.List(r.ctx, r.who, space.ID, r.QueryParam("path"))
	if errors.Is(err, model.ErrForbidden) {
		return ownerOnlyView(space, "/files"), nil
	}
	view := folderView{space, folder}
	return filesView(view, fileListing.of(r, view.folderURL(folder.Path), folder.Entries)), err
}

// followLink opens the folder that a symbolic link leads to, or downloads its file.
func (d dashboard) followLink(r request) error {
	view, target := folderView{space: wire.Space{ID: r.Param("space")}}, r.QueryParam("path")
	_, err := d.Files.List(r.ctx, r.who, view.space.ID, target)
	if errors.Is(err, model.ErrInvalid) {
		return r.Redirect(http.StatusSeeOther, view.contentURL(target))
	} else if err != nil {
		return err
	}
	return r.Redirect(http.StatusSeeOther, view.folderURL(target))
}

func (v folderView) folderURL(name string) string {
	return link(spaceURL(v.space)+"/files", "path", name)
}

func (v folderView) contentURL(name string) string {
	return link("/api/v1"+spaceURL(v.space)+"/files/content", "path", name)
}

// urlOf is where an entry's name leads, if anywhere.
func (v folderView) urlOf(entry wire.Entry) string {
	name := path.Join(v.Path, entry.Name)
	switch entry.Kind {
	case wire.FolderEntry:
		return v.folderURL(name)
	case wire.FileEntry:
		return v.contentURL(name)
	case wire.LinkEntry:
		return link(spaceURL(v.space)+"/files/follow", "path", name)
	}
	return ""
}

// trail links to the folder and to each above it.
func (v folderView) trail() []ui.Link {
	links, sofar := []ui.Link{{Label: "/", URL: v.folderURL("/")}}, ""
	for name := range strings.FieldsFuncSeq(v.Path, func(r rune) bool { return r == '/' }) {
		sofar += "/" + name
		links = append(links, ui.Link{Label: name, URL: v.folderURL(sofar)})
	}
	links[len(links)-1].Current = true
	return links
}
