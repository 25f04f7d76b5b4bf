package e2e

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// release is what `make dist` wrote, and the folder that it unpacks to.
type release struct{ archive, dir string }

func makeDist(t *testing.T) release {
	dist, unpacked := t.TempDir(), t.TempDir()
	runIn(t, needs.RepoRoot(), []string{"VERSION=v9.9.9"}, needs.Program(t, "make"), "dist", "DIST="+dist)
	name := "yurt_v9.9.9_linux_" + runtime.GOARCH
	r := release{filepath.Join(dist, name+".tar.gz"), filepath.Join(unpacked, name)}
	runIn(t, unpacked, nil, "tar", "-xzf", r.archive)
	for _, dir := range []string{dist, r.dir} {
		runIn(t, dir, nil, "sha256sum", "--check", "--strict", "SHA256SUMS")
	}
	return r
}

func TestRelease(t *testing.T) {
	pgtest.Once(t)
	t.Parallel()
	docker := nomadtest.StartDocker(t)
	r, cluster := makeDist(t), clusterForSpaces(t, nomadtest.Options{Docker: docker.Endpoint})
	program := filepath.Join(r.dir, "yurt")

	t.Run("the agents are static", func(t *testing.T) {
		for architecture, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
			agent := must(elf.Open(filepath.Join(r.dir, "yurt-agent-linux-"+architecture)))(t)
			if agent.Machine != machine || slices.ContainsFunc(agent.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
				t.Errorf("the agent for %s is for %s, or needs a loader", architecture, agent.Machine)
			}
			agent.Close()
		}
	})
	t.Run("unpacked", func(t *testing.T) {
		me := startInstalled(t, program, serverOptions{Env: cluster.Env(), Flags: []string{"--namespace", nomadtest.SpacesNamespace}})
		wantText(t, me.CLI(t, "version"), "yurt v9.9.9 ")
		me.mainJob(t)
		testPlacedAgainAfterUpgrade(t, me, r, cluster.API())
	})
	t.Run("the systemd unit", func(t *testing.T) {
		unit := strings.Replace(contentOf(t, r.dir, "deploy", "yurt.service"), "/usr/local/bin/yurt", program, 1)
		runIn(t, folderOf(t, "yurt.service", unit), nil, needs.Program(t, "systemd-analyze"), "verify", "--recursive-errors=no", "./yurt.service")
	})
	t.Run("as a job of Nomad", func(t *testing.T) { testOnNomad(t, r, cluster) })
	t.Run("in a container", func(t *testing.T) { testInContainer(t, r, cluster, docker) })
}

// The tests' own build has other agents than the release, and so stands for the next one.
func testPlacedAgainAfterUpgrade(t *testing.T, me *installed, r release, nomad *api.Client) {
	s, space := me.server, me.NewSpace(t, "plain")
	s.Signal(t, syscall.SIGTERM)
	check(t, os.RemoveAll(filepath.Join(s.DataDir, "agents")))
	s.Start(t)

	options := &api.QueryOptions{Namespace: space.Job.Namespace}
	allocs, _, err := nomad.Jobs().Allocations(space.Job.ID, false, options)
	check(t, err)
	must(nomad.Allocations().Stop(&api.Allocation{ID: allocs[0].ID}, options))(t)
	await.Until(t, "another allocation answers", func() error {
		result, err := me.Exec(t.Context(), space.ID, wire.Exec{Command: []string{"printenv", "NOMAD_ALLOC_ID"}})
		if err == nil && (result.ExitCode != 0 || strings.Contains(result.Stdout, allocs[0].ID)) {
			return fmt.Errorf("the first still does: %+v", result)
		}
		return err
	})
	me.Sh(t, space.ID, `cmp "$NOMAD_TASK_DIR/.yurt/yurt-agent" `+filepath.Join(r.dir, "yurt-agent-linux-"+runtime.GOARCH))
	if copies := must(os.ReadDir(filepath.Join(s.DataDir, "agents")))(t); len(copies) != 2 {
		t.Errorf("the server has the archives %v, want its own and the release's", copies)
	}
}

const module = "github.com/yurt-spaces/yurt"

// releaseInGit commits the working tree to a new repository, and tags it with a version that follows from its content.
func releaseInGit(t *testing.T) (repository, version string) {
	repository = t.TempDir()
	runIn(t, repository, nil, needs.Program(t, "git"), "init", "--quiet", "--bare")
	git := func(args ...string) string {
		return runIn(t, needs.RepoRoot(), []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=.", "GIT_CONFIG_GLOBAL=/dev/null"},
			"git", append([]string{"-c", "user.name=Yurt", "-c", "user.email=yurt@example.com"}, args...)...)
	}
	git("add", "--all")
	git("commit", "--quiet", "--message=Release")
	version = "v0.0.0-test" + git("write-tree")[:12]
	git("tag", version)
	return repository, version
}

func TestGoInstall(t *testing.T) {
	pgtest.Once(t)
	t.Parallel()
	dir := t.TempDir()
	repository, version := releaseInGit(t)
	// With a module cache of its own, Go would compile SQLite again.
	cache := strings.TrimSpace(runIn(t, dir, nil, "go", "env", "GOMODCACHE"))
	t.Cleanup(func() {
		downloads := must(filepath.Glob(filepath.Join(cache, "cache/download", module, "@v", version+".*")))(t)
		for _, left := range append(downloads, filepath.Join(cache, module+"@"+version)) {
			check(t, os.RemoveAll(left))
		}
	})
	runIn(t, dir, []string{
		"GOBIN=" + dir, "GOFLAGS=-trimpath -modcacherw", "GOPRIVATE=" + module, "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", "-ldflags=-s -w", module+"/cmd/yurt@"+version, module+"/cmd/yurt-agent@"+version)

	options := localMode("raw_exec")
	options.Env = []string{"PATH=" + filepath.Dir(needs.Program(t, "nomad")) + ":" + os.Getenv("PATH")}
	me := startInstalled(t, filepath.Join(dir, "yurt"), options)
	wantText(t, me.CLI(t, "version"), "yurt "+version)
	wantText(t, me.server.Output(), "this agent needs the C library", "CGO_ENABLED=0 go install")
	me.mainJob(t)
}
