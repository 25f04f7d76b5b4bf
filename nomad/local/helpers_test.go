//go:build unix

package local_test

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

//go:embed testdata
var jobs embed.FS

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one that says %q", err, text)
	}
}

// options puts the node in a folder with an awkward name, too long for any socket.
func options(t testing.TB, driver string) local.Options {
	t.Helper()
	if driver == local.Exec {
		needs.Root(t)
	}
	agent := filepath.Join(t.TempDir(), "yurt-agent")
	check(t, os.WriteFile(agent, []byte("#!/bin/sh\necho agent\n"), 0o700))
	return local.Options{
		Dir:   filepath.Join(t.TempDir(), `Zoë's "data" folder`, strings.Repeat("long", 25)),
		Nomad: needs.Program(t, "nomad"), Agent: agent, Plugin: nomadtest.PluginCommand(t),
		Driver: driver, Docker: nomadtest.NoDocker,
	}
}

func prepare(t testing.TB, opts local.Options) *local.Node {
	t.Helper()
	node, err := local.Prepare(opts)
	check(t, err)
	t.Cleanup(func() { check(t, node.Stop(context.Background())) })
	return node
}

func start(t testing.TB, opts local.Options) *local.Node {
	t.Helper()
	node := prepare(t, opts)
	check(t, node.Start(t.Context()))
	if node.Form.Driver == local.Exec {
		nomadtest.AwaitPlugin(t, node.API(), local.PluginID)
	}
	return node
}

// makeHome returns what the form's job calls the home: a volume's name, or its path.
func makeHome(t testing.TB, node *local.Node) string {
	const name = "home"
	t.Helper()
	if node.Form.Driver == local.Exec {
		volume := nomadtest.HomeVolume(name, local.PluginID)
		volume.Parameters = map[string]string{"uid": node.Form.UID}
		_, _, err := node.API().CSIVolumes().Create(volume, nil)
		check(t, err)
		return name
	}
	reply, _, err := node.API().HostVolumes().Create(&api.HostVolumeCreateRequest{Volume: &api.HostVolume{
		Name: name, PluginID: "mkdir",
		RequestedCapabilities: []*api.HostVolumeCapability{{AccessMode: "single-node-single-writer", AttachmentMode: "file-system"}},
	}}, nil)
	check(t, err)
	if node.Form.Driver == local.RawExec {
		return reply.Volume.HostPath
	}
	return name
}

type space struct {
	client *api.Client
	alloc  *api.Allocation
}

func runSpace(t testing.TB, node *local.Node, name, home string, variables ...string) space {
	t.Helper()
	hcl, err := jobs.ReadFile("testdata/" + node.Form.Driver + ".nomad.hcl")
	check(t, err)
	variables = append(variables, fmt.Sprintf("name = %q\nhome = %q", name, home))
	nomadtest.Submit(t, node.API(), string(hcl), strings.Join(variables, "\n"))
	await.Until(t, name+" is placed", func() error {
		job, _, err := node.API().Jobs().Info(name, nil)
		if err == nil && *job.Status != "running" {
			return fmt.Errorf("it is %s", *job.Status)
		}
		return err
	})
	return space{node.API(), nomadtest.AwaitAllocation(t, node.API(), name, "running")}
}

func (s space) want(t testing.TB, script, want string) {
	t.Helper()
	// Under exec, Nomad sets HOME from the host's passwd file rather than the task's.
	const goHome = `cd 2>/dev/null || cd ~nobody; `
	if got, code := nomadtest.Run(t, s.client, s.alloc, "dev", goHome+script); code != "0" || got != want {
		t.Errorf("%s: got %q and exit code %s; want %q", script, got, code, want)
	}
}

func pidOf(t testing.TB, opts local.Options, role string) (pid int) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(opts.Dir, role+".pid"))
	check(t, err)
	_, _ = fmt.Sscan(string(text), &pid) // 0 while the file is being written
	return pid
}
