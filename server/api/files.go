package api

import (
	"context"
	"io"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/stream"
)

const anyBytes = "application/octet-stream"

// FileRef is a path in a space.
type FileRef struct {
	SpaceRef
	Path string `query:"path" maxLength:"4096" anyText:"true" doc:"Absolute, or from the space's home."`
}

func (s server) fileRoutes() {
	value(s, "GET /spaces/{space}/files", "List a folder", func(ctx context.Context, who model.Actor, in *FileRef) (wire.Folder, error) {
		return s.Files.List(ctx, who, in.Space, in.Path)
	})
	route(s, "GET /spaces/{space}/files/content", "Download a file or a folder", s.download, s.lasting,
		streams(anyBytes, "The file, or a zip archive of the folder's files and folders."))
	route(s, "PUT /spaces/{space}/files/content", "Upload a file", func(ctx context.Context, who model.Actor, in *upload) (*struct{}, error) {
		return nil, s.Files.Upload(ctx, who, in.Space, in.Path, in.Replace, in.content)
	}, s.lasting)
	// Declared afterwards, or huma would read the whole body into memory.
	s.OpenAPI().Paths["/spaces/{space}/files/content"].Put.RequestBody = &huma.RequestBody{
		Content:     map[string]*huma.MediaType{anyBytes: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
		Description: "The file, of any size that the space's disk has room for.",
	}
}

type upload struct {
	FileRef
	Replace bool `query:"replace" doc:"Replace a file that exists."`
	content io.Reader
}

// Resolve takes the body as a stream.
func (u *upload) Resolve(ctx huma.Context) []error {
	u.content = ctx.BodyReader()
	return nil
}

func (s server) download(ctx context.Context, who model.Actor, in *FileRef) (*huma.StreamResponse, error) {
	download, err := s.Files.Download(ctx, who, in.Space, in.Path)
	return wholeOrBroken(func(to http.ResponseWriter) io.Writer {
		// No browser may show or run a space's file on the dashboard's origin.
		to.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": download.Name}))
		to.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
		to.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		return stream.Start(to, anyBytes)
	}, download.Send), err
}
