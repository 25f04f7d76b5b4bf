package nomadtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/internal/await"
)

func TestMain(m *testing.M) { Main(m) }

func TestClusterIsRestricted(t *testing.T) {
	cluster := StartCluster(t, `namespace "spaces" { policy = "read" }`, Options{})
	for _, variable := range cluster.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	list := func(config *api.Config, namespace string) error {
		client, err := api.NewClient(config)
		check(t, err)
		_, _, err = client.Jobs().List(&api.QueryOptions{Namespace: namespace})
		return err
	}
	noCertificate := api.DefaultConfig()
	noCertificate.TLSConfig = &api.TLSConfig{CACert: cluster.TLS.CACert}
	if list(noCertificate, SpacesNamespace) == nil || list(api.DefaultConfig(), ForbiddenNamespace) == nil {
		t.Error("got in without a certificate, or into the forbidden namespace")
	}
	check(t, cluster.StopServer(t.Context()))
	if list(api.DefaultConfig(), SpacesNamespace) == nil {
		t.Error("a stopped server answered")
	}
	check(t, cluster.Start(t.Context()))
	check(t, list(api.DefaultConfig(), SpacesNamespace))
}

func TestServerOnlyIsSharedAndHasNoNode(t *testing.T) {
	t.Parallel()
	n := Shared(t, Options{ServerOnly: true})
	nodes, _, err := n.API().Nodes().List(nil)
	if err != nil || len(nodes) > 0 || Shared(t, Options{ServerOnly: true}) != n {
		t.Errorf("got %d nodes and %v, or a second Nomad", len(nodes), err)
	}
}

func TestEntrypointImage(t *testing.T) {
	t.Parallel()
	n := Start(t, Options{Docker: StartDocker(t).Endpoint})
	task := api.NewTask("dev", "docker").SetConfig("image", EntrypointImage).SetConfig("network_mode", "host")
	_, _, err := n.API().Jobs().Register(api.NewServiceJob("own", "own", "global", 50).AddTaskGroup(api.NewTaskGroup("dev", 1).AddTask(task)), nil)
	check(t, err)
	alloc := AwaitAllocation(t, n.API(), "own", "running")
	if got, _ := Run(t, n.API(), alloc, "dev", "until [ -e /tmp/entrypoint-ran ]; do sleep 0.1; done; id -u"); got != "1000" {
		t.Errorf("got %q, want user 1000", got)
	}
}

const diskJob = `job "disk" {
  group "dev" {
    volume "disk" {
      type            = "csi"
      source          = "disk"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    volume "usr" {
      type      = "host"
      source    = "usr"
      read_only = true
    }
    task "dev" {
      driver       = "exec"
      kill_timeout = "1ms"
      config {
        command = "/usr/bin/sleep"
        args    = ["infinity"]
      }
      volume_mount {
        volume      = "usr"
        destination = "/usr"
      }
    }
  }
}`

func TestCloudJournal(t *testing.T) {
	t.Parallel()
	const detachTakes = 500 * time.Millisecond
	n := Start(t, Options{})
	cloud, volumes := n.StartCloud(t, detachTakes), n.API().CSIVolumes()
	disk := HomeVolume("disk", CloudPluginID)
	if _, _, err := volumes.Create(disk, nil); err == nil || !strings.Contains(err.Error(), CloudSecretName) {
		t.Fatalf("creating without the secret: got %v", err)
	}
	disk.Secrets = api.CSISecrets{CloudSecretName: CloudSecretValue}
	_, _, err := volumes.Create(disk, nil)
	check(t, err)
	Submit(t, n.API(), diskJob, "")
	AwaitAllocation(t, n.API(), "disk", "running")
	_, _, err = n.API().Jobs().Deregister("disk", false, nil)
	check(t, err)
	await.Until(t, "the claim is gone", func() error {
		volume, _, err := volumes.Info("disk", nil)
		if err == nil && len(volume.WriteAllocs) > 0 {
			return fmt.Errorf("it has %d writers", len(volume.WriteAllocs))
		}
		return err
	})
	check(t, volumes.DeleteOpts(&api.CSIVolumeDeleteRequest{ExternalVolumeID: "disk"}, nil))

	var got []string
	slow := false
	for _, call := range cloud.Journal(t) {
		if call.Error == "" && !slices.Contains(got, call.Method) && call.Method != "ValidateVolumeCapabilities" {
			got = append(got, call.Method)
		}
		slow = slow || call.Method == "ControllerUnpublishVolume" && call.End.Sub(call.Start) >= detachTakes
	}
	want := strings.Fields(`CreateVolume ControllerPublishVolume NodeStageVolume NodePublishVolume
		NodeUnpublishVolume NodeUnstageVolume ControllerUnpublishVolume DeleteVolume`)
	if !slices.Equal(got, want) || !slow {
		t.Errorf("got %v with a slow detach %t, want %v with one", got, slow, want)
	}
}
