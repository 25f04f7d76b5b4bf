package stream

import (
	"io"
	"mime"
	"net/http"
)

// Download sends a file as it is written. If that fails, the connection breaks,
// so that no client takes a part for the whole.
func Download(to http.ResponseWriter, name, mediaType string, write func(io.Writer) error) {
	to.Header().Set("Content-Type", mediaType)
	to.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	if write(to) != nil {
		panic(http.ErrAbortHandler)
	}
}
