package nomadtest

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/local"
)

// The images in a test's Docker, both holding only busybox. The plain one also goes
// by the name local.Image, so that the starter template needs no registry.
const (
	// PlainImage runs as root and has no entrypoint.
	PlainImage = "yurt-test/plain:1"
	// EntrypointImage runs as user 1000, "dev". Its entrypoint writes /tmp/entrypoint-ran, then idles.
	EntrypointImage = "yurt-test/entrypoint:1"
)

// Docker is a private Docker daemon.
type Docker struct {
	Endpoint string // for Options.Docker or DOCKER_HOST
	client   http.Client
}

// StartDocker runs a daemon until the test ends; call it before starting the Nomad
// that uses it. It has no bridge, so as to leave the machine's network alone, unless
// further flags for dockerd say otherwise.
func StartDocker(t testing.TB, flags ...string) *Docker {
	t.Helper()
	needs.Root(t)
	dockerd := Tool(t, "dockerd")
	dir, err := os.MkdirTemp("", "docker") // short enough for its sockets
	check(t, err)
	t.Cleanup(func() {
		// Containers on the host's network leave the first, and dockerd the second where mounts are private.
		_ = exec.Command("umount", dir+"/run/netns/default", dir+"/data").Run()
		check(t, os.RemoveAll(dir))
	})

	settings := "{}"
	if version, _ := exec.Command(dockerd, "--version").Output(); bytes.Contains(version, []byte("version 20.")) {
		settings = fmt.Sprintf(`{"deprecated-key-path": %q}`, dir+"/key.json") // or it writes to /etc
	}
	check(t, os.WriteFile(dir+"/daemon.json", []byte(settings), 0o600))
	check(t, os.WriteFile(dir+"/containerd.toml", []byte(`version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]`), 0o600))

	runDaemon(t, dir, Tool(t, "containerd"), "--config", dir+"/containerd.toml", "--address", dir+"/containerd.sock",
		"--root", dir+"/containerd", "--state", dir+"/containerd-state")
	await.Until(t, "containerd listens", func() error { _, err := os.Stat(dir + "/containerd.sock"); return err })
	d := &Docker{Endpoint: "unix://" + dir + "/docker.sock"}
	runDaemon(t, dir, dockerd, append([]string{
		"--config-file", dir + "/daemon.json", "--host", d.Endpoint, "--containerd", dir + "/containerd.sock",
		"--data-root", dir + "/data", "--exec-root", dir + "/run", "--pidfile", dir + "/docker.pid",
		"--iptables=false", "--ip-forward=false", "--bridge=none",
	}, flags...)...)
	d.client.Transport = &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", dir+"/docker.sock")
	}}
	await.Until(t, "Docker answers", func() error { return d.call(http.MethodGet, "/_ping", nil) })
	d.importImages(t)
	return d
}

func runDaemon(t testing.TB, dir, program string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(dir, filepath.Base(program)+".log"))
	check(t, err)
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + filepath.Dir(program) + ":/usr/sbin:/usr/bin:/sbin:/bin"}, log, log
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have exited by itself
		if err := cmd.Wait(); err != nil {
			text, _ := os.ReadFile(log.Name())
			t.Errorf("%s: %v\n%s", program, err, text)
		}
	})
}

func (d *Docker) call(method, path string, body []byte) error {
	req, err := http.NewRequest(method, "http://docker"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := d.client.Do(req)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if reply.StatusCode >= http.StatusBadRequest || bytes.Contains(text, []byte(`"error"`)) {
		return fmt.Errorf("%s %s: %s", method, path, text)
	}
	return err
}

func (d *Docker) importImages(t testing.TB) {
	t.Helper()
	files := busyboxTar(t)
	for image, changes := range map[string][]string{
		PlainImage:      {`CMD ["/bin/sh"]`},
		EntrypointImage: {`ENTRYPOINT ["/entrypoint"]`, "USER dev"},
	} {
		query := url.Values{"fromSrc": {"-"}, "repo": {image}, "changes": changes}
		check(t, d.call(http.MethodPost, "/images/create?"+query.Encode(), files))
	}
	repo, tag, _ := strings.Cut(local.Image, ":")
	check(t, d.call(http.MethodPost, "/images/"+PlainImage+"/tag?"+url.Values{"repo": {repo}, "tag": {tag}}.Encode(), nil))
}

func busyboxTar(t testing.TB) []byte {
	t.Helper()
	busybox := Tool(t, "busybox")
	program, err := os.ReadFile(busybox)
	check(t, err)
	applets, err := exec.Command(busybox, "--list").Output()
	check(t, err)

	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	add := func(header tar.Header, content string) {
		header.Size = int64(len(content))
		check(t, w.WriteHeader(&header))
		_, err := io.WriteString(w, content)
		check(t, err)
	}
	for _, dir := range []string{"bin/", "etc/", "home/", "root/"} {
		add(tar.Header{Name: dir, Mode: 0o755}, "")
	}
	add(tar.Header{Name: "tmp/", Mode: 0o1777}, "")
	add(tar.Header{Name: "home/dev/", Mode: 0o755, Uid: 1000, Gid: 1000}, "")
	add(tar.Header{Name: "etc/passwd", Mode: 0o644}, "root:x:0:0::/root:/bin/sh\ndev:x:1000:1000::/home/dev:/bin/sh\n")
	add(tar.Header{Name: "etc/group", Mode: 0o644}, "root:x:0:\ndev:x:1000:\n")
	add(tar.Header{Name: "entrypoint", Mode: 0o755}, "#!/bin/sh\ntouch /tmp/entrypoint-ran\ntrap exit TERM INT\nsleep 2147483647 &\nwait\n")
	add(tar.Header{Name: "bin/busybox", Mode: 0o755}, string(program))
	for _, applet := range strings.Fields(string(applets)) {
		if applet != "busybox" {
			add(tar.Header{Name: "bin/" + applet, Typeflag: tar.TypeSymlink, Linkname: "busybox"}, "")
		}
	}
	check(t, w.Close())
	return archive.Bytes()
}
