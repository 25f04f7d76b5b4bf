package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

func adminOf(r release, url, token string) *installed {
	return &installed{user: &user{Client: &client.Client{URL: url, Token: strings.TrimSpace(token)}}, program: filepath.Join(r.dir, "yurt")}
}

func testOnNomad(t *testing.T, r release, cluster *nomadtest.Cluster) {
	nomad := func(args ...string) string {
		return runIn(t, r.dir, append(cluster.Env(), "NOMAD_TOKEN="+cluster.Token), needs.Program(t, "nomad"), args...)
	}
	policy := runIn(t, r.dir, nil, "./yurt", "admin", "nomad-policy", "--namespace", "spaces")
	nomad("acl", "policy", "apply", "-namespace", "default", "-job", "yurt", "yurt-job", filepath.Join(folderOf(t, "policy.hcl", policy), "policy.hcl"))
	nomad("volume", "create", "-detach", "deploy/yurt.volume.hcl")
	nomad("var", "put", "nomad/jobs/yurt", "YURT_LOG_LEVEL=debug")

	downloads := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(r.archive))))
	defer downloads.Close()
	address := needs.VacantAddress()
	url := "http://" + address.String()
	variables := fmt.Sprintf("archive = %q\nsha256 = %q\nurl = %q\nport = %d\ntrusted_proxies = \"127.0.0.1\"\n",
		downloads.URL+"/"+filepath.Base(r.archive), strings.Fields(contentOf(t, filepath.Dir(r.archive), "SHA256SUMS"))[0], url, address.Port)
	job := must(cluster.API().Jobs().ParseHCLOpts(&api.JobsParseRequest{JobHCL: contentOf(t, r.dir, "deploy", "yurt.nomad.hcl"), Variables: variables}))(t)
	// This node lends its exec tasks /usr, where others copy it into each.
	group := job.TaskGroups[0]
	group.Volumes["usr"] = &api.VolumeRequest{Name: "usr", Type: "host", Source: local.ToolsVolume, ReadOnly: true}
	group.Tasks[0].VolumeMounts = append(group.Tasks[0].VolumeMounts, &api.VolumeMount{Volume: new("usr"), Destination: new("/usr"), ReadOnly: new(true)})
	_, _, err := cluster.API().Jobs().Register(job, nil)
	check(t, err)
	nomadtest.AwaitAllocation(t, cluster.API(), "yurt", api.AllocClientStatusRunning)
	awaitReply(t, url+"/readyz", 200, `"nomad":"ok"`)

	me := adminOf(r, url, nomad("alloc", "exec", "-i=false", "-job", "yurt", "local/yurt/yurt", "admin", "token"))
	me.mainJob(t)
	// This space's agent is started by a WebSocket through the task's socket.
	container := strings.Replace(containerTemplate, `"none"`, fmt.Sprintf("%q\nnetwork_mode = \"host\"", nomadtest.EntrypointImage), 1)
	me.CLI(t, "template", "import", "container", folderOf(t, "main.hcl", container))
	me.CLI(t, "create", "contained", "--template", "container")
	wantText(t, me.CLI(t, "doctor", "--json"), "[]")
	me.CLI(t, "delete", "contained", "--yes")
	wantText(t, nomad("alloc", "logs", "-stderr", "-job", "yurt"), `"msg":"request"`)
	nomad("job", "stop", "-detach", "yurt")
	if state := nomadtest.AwaitAllocation(t, cluster.API(), "yurt", api.AllocClientStatusComplete).TaskStates["server"]; state.Failed || state.Restarts > 0 {
		t.Errorf("the server ended as %+v", state)
	}
}

// standInBases makes the Dockerfile's two base images from busybox, since tests ask no registry.
// The one to build in has no Go: its `make` puts the release that is already built in place.
func standInBases(t *testing.T, r release, docker func(dir string, args ...string) string) {
	root := folderOf(t, "etc/ssl/certs/ca-certificates.crt", "")
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(runIn(t, r.dir, nil, "ldd", "yurt"), -1) {
		runIn(t, root, nil, "cp", "--dereference", "--parents", library, ".")
	}
	runIn(t, root, nil, "chmod", "-R", "a+rX", ".")
	runIn(t, root, nil, "cp", r.archive, "release.tar.gz")
	bases := regexp.MustCompile(`(?m)^FROM (\S+)`).FindAllStringSubmatch(contentOf(t, needs.RepoRoot(), "Dockerfile"), -1)
	from := "FROM " + nomadtest.PlainImage + "\n"
	for i, recipe := range []string{
		from + "COPY . /\nRUN echo 'exit 0' >/bin/go && echo 'mkdir dist && cp /release.tar.gz dist' >/bin/make && chmod +x /bin/go /bin/make",
		from + "COPY . /\nRUN rm -r /release.tar.gz /etc/ssl",
	} {
		check(t, os.WriteFile(filepath.Join(root, "Dockerfile"), []byte(recipe), 0o644))
		docker(root, "build", "--network=none", "--tag", bases[i][1], ".")
	}
}

func testInContainer(t *testing.T, r release, cluster *nomadtest.Cluster, daemon *nomadtest.Docker) {
	env := append(cluster.Env(), "DOCKER_HOST="+daemon.Endpoint, "DOCKER_CONFIG="+t.TempDir(), "DOCKER_BUILDKIT=0")
	docker := func(dir string, args ...string) string {
		return runIn(t, dir, env, nomadtest.Tool(t, "root/usr/bin/docker"), args...)
	}
	standInBases(t, r, docker)
	docker(folderOf(t, "go.mod", "", "go.sum", "", "Dockerfile", contentOf(t, needs.RepoRoot(), "Dockerfile")), "build", "--network=none", "--tag=yurt", ".")

	address := needs.VacantAddress().String()
	args := []string{"run", "--detach", "--name=yurt", "--network=host", "--read-only", "--cap-drop=all",
		"--env=YURT_LISTEN=" + address, "--env=YURT_NAMESPACE=spaces", "--env=NOMAD_ADDR", "--env=NOMAD_TOKEN"}
	for variable, file := range map[string]string{"NOMAD_CACERT": cluster.TLS.CACert, "NOMAD_CLIENT_CERT": cluster.TLS.ClientCert, "NOMAD_CLIENT_KEY": cluster.TLS.ClientKey} {
		readable := filepath.Join(t.TempDir(), variable)
		check(t, os.WriteFile(readable, []byte(contentOf(t, file)), 0o644))
		args = append(args, "--volume="+readable+":/"+variable+":ro", "--env="+variable+"=/"+variable)
	}
	docker("/", append(args, "yurt")...)
	awaitReply(t, "http://"+address+"/readyz", 200, `"nomad":"ok"`)
	adminOf(r, "http://"+address, docker("/", "exec", "yurt", "yurt", "admin", "token")).mainJob(t)
	docker("/", "stop", "yurt")
	if code := docker("/", "wait", "yurt"); code != "0\n" {
		t.Errorf("the server exited with %s", code)
	}
}
