package web

import (
	_ "embed"
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/web/problem"
)

//go:embed blank.hcl
var blankTemplate string

// A knownName is an entry of the editor's reference, from which its completions also come.
type knownName struct{ name, meaning string }

var builtInNames = []knownName{
	{"space.id", "The space's ID, which never changes"},
	{"space.name", "The space's name"},
	{"space.template", "The name of its template"},
	{"user.id", "The ID of the space's owner"},
	{"user.username", "Their username"},
	{"user.email", "Their e-mail address"},
	{"user.timezone", "Their time zone"},
	{"server.url", "Yurt's address"},
}

func (d dashboard) editorRoutes(g *echo.Group) {
	g.GET(editorPath, show(d.editorPage))
	g.POST(editorPath, handle(func(r request) error {
		imported, err := d.Catalog.Import(r.ctx, r.who, r.FormValue("name"), r.importOf(r.editedFiles()))
		return r.finishImport(imported, err, d.editorWith(r.editedFiles()))
	}))
	g.POST(checkPath, handle(d.checkEdits))
}

type editor struct {
	template      string // empty for a new one
	name, message string
	files         []wire.File
	names         []knownName
	unsaved       bool
}

func (d dashboard) editorPage(r request) (view templ.Component, err error) {
	if err := access.Require(r.who, access.ManageTemplates); err != nil {
		return nil, err
	}
	files := []wire.File{{Path: pastedFile, Content: blankTemplate}}
	if template := r.FormValue("template"); template != "" {
		if files, err = d.Catalog.Files(r.ctx, r.who, template, r.number("version")); err != nil {
			return nil, err
		}
	}
	return d.editorWith(files)(r)
}

func (d dashboard) editorWith(files []wire.File) page {
	return func(r request) (templ.Component, error) {
		names, err := d.knownNames(r, r.FormValue("template"))
		return editorView(editor{
			template: r.FormValue("template"), name: r.FormValue("name"), message: r.FormValue("message"),
			files: files, names: names, unsaved: r.Request().Method == http.MethodPost,
		}), err
	}
}

func (d dashboard) knownNames(r request, template string) ([]knownName, error) {
	names := slices.Clone(builtInNames)
	for _, scope := range slices.Compact([]string{template, ""}) {
		globals, err := d.Values.Globals(r.ctx, r.who, scope)
		if err != nil {
			return nil, err
		}
		for _, global := range globals {
			if name := "global." + global.Name; !slices.ContainsFunc(names, func(known knownName) bool { return known.name == name }) {
				names = append(names, knownName{name, headline(global.Value)})
			}
		}
	}
	secrets, err := d.Values.Secrets(r.ctx, r.who, values.Global)
	for _, secret := range secrets {
		names = append(names, knownName{"secret." + secret.Name, "A global secret"})
	}
	return names, err
}

func (r request) editedFiles() (files []wire.File) {
	paths, contents := r.form()["path"], r.form()["content"]
	for i := range min(len(paths), len(contents)) {
		files = append(files, wire.File{Path: paths[i], Content: asTyped(contents[i])})
	}
	return files
}

// checkEdits answers with the editor's panels. What keeps the check from running is one more finding.
func (d dashboard) checkEdits(r request) error {
	preview, err := d.Catalog.Check(r.ctx, r.who, wire.Trial{Files: r.editedFiles(), Template: r.FormValue("name")})
	if err != nil {
		cause := problem.From(err)
		if cause.Status == http.StatusForbidden {
			return cause
		}
		preview.Diagnostics = append(preview.Diagnostics, wire.Diagnostic{Severity: wire.Fault, Message: "The check could not run: " + cause.Detail})
	}
	return render(r, http.StatusOK, checkPanels(preview))
}
