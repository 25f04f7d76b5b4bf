package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// startOnCluster runs a server on an existing cluster, with no more rights than the policy that it prints.
func startOnCluster(t testing.TB, options nomadtest.Options) (*yurtServer, *nomadtest.Cluster) {
	t.Helper()
	namespaces := []string{"--namespace", nomadtest.SpacesNamespace, "--allowed-namespaces", nomadtest.TeamNamespace}
	policy := must(exec.Command(yurtProgram(t), append([]string{"admin", "nomad-policy"}, namespaces...)...).Output())(t)
	cluster := nomadtest.StartCluster(t, string(policy), options)
	s := startServer(t, serverOptions{Flags: namespaces, Env: append(cluster.Env(), "NOMAD_NAMESPACE="+nomadtest.ForbiddenNamespace)})
	s.Nomad = cluster.API()
	return s, cluster
}

// cloudTemplate has a home on the cloud plugin, and a container with the given config.
func cloudTemplate(inJob, config, inTask string) string {
	return fmt.Sprintf(`
volume "home" {
  type         = "csi"
  plugin_id    = "cloud"
  capacity_min = "1GiB"
  secrets { api_key = secret.cloud_key }
}
job "any-name" {
  %s
  group "dev" {
    count = 3
    volume "home" {
      type            = "csi"
      source          = "home"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    task "dev" {
      driver = "docker"
      config {
        network_mode = "host"
        %s
      }
      env { HOME = "/home/dev" }
      volume_mount {
        volume      = "home"
        destination = "/home/dev"
      }
      resources {
        cpu    = 10
        memory = 64
      }
      %s
    }
  }
}`, inJob, config, inTask)
}

func newCloudTemplate(t *testing.T, me *user, hcl string) string {
	t.Helper()
	name := me.NewTemplate(t, hcl)
	must(me.Grant(t.Context(), name, "cloud_key", wire.ForVolumes))(t)
	return name
}

var plainContainer = fmt.Sprintf("image = %q\nentrypoint = [\"sleep\", \"999999\"]", nomadtest.PlainImage)

func TestExistingCluster(t *testing.T) {
	t.Parallel()
	s, cluster := startOnCluster(t, nomadtest.Options{Docker: nomadtest.StartDocker(t).Endpoint})
	me := s.Admin
	check(t, me.SetSecret(t.Context(), true, "cloud_key", nomadtest.CloudSecretValue))
	wantText(t, s.Output(), "/signin/link?token=")

	template := newCloudTemplate(t, me, cloudTemplate("", plainContainer, ""))
	early := me.BeginSpace(t, template)
	me.Await(t, early.ID, wire.Starting, `storage plugin "cloud"`)
	cloud := cluster.StartCloud(t, time.Second)
	me.Await(t, early.ID, wire.Running, "")

	t.Run("story with a cloud's plugin", func(t *testing.T) {
		if space := mainStory(t, s, template, "docker", "csi"); space.Job.Namespace != nomadtest.SpacesNamespace {
			t.Errorf("it ran in namespace %s", space.Job.Namespace)
		}
	})
	t.Run("story beside an image's own entrypoint, in a second namespace", func(t *testing.T) {
		template := newCloudTemplate(t, me, cloudTemplate(`namespace = "team"`, fmt.Sprintf("image = %q", nomadtest.EntrypointImage), ""))
		if space := mainStory(t, s, template, "docker", "csi"); space.Job.Namespace != nomadtest.TeamNamespace {
			t.Errorf("it ran in namespace %s", space.Job.Namespace)
		}
	})
	t.Run("a restart by Nomad gets a new agent and a line in the timeline", func(t *testing.T) { testRestartByNomad(t, s) })
	t.Run("no delete reaches the plugin before the detach", func(t *testing.T) { testSlowDelete(t, s, cloud) })
	t.Run("another namespace is refused", func(t *testing.T) {
		template := me.NewTemplate(t, strings.Replace(rawTemplate("", ""), "group", "namespace = \"other\"\ngroup", 1))
		_, err := me.Create(t.Context(), wire.NewSpace{Name: "stray", Template: template}, client.NoWait)
		wantRefusal(t, err, 422, `main.hcl:3:1: namespace "other" is not one that Yurt may use (spaces, team)`)
	})
	t.Run("a missing image is named", func(t *testing.T) {
		// Port 1 of loopback refuses at once, so no registry is asked.
		space := me.BeginSpace(t, newCloudTemplate(t, me, cloudTemplate("", `image = "127.0.0.1:1/absent:1"`, "")))
		wantText(t, me.Await(t, space.ID, wire.Failed, "").Reason, "could not start", "127.0.0.1:1/absent:1")
	})
	t.Run("a wrong storage secret is named", func(t *testing.T) {
		check(t, me.SetSecret(t.Context(), false, "cloud_key", "mine-and-wrong"))
		defer func() { check(t, me.DeleteSecret(t.Context(), false, "cloud_key")) }()
		wantText(t, me.Await(t, me.BeginSpace(t, template).ID, wire.Failed, "").Reason, `creating volume "home"`, "api_key")
	})
	t.Run("an outage of Nomad", func(t *testing.T) { testOutage(t, s, cluster, early) })
}

