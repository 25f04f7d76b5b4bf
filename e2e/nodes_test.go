package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// csiHomeTemplate has a home on the directory plugin, which serves both nodes.
const csiHomeTemplate = `
volume "home" {
  type         = "csi"
  plugin_id    = "yurt-dir"
  capacity_min = "1MiB"
}
job "j" {
  group "g" {
    volume "home" {
      type            = "csi"
      source          = "home"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    volume "usr" {
      type      = "host"
      source    = "usr"
      read_only = true
    }
    task "dev" {
      driver = "exec"
      config {}
      env { HOME = "/home/dev" }
      volume_mount {
        volume      = "home"
        destination = "/home/dev"
      }
      volume_mount {
        volume      = "usr"
        destination = "/usr"
        read_only   = true
      }
      resources {
        cpu    = 100
        memory = 200
      }
    }
  }
}`

func inJob(template, text string) string {
	return strings.Replace(template, "group ", text+"\ngroup ", 1)
}

func (u *user) AwaitNode(t testing.TB, ref string, state wire.NodeState) (node wire.Node) {
	t.Helper()
	await.Until(t, fmt.Sprintf("node %s is %s", ref, state), func() (err error) {
		if node, err = u.Node(t.Context(), ref); err == nil && node.State != state {
			return fmt.Errorf("it is %s", node.State)
		}
		return err
	})
	return node
}

func (u *user) AwaitOn(t testing.TB, ref, node, pool string) {
	t.Helper()
	await.Until(t, fmt.Sprintf("space %s runs on %s in %s", ref, node, pool), func() error {
		space, err := u.Space(t.Context(), ref)
		if err == nil && (space.State != wire.Running || space.Node != node || space.NodePool != pool) {
			return fmt.Errorf("it is %s on %s in %s: %s", space.State, space.Node, space.NodePool, space.Reason)
		}
		return err
	})
}

// spacesOnSecond creates a space of each template on the second node.
func (s *twoNodes) spacesOnSecond(t *testing.T, templates ...string) (spaces []wire.Space) {
	t.Helper()
	must(s.Admin.SetInService(t.Context(), local.NodeName, false))(t)
	for _, hcl := range templates {
		spaces = append(spaces, s.Admin.BeginSpace(t, s.Admin.NewTemplate(t, hcl)))
	}
	for _, space := range spaces {
		s.Admin.AwaitOn(t, space.ID, "second", "default")
	}
	must(s.Admin.SetInService(t.Context(), local.NodeName, true))(t)
	return spaces
}

func (s *twoNodes) grant(t *testing.T, flag string) {
	t.Helper()
	rules := withNodePolicy(t, printedPolicy(t, spacesNamespace...), flag)
	must(s.Nomad.ACLPolicies().Upsert(&api.ACLPolicy{Name: "yurt", Rules: rules}, nil))(t)
}

func wantAffected(t *testing.T, got []wire.AffectedSpace, want map[string]string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %+v, want %v", got, want)
	}
	for _, space := range got {
		if reason, wanted := want[space.ID]; !wanted || !strings.Contains(space.Reason, reason) {
			t.Errorf("got %+v, want one of %v", space, want)
		}
	}
}

