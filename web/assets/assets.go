// Package assets serves the dashboard's scripts, styles and icon from inside the
// program. An asset's URL holds a hash of its content, so browsers keep it for good.
//
// `npm run build` writes dist from ../browser. The files in styles are served
// as one sheet, app.css, in the order of their names.
package assets

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"
)

// Route is the pattern that Serve answers.
const Route = prefix + ":hash/:name"

const prefix = "/assets/"

//go:embed dist styles icon.svg
var embedded embed.FS

type asset struct {
	content []byte
	hash    string
	gzipped func() []byte
}

var byName = sync.OnceValue(func() map[string]asset {
	contents := map[string][]byte{}
	// Reading what is embedded cannot fail.
	_ = fs.WalkDir(embedded, ".", func(file string, entry fs.DirEntry, _ error) error {
		name := entry.Name()
		if path.Dir(file) == "styles" {
			name = "app.css"
		}
		if content, err := embedded.ReadFile(file); err == nil {
			contents[name] = append(contents[name], content...)
		}
		return nil
	})
	assets := map[string]asset{}
	for name, content := range contents {
		sum := sha256.Sum256(content)
		assets[name] = asset{content, hex.EncodeToString(sum[:6]), sync.OnceValue(func() []byte { return compress(content) })}
	}
	return assets
})

func compress(content []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(content) // a bytes.Buffer takes everything
	_ = writer.Close()
	return out.Bytes()
}

// URL is the address of an asset such as app.js.
func URL(name string) string { return prefix + byName()[name].hash + "/" + name }

// Serve answers a request for an asset.
func Serve(c echo.Context) error {
	name := c.Param("name")
	asset, found := byName()[name]
	if !found {
		return echo.ErrNotFound
	}
	header, content := c.Response().Header(), asset.content
	// While servers of two versions share an address, one may be asked for the other's hash.
	if c.Param("hash") == asset.hash {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	header.Set("Vary", "Accept-Encoding")
	if strings.Contains(c.Request().Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		content = asset.gzipped()
	}
	return c.Blob(http.StatusOK, mime.TypeByExtension(path.Ext(name)), content)
}