func testRestartByNomad(t *testing.T, s *yurtServer) {
	me := s.Admin
	restart := "restart {\nattempts = 3\ndelay = \"1s\"\n}"
	space := me.NewSpace(t, newCloudTemplate(t, me, cloudTemplate("", fmt.Sprintf("image = %q", nomadtest.EntrypointImage), restart)))
	me.Sh(t, space.ID, "test -e /tmp/entrypoint-ran && test $(id -u) = 1000 && touch /tmp/before")

	options := &api.QueryOptions{Namespace: space.Job.Namespace}
	allocs, _, err := s.Nomad.Jobs().Allocations(space.Job.ID, false, options)
	check(t, err)
	check(t, s.Nomad.Allocations().Restart(&api.Allocation{ID: allocs[0].ID}, "dev", options))
	await.Until(t, "the new container answers", func() error {
		result, err := me.Exec(t.Context(), space.ID, wire.Exec{Command: []string{"test", "!", "-e", "/tmp/before"}})
		if err == nil && result.ExitCode != 0 {
			return fmt.Errorf("the old one still does: %+v", result)
		}
		return err
	})
	wantText(t, me.Timeline(t, space.ID), `Nomad restarted task "dev"`)
}

func testSlowDelete(t *testing.T, s *yurtServer, cloud *nomadtest.Cloud) {
	me := s.Admin
	stubborn := fmt.Sprintf("image = %q\nentrypoint = [\"sh\", \"-c\", \"trap '' TERM INT; sleep 999999\"]", nomadtest.PlainImage)
	space := me.NewSpace(t, newCloudTemplate(t, me, cloudTemplate("", stubborn, `kill_timeout = "2s"`)))
	volume, _, err := s.Nomad.CSIVolumes().Info(space.Volumes[0].ID, &api.QueryOptions{Namespace: space.Job.Namespace})
	check(t, err)
	must(me.Delete(t.Context(), space.ID, client.UntilSettled))(t)

	calls := slices.DeleteFunc(cloud.Journal(t), func(call nomadtest.Call) bool { return call.Volume != volume.ExternalID })
	first := func(method string) nomadtest.Call {
		at := slices.IndexFunc(calls, func(call nomadtest.Call) bool { return call.Method == method })
		if at < 0 {
			t.Fatalf("the plugin got no %s in %+v", method, calls)
		}
		return calls[at]
	}
	first("NodeStageVolume")
	if deleted := first("DeleteVolume"); deleted.Error != "" || deleted.Start.Before(first("ControllerUnpublishVolume").End) {
		t.Errorf("the first delete failed, or came before the detach: %+v", calls)
	}
}

func testOutage(t *testing.T, s *yurtServer, cluster *nomadtest.Cluster, running wire.Space) {
	ctx, me := t.Context(), s.Admin
	template := me.NewTemplate(t, rawTemplate("", ""))
	toStop, toDelete := me.NewSpace(t, template), me.NewSpace(t, template)
	toStart := must(me.Create(ctx, wire.NewSpace{Name: "to-start", Template: template, Start: new(false)}, client.NoWait))(t)
	t.Cleanup(func() { me.discard(t, toStart.ID) })

	check(t, cluster.StopServer(ctx))
	must(me.Start(ctx, toStart.ID, client.NoWait))(t)
	must(me.Stop(ctx, toStop.ID, client.NoWait))(t)
	must(me.Delete(ctx, toDelete.ID, client.NoWait))(t)
	me.Await(t, toStart.ID, wire.Starting, "Waiting for Nomad")
	me.Await(t, toStop.ID, wire.Stopping, "Waiting for Nomad")
	me.Await(t, toDelete.ID, wire.Deleting, "Waiting for Nomad")
	_, err := me.Create(ctx, wire.NewSpace{Name: "refused", Template: template}, client.NoWait)
	wantRefusal(t, err, 503, "Nomad")

	// With stored keys and the stored allocation, agents get back in without Nomad.
	s.Signal(t, syscall.SIGKILL)
	s.Start(t)
	me.Sh(t, running.ID, "true")

	check(t, cluster.Start(ctx))
	me.Await(t, toStart.ID, wire.Running, "")
	me.Await(t, toStop.ID, wire.Stopped, "")
	must(me.Delete(ctx, toStop.ID, client.UntilSettled))(t)
	awaitGone(t, me, toDelete.ID)
	_, err = me.Space(ctx, "refused")
	wantRefusal(t, err, 404)
}

func awaitGone(t *testing.T, me *user, ref string) {
	t.Helper()
	await.Until(t, "space "+ref+" is gone", func() error {
		if space, err := me.Space(t.Context(), ref); client.Status(err) != 404 {
			return fmt.Errorf("it is %s: %s (%w)", space.State, space.Reason, err)
		}
		return nil
	})
}