func TestDrain(t *testing.T) {
	t.Parallel()
	s := startOnTwoNodes(t, twoNodeOptions{
		Nomad: nomadtest.Options{CSI: true}, NodePolicy: "--nodes", MorePolicy: `host_volume "usr" { policy = "read" }`,
	})
	me, ctx, farewell := s.Admin, t.Context(), t.TempDir()+"/farewell"
	spaces := s.spacesOnSecond(t, csiHomeTemplate,
		rawTemplate(fmt.Sprintf("yurt {\nshutdown = \"sleep 1; touch %s\"\n}", farewell), ""),
		homeByPath,
		inJob(rawTemplate("", ""), "constraint {\nattribute = \"${node.unique.name}\"\nvalue = \"second\"\n}"))
	portable, scripted, rooted, constrained := spaces[0], spaces[1], spaces[2], spaces[3]
	me.Sh(t, portable.ID, "echo kept > ~/note")
	me.Sh(t, rooted.ID, "echo waited > ~/note")

	second := me.AwaitNode(t, "second", wire.NodeInService)
	// The plugin's job is in a namespace that the token may not read, and is not counted.
	if len(second.Spaces) != 4 || second.Memory.Reserved != 200+3*256 || second.CPU.Reserved != 100+3*10 || second.Memory.Total < second.Memory.Reserved {
		t.Errorf("got %+v, want four spaces and their reservations", second)
	}
	wantText(t, me.CLI(t, "node", "show", second.ID[:8]), "second", "raw_exec", local.PluginID, "usr", portable.Name+"@admin")
	wantText(t, me.CLI(t, "node", "plugins"), local.PluginID, "2 of 2 nodes")

	impact := must(me.NodeImpact(ctx, "second"))(t)
	wantAffected(t, impact.Moving, map[string]string{portable.ID: `keeps its files in volume "home"`, scripted.ID: "has no volume"})
	wantAffected(t, impact.Stranded, map[string]string{rooted.ID: `host volume "home" is on the node's disk`, constrained.ID: "${node.unique.name} = second"})
	unasked := run(t, me.Command(t, "node", "drain", "second"))
	wantText(t, unasked.Stderr, "Cannot move", rooted.Name+"@admin", "home of admin", "--yes")
	me.AwaitNode(t, "second", wire.NodeInService)
	_, err := me.Drain(ctx, "second", wire.Drain{Deadline: "soon"})
	wantRefusal(t, err, 422, "deadline")
	_, err = me.RemoveNode(ctx, "second")
	wantRefusal(t, err, 409, "only a dead node")

	wantText(t, me.CLI(t, "node", "drain", "second", "--yes"), "Node second is out of service")
	must(os.Stat(farewell))(t)
	me.AwaitOn(t, scripted.ID, local.NodeName, "default")
	me.AwaitOn(t, portable.ID, local.NodeName, "default")
	wantText(t, me.Sh(t, portable.ID, "cat ~/note"), "kept")
	wantText(t, me.Timeline(t, portable.ID), "Node second was drained, so the space moves")
	me.Await(t, rooted.ID, wire.Stopped, `Node second was drained, and the space cannot move: its host volume "home"`)
	me.Await(t, constrained.ID, wire.Stopped, "no node meets the constraint")
	if drained, _, err := s.Nomad.Nodes().Info(second.ID, nil); err != nil || drained.LastDrain == nil || drained.LastDrain.Status != api.DrainStatusComplete {
		t.Errorf("Nomad has not drained the node: %v", err)
	}
	wantAffected(t, must(me.NodeImpact(ctx, "second"))(t).Stranded, map[string]string{rooted.ID: "host volume"})

	var onSecond []wire.Space
	check(t, json.Unmarshal([]byte(me.CLI(t, "list", "--node", "second", "--pool", "default", "--state", "stopped", "--template", rooted.Template, "--json")), &onSecond))
	if len(onSecond) != 1 || len(must(me.Spaces(ctx, wire.SpaceQuery{Node: local.NodeName}))(t)) != 2 || len(must(me.Spaces(ctx, wire.SpaceQuery{Pool: "gpu"}))(t)) != 0 {
		t.Errorf("the filters select the wrong spaces: %+v", onSecond)
	}

	wantText(t, me.CLI(t, "node", "enable", "second"), "is in service")
	must(me.Start(ctx, rooted.ID, client.UntilSettled))(t)
	wantText(t, me.Sh(t, rooted.ID, "cat ~/note"), "waited")
	wantText(t, me.CLI(t, "audit", "list", "--action", "node."), "node.drain", "node.update")
}

