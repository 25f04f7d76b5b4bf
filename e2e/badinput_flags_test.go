package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/internal/await"
)

func TestBadFlagsOfTheServer(t *testing.T) {
	t.Parallel()
	cluster := httptest.NewServer(http.NotFoundHandler()) // in case one starts after all
	defer cluster.Close()
	s := newServer(t, serverOptions{Env: []string{"NOMAD_ADDR=" + cluster.URL}})
	provider := " --oidc-issuer=" + cluster.URL + " --oidc-client-id=yurt --oidc-domains=*"
	// The first flag of each is the one at fault.
	for _, flags := range []string{
		"--listen=127.0.0.1:99999", "--metrics-listen=127.0.0.1:99999", "--url=nonsense", "--agent-url=nonsense", "--apps-domain=a/b",
		"--trusted-proxies=nonsense", "--tls-cert=absent", "--tls-key=absent", "--agent-ca=absent", "--data-dir=" + yurtProgram(t) + "/data",
		"--database=mysql://", "--log-format=nonsense", "--log-level=nonsense",
		"--namespace=a/b", "--allowed-namespaces=" + strings.Repeat("a", 129), "--shutdown-delay=-1s", "--shutdown-timeout=-1s",
		"--oidc-issuer=nonsense", "--oidc-client-id=yurt", "--oidc-roles=nonsense" + provider, "--oidc-recheck=-1s" + provider,
		"--oidc-domains= --oidc-client-id=yurt --oidc-issuer=" + cluster.URL, "--oidc-grace=0s" + provider, "--oidc-client-secret-file=absent" + provider,
	} {
		cmd := s.command(append([]string{"server", "--listen=127.0.0.1:0"}, strings.Fields(flags)...)...)
		var output strings.Builder
		cmd.Stdout, cmd.Stderr = &output, &output
		check(t, cmd.Start())
		giveUp := time.AfterFunc(await.Patience, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait() // its exit code says it all
		giveUp.Stop()
		if flag, _, _ := strings.Cut(flags, "="); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(output.String(), flag) {
			t.Errorf("%s should be refused by name; it ended with %v and said %s", flags, cmd.ProcessState, &output)
		}
	}
	wantExit(t, s.command("server", "--listen=127.0.0.1:0", "--local", "--local-driver=nonsense"), 1, `unknown driver "nonsense"`)
}

func TestBadFlagsOfTheCLI(t *testing.T) {
	t.Parallel()
	me, long := sharedServer(t).Admin, strings.Repeat("a", 2000)
	for command, want := range map[string]string{
		"audit list --limit -1":                     "limit: must be at least 1",
		"audit list --limit 1001":                   "limit: must be at most 1000",
		"audit list --actor \xff":                   "actor: must be UTF-8 text",
		"list --owner " + long:                      "owner: may have at most 254 characters",
		"show " + long:                              "space: may have at most 100 characters",
		"template show shell --version 99999999999": "version: must be at most 2147483647",
		"template show shell --version -1":          "version: must be at least 0",
		"rollout restart --all --yes --at-once 51":  "at_once: must be at most 50",
		"token create caf\xe9":                      "name: must be UTF-8 text",
		"describe absent " + long:                   "description: may have at most 1000 characters",
		"job-defaults set --node-pool " + long:      "node_pool: may have at most 128 characters",
	} {
		wantExit(t, me.Command(t, strings.Fields(command)...), 1, want)
	}
}
