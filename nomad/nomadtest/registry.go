package nomadtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"testing"
)

// The only credentials that a Registry accepts.
const (
	RegistryUser     = "puller"
	RegistryPassword = `pass "word" $1`
)

// Registry is a private image registry on loopback, where Docker needs no TLS.
type Registry struct {
	Host string
	// Flow lets downloads begin. Until it is called, a pull hangs.
	Flow func()

	files map[string][]byte // by path
}

// StartRegistry serves HOST/NAME:1 for each name until the test ends. An image holds one text file, and no program.
func StartRegistry(t testing.TB, names ...string) *Registry {
	t.Helper()
	flowing := make(chan struct{})
	r := &Registry{Flow: sync.OnceFunc(func() { close(flowing) }), files: map[string][]byte{"/v2/": []byte("{}")}}
	for _, name := range names {
		r.add(t, name)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user != RegistryUser || password != RegistryPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(w, `{"errors":[{"code":"UNAUTHORIZED","message":"wrong password"}]}`, http.StatusUnauthorized)
			return
		}
		content, found := r.files[request.URL.Path]
		if !found {
			http.Error(w, `{"errors":[{"code":"MANIFEST_UNKNOWN","message":"manifest unknown"}]}`, http.StatusNotFound)
			return
		}
		<-flowing
		w.Header().Set("Content-Type", manifestType) // Docker looks at no other file's type
		w.Header().Set("Docker-Content-Digest", digest(content))
		_, _ = w.Write(content)
	}))
	t.Cleanup(func() {
		r.Flow()
		server.Close()
	})
	r.Host = server.Listener.Addr().String()
	return r
}

const manifestType = "application/vnd.docker.distribution.manifest.v2+json"

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func (r *Registry) add(t testing.TB, name string) {
	var layer, packed bytes.Buffer
	archive, packer := tar.NewWriter(&layer), gzip.NewWriter(&packed)
	check(t, errors.Join(archive.WriteHeader(&tar.Header{Name: name + ".txt", Mode: 0o644}), archive.Close()))
	_, err := packer.Write(layer.Bytes())
	check(t, errors.Join(err, packer.Close()))

	blob := func(mediaType string, content []byte) string {
		r.files["/v2/"+name+"/blobs/"+digest(content)] = content
		return fmt.Sprintf(`{"mediaType": "application/vnd.docker.%s", "size": %d, "digest": %q}`, mediaType, len(content), digest(content))
	}
	config := fmt.Appendf(nil, `{"architecture": %q, "os": "linux", "config": {"User": "1000", "Cmd": ["/absent"]}, "rootfs": {"type": "layers", "diff_ids": [%q]}}`,
		runtime.GOARCH, digest(layer.Bytes()))
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`,
		manifestType, blob("container.image.v1+json", config), blob("image.rootfs.diff.tar.gzip", packed.Bytes()))
	r.files["/v2/"+name+"/manifests/1"], r.files["/v2/"+name+"/manifests/"+digest(manifest)] = manifest, manifest
}

// HasImage reports whether the daemon has an image.
func (d *Docker) HasImage(image string) bool {
	return d.call(http.MethodGet, "/images/"+image+"/json", nil) == nil
}
