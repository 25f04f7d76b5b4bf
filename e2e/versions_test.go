package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
)

const oldestNomad = "1.9.7"

// startBeside runs local mode from a folder that holds the given Nomad, which is where it looks first.
func startBeside(t *testing.T, nomad string) *yurtServer {
	t.Helper()
	s, address := newServer(t, serverOptions{}), ownAddress()
	for _, name := range []string{"yurt", "yurt-agent"} {
		check(t, os.Link(filepath.Join(scratch, name), filepath.Join(s.home, name)))
	}
	check(t, os.Symlink(nomad, filepath.Join(s.home, "nomad")))
	log := must(os.Create(filepath.Join(s.home, "server.log")))(t)
	defer log.Close()
	s.URL, s.process = "http://"+address, s.command("server", "--local", "--listen", address)
	s.process.Path, s.process.Stdout, s.process.Stderr = filepath.Join(s.home, "yurt"), log, log
	check(t, s.process.Start())
	t.Cleanup(func() { check(t, s.close()) })
	await.Until(t, "the server answers", func() error {
		reply, err := http.Get(s.URL + "/healthz")
		if err != nil {
			return err
		}
		return reply.Body.Close()
	})
	s.Admin = &user{Client: &client.Client{URL: s.URL, Token: s.AdminCommand(t, "token")}, Name: "admin", server: s}
	exports := nomadExports.FindStringSubmatch(s.AdminCommand(t, "nomad-env"))
	s.Nomad = must(api.NewClient(&api.Config{Address: exports[1], SecretID: exports[2]}))(t)
	return s
}

func TestStoryOnTheOldestNomad(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	s := startBeside(t, needs.Program(t, "nomad-"+oldestNomad))
	ctx, me := t.Context(), s.Admin
	mainStory(t, s, "shell", "exec", "csi")
	if node := must(me.Nodes(ctx))(t)[0]; node.Version != oldestNomad {
		t.Fatalf("that was Nomad %s", node.Version)
	}
	me.CLI(t, "node", "drain", "local", "--dry-run")
	if checkup := must(me.Checkup(ctx))(t); len(checkup.Findings)+len(checkup.Unchecked) > 0 {
		t.Errorf("the doctor says %+v", checkup)
	}
	me.Await(t, me.BeginSpace(t, me.NewTemplate(t, homeByPath)).ID, wire.Failed, "Nomad 1.10 or later")
}
