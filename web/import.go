package web

import (
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/internal/saved"
)

const pastedFile = "template.hcl"

func (d dashboard) importRoutes(g *echo.Group) {
	g.GET(importPath, show(importPage))
	g.POST(importPath, handle(d.importTemplate))
}

func importPage(r request) (templ.Component, error) {
	return importView(r.QueryParam("name")), access.Require(r.who, access.ManageTemplates)
}

func (d dashboard) importTemplate(r request) error {
	files, err := uploadedFiles(r)
	if err != nil {
		return r.refuse(err, importPage)
	}
	uploaded := len(files) > 0
	if pasted := r.text("pasted"); strings.TrimSpace(pasted) != "" {
		files = append(files, wire.File{Path: pastedFile, Content: pasted})
	}
	if len(files) == 0 {
		return r.refuse(wire.FieldErrors{"pasted": "Choose files above, or paste a job here."}, importPage)
	}
	// A browser cannot be handed its upload back, so refused files open in the editor.
	from := page(importPage)
	if texts := textFiles(files); uploaded && len(texts) > 0 {
		from = d.editorWith(texts)
	}
	imported, err := d.Catalog.Import(r.ctx, r.who, r.FormValue("name"), r.importOf(files))
	return r.finishImport(imported, err, from)
}

// textFiles returns the files that an editor can hold.
func textFiles(files []wire.File) (texts []wire.File) {
	for _, file := range files {
		if content, err := saved.Text(append([]byte(file.Content), file.Base64...)); err == nil && !strings.ContainsRune(content, 0) {
			texts = append(texts, wire.File{Path: file.Path, Content: content})
		}
	}
	return texts
}

func (r request) importOf(files []wire.File) wire.Import {
	return wire.Import{Files: files, Message: r.FormValue("message"), Draft: r.FormValue("draft") != ""}
}

func (r request) finishImport(imported wire.Imported, err error, from page) error {
	template := imported.Template
	next, message := templateURL(template.Name), fmt.Sprintf("Version %d is published.", template.Version)
	switch {
	case imported.Unchanged:
		message = fmt.Sprintf("These files are already version %d.", template.Version)
	case template.Version != template.Published:
		next, message = next+"/history", fmt.Sprintf("Version %d is saved as a draft.", template.Version)
	}
	if len(imported.Warnings) > 0 {
		next = link(templateURL(template.Name)+"/preview", "version", strconv.Itoa(template.Version))
		message += " It has " + count(len(imported.Warnings), "warning") + "."
	}
	return r.finish(err, from, next, message)
}

// uploadedFiles reads the chosen files. Those of one folder get paths within it.
func uploadedFiles(r request) ([]wire.File, error) {
	form, err := r.MultipartForm()
	if err != nil {
		return nil, wire.FieldErrors{"files": "could not be read (" + err.Error() + "); choose fewer or smaller ones"}
	}
	var files []wire.File
	for _, header := range form.File["files"] {
		file, err := uploadedFile(header)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, nil
	}
	folder, _, _ := strings.Cut(files[0].Path, "/")
	if !slices.ContainsFunc(files, func(file wire.File) bool { return !strings.HasPrefix(file.Path, folder+"/") }) {
		for i := range files {
			files[i].Path = strings.TrimPrefix(files[i].Path, folder+"/")
		}
	}
	return files, nil
}

func uploadedFile(header *multipart.FileHeader) (wire.File, error) {
	// The header's own Filename has lost its folders.
	_, disposition, err := mime.ParseMediaType(header.Header.Get("Content-Disposition"))
	if err != nil {
		return wire.File{}, err
	}
	file, err := header.Open()
	if err != nil {
		return wire.File{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return wire.File{Path: disposition["filename"], Base64: content}, err
}