func TestNodesJoinAndLeave(t *testing.T) {
	t.Parallel()
	s := startOnTwoNodes(t, twoNodeOptions{Nomad: nomadtest.Options{Impatient: true}})
	me, ctx := s.Admin, t.Context()

	t.Run("each missing right is named", func(t *testing.T) {
		me.AwaitNode(t, "second", wire.NodeInService)
		_, err := me.NodePools(ctx)
		wantRefusal(t, err, 503, `node_pool "*" { policy = "read" }`, "--nodes")

		blind := strings.Replace(printedPolicy(t, spacesNamespace...), readsNodes, "", 1)
		must(s.Nomad.ACLPolicies().Upsert(&api.ACLPolicy{Name: "yurt", Rules: blind}, nil))(t)
		if space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("", ""))); space.NodePool != "default" {
			t.Errorf("without a right over nodes, got pool %q", space.NodePool)
		}
		await.Until(t, "the last survey has expired", func() error {
			if _, err = me.Nodes(ctx); err == nil {
				return errors.New("the nodes are listed")
			}
			return nil
		})
		wantRefusal(t, err, 503, `node { policy = "read" }`, "--nodes")
		wantText(t, ask(t, "GET", s.URL+"/cluster", "Authorization", "Bearer "+me.Token).Body, "To see nodes", "nomad-policy --nodes")

		s.grant(t, "--view-nodes")
		me.AwaitNode(t, "second", wire.NodeInService)
		_, err = me.Drain(ctx, "second", wire.Drain{})
		wantRefusal(t, err, 503, `node { policy = "write" }`)
		_, err = me.CreateNodePool(ctx, wire.NewNodePool{Name: "gpu"})
		wantRefusal(t, err, 503, `node_pool "*" { policy = "write" }`)
		if cluster := must(me.Cluster(ctx))(t); len(cluster.Missing) != 2 || len(cluster.Nodes) != 2 || cluster.Pools[0].InService != 2 {
			t.Errorf("got %+v, want two nodes in service and two missing rights", cluster)
		}
	})
	s.grant(t, "--nodes")

	t.Run("a node joins a new pool with the printed configuration", func(t *testing.T) {
		me.CLI(t, "node", "pool", "create", " gpu ", "--description", "Big ones")
		if missing := must(me.Cluster(ctx))(t).Missing; len(missing) > 0 {
			t.Errorf("with the printed policy, %v is missing", missing)
		}
		for name, status := range map[string]int{"gpu": 409, "default": 409, "all": 422, "a b": 422} {
			_, err := me.CreateNodePool(ctx, wire.NewNodePool{Name: name})
			wantRefusal(t, err, status)
		}
		_, err := me.NodeConfig(ctx, wire.NewNode{Datacenter: "a\"\n}"})
		wantRefusal(t, err, 422, "datacenter")

		third := s.Cluster.AddClient(t, local.ClientOptions{Name: "third", Config: me.CLI(t, "node", "config", "--pool", "gpu")})
		me.AwaitNode(t, "third", wire.NodeInService)
		var listed []wire.Node
		check(t, json.Unmarshal([]byte(me.CLI(t, "node", "list", "--pool", "gpu", "--json")), &listed))
		if len(listed) != 1 || listed[0].ID != third.ID || listed[0].Datacenter != "dc1" {
			t.Errorf("got %+v, want the third node alone", listed)
		}
		wantText(t, me.CLI(t, "node", "show", "third"), "confined=true", "inner (127.0.0.0/8)")
		wantRefusal(t, me.DeleteNodePool(ctx, "gpu"), 409, "still has 1 node")

		anywhere := inJob(rawTemplate("", ""), "node_pool = \"all\"\nconstraint {\nattribute = \"${node.pool}\"\nvalue = \"gpu\"\n}")
		space := me.BeginSpace(t, me.NewTemplate(t, anywhere))
		me.AwaitOn(t, space.ID, "third", "gpu")
		must(me.Delete(ctx, space.ID, client.UntilSettled))(t)
		check(t, third.Remove(ctx))
		me.CLI(t, "node", "pool", "delete", "gpu")
		wantRefusal(t, me.DeleteNodePool(ctx, "gpu"), 404)
	})

	t.Run("a dead node is removed", func(t *testing.T) {
		// As for a space with a CSI volume, Nomad is told to leave it on a silent node.
		staying := strings.Replace(rawTemplate("", ""), "group \"g\" {", "group \"g\" {\ndisconnect {\nlost_after = \"24h\"\nreplace = false\n}", 1)
		spaces := s.spacesOnSecond(t, homeByPath, staying)
		rooted, free := spaces[0], spaces[1]
		awaitNonePending(t, s.Nomad)
		check(t, s.Second.Stop(ctx))
		me.AwaitNode(t, "second", wire.NodeOutOfContact)
		_, err := me.Drain(ctx, "second", wire.Drain{})
		wantRefusal(t, err, 409, "remove it")
		_, err = me.RemoveNode(ctx, "second")
		wantRefusal(t, err, 409, "still talk to Yurt")

		for _, space := range spaces {
			_, _ = me.Exec(ctx, space.ID, wire.Exec{Command: []string{"/bin/sh", "-c", "kill -9 $PPID"}}) // its agent cannot answer
		}
		var removal outcome
		await.Until(t, "the node is removed", func() error {
			if removal = run(t, me.Command(t, "node", "remove", "second", "--yes")); removal.Code != 0 {
				return fmt.Errorf("%+v", removal)
			}
			return nil
		})
		wantText(t, removal.Stderr, rooted.Name+"@admin", "home of admin")
		me.Await(t, rooted.ID, wire.Stopped, "Node second was removed, and the space cannot move")
		me.AwaitOn(t, free.ID, local.NodeName, "default")
		if nodes := must(me.Nodes(ctx))(t); slices.ContainsFunc(nodes, func(node wire.Node) bool { return node.Name == "second" }) {
			t.Errorf("it is still among %+v", nodes)
		}

		check(t, s.Second.Start(ctx))
		me.AwaitNode(t, "second", wire.NodeInService)
		must(me.Start(ctx, rooted.ID, client.NoWait))(t)
		me.AwaitOn(t, rooted.ID, "second", "default")
	})
}
