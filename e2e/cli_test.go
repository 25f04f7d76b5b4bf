package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/internal/await"
)

func TestCLILogin(t *testing.T) {
	t.Parallel()
	me, config := sharedServer(t).NewUser(t, "member"), t.TempDir()
	yurt := func(env string, args ...string) *exec.Cmd {
		cmd := me.Command(t, args...)
		cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME="+config, "HOME="+config, "YURT_URL=", "YURT_TOKEN=", env)
		return cmd
	}
	const plainEnv = "NO_COLOR=1"
	wantExit(t, yurt(plainEnv, "list"), 1, "yurt login URL")
	wantExit(t, yurt(plainEnv, "login", me.URL, "--token", "wrong"), 1, "not accepted")
	wantExit(t, withInput(yurt(plainEnv, "login", me.URL+"/", "--token-stdin"), me.Token+"\r\n"), 0)
	wantText(t, wantExit(t, yurt(plainEnv, "whoami"), 0).Stdout, me.Name, me.URL)
	wantOutput(t, yurt(plainEnv, "list", "--json"), "[]\n")
	if info, err := os.Stat(filepath.Join(config, "yurt", "login.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the saved login: %v, %v", info, err)
	}

	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another server was sent %q", r.Header.Get("Authorization"))
	}))
	defer other.Close()
	wantExit(t, yurt("YURT_URL="+other.URL, "list"), 1, "not signed in to "+other.URL)
	wantText(t, wantExit(t, yurt("YURT_TOKEN="+me.server.Admin.Token, "whoami"), 0).Stdout, "admin")

	wantExit(t, yurt(plainEnv, "logout"), 0)
	wantExit(t, yurt(plainEnv, "whoami"), 1, "not signed in")
}

func TestCLIAccounts(t *testing.T) {
	t.Parallel()
	admin, name := sharedServer(t).Admin, unique("ana")
	wantExit(t, withInput(admin.Command(t, "user", "create", name, "--email", name+"@example.com", "--password-stdin"), "first password\n"), 0)
	wantText(t, admin.CLI(t, "user", "list"), name)

	api := *admin.Client
	api.Token = strings.TrimSpace(admin.CLI(t, "token", "create", "laptop", "--user", name))
	ana := &user{Client: &api}
	wantExit(t, withInput(ana.Command(t, "password"), "wrong password\nsecond password\n"), 1)
	wantExit(t, withInput(ana.Command(t, "password"), "first password\r\nsecond password\r\n"), 0)

	wantExit(t, withInput(ana.Command(t, "secret", "set", "key"), "hush\n"), 0)
	wantText(t, ana.CLI(t, "secret", "list"), "key")
	ana.CLI(t, "secret", "delete", "key")
	wantOutput(t, ana.Command(t, "secret", "list", "--json"), "[]\n")

	wantText(t, ana.CLI(t, "token", "list"), "laptop")
	ana.CLI(t, "token", "revoke", "laptop")
	wantExit(t, ana.Command(t, "list"), 1, "yurt login")
}

func TestCLILifeOfASpace(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	template := me.NewTemplate(t, rawTemplate(`variable "note" { type = string }`, ""))
	const note = "a,b=\"c\" ${d}\n\x1b[31m e\u0301\n"

	wantExit(t, me.Command(t, "create", "api", "-t", template, "--var", "note=\xff"), 1, "variables.note", "UTF-8")
	wantExit(t, me.Command(t, "create", "api", "-t", template), 1, "variables.note")
	t.Cleanup(func() { me.discard(t, "api@"+me.Name) })
	wantOutput(t, me.Command(t, "create", "api", "-t", template, "--var", "note="+note), "api is running\n")
	wantOutput(t, me.Command(t, "exec", "api", "--", "sh", "-c", `printf %s "$YURT_VAR_note"`), note)
	if got := run(t, withInput(me.Command(t, "exec", "api", "--", "sh", "-c", "cat; echo oops >&2; exit 7"), "in")); got != (outcome{"in", "oops\n", 7}) {
		t.Errorf("exec gave %+v", got)
	}
	if shown := me.CLI(t, "show", "api") + me.CLI(t, "list") + me.CLI(t, "events", "api"); strings.Contains(shown, "\x1b") {
		t.Errorf("an escape was printed: %q", shown)
	}
	var listed []struct{ Name, State string }
	if err := json.Unmarshal([]byte(me.CLI(t, "list", "--json", "--template", template)), &listed); err != nil || len(listed) != 1 || listed[0].State != "running" {
		t.Errorf("listed %+v: %v", listed, err)
	}
	for want, words := range map[string][]string{"api\trunning": {"stop", "a"}, "note=": {"create", "x", "--template", template, "--var", ""}} {
		await.Until(t, "the completion comes within its time limit", func() error {
			if got := me.CLI(t, append([]string{"__complete"}, words...)...); !strings.Contains(got, want) {
				return fmt.Errorf("it is %q, want %q", got, want)
			}
			return nil
		})
	}

	wantExit(t, me.Command(t, "logs", "api", "--failed"), 0, "No output is kept")
	wantOutput(t, me.Command(t, "stop", "api"), "api is stopped\n")
	wantExit(t, me.Command(t, "exec", "api", "--", "true"), 255, "yurt start api")
	me.CLI(t, "start", "api", "--no-wait")
	wantOutput(t, me.Command(t, "exec", "api", "--", "echo", "waited"), "waited\n")

	wantExit(t, me.Command(t, "delete", "api"), 1, "--yes")
	wantOutput(t, me.Command(t, "delete", "api", "--yes"), "api is deleted\n")
	wantExit(t, me.Command(t, "show", "api"), 1, "yurt list")
	wantExit(t, me.Command(t, "template", "lst"), 1, "did you mean list")
}

func TestCLISaysWhyAStartFailed(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	template := me.NewTemplate(t, rawTemplate("", "config {\ncommand = \"/bin/sh\"\nargs = [\"-c\", \"echo no database; exit 3\"]\n}\n"+
		"restart {\nattempts = 0\nmode = \"fail\"\n}\n")+`yurt { startup = "sleep 60" }`)
	t.Cleanup(func() { me.discard(t, "api@"+me.Name) })
	wantExit(t, me.Command(t, "create", "api", "-t", template), 1, "api failed", "yurt logs api@"+me.Name+" --failed")
	wantText(t, me.CLI(t, "logs", "api", "--failed"), "no database")
}

func TestCLIPrompts(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	template := me.NewTemplate(t, rawTemplate("variable \"size\" { default = 1 }\nyurt {\nparameter \"size\" { max = 5 }\n}", ""))
	t.Cleanup(func() { me.discard(t, "api@"+me.Name) })

	create := onTerminal(t, me.Command(t, "create", "api", "--no-start"))
	create.Answer(t, "Template [", template)
	create.Answer(t, "size (number, max 5, default 1)", "9")
	create.Expect(t, "at most 5")
	create.Answer(t, "size (", "4")
	create.Expect(t, "api is stopped")
	wantText(t, me.CLI(t, "show", "api"), "size = 4")

	again := onTerminal(t, me.Command(t, "create", "not a name", "--no-start"))
	again.Answer(t, "Template [", template)
	again.Answer(t, "size (", "3")
	again.Answer(t, "Name: ", "second")
	again.Expect(t, "second is stopped")
	wantText(t, me.CLI(t, "show", "second"), "size = 3")
	me.CLI(t, "delete", "second", "--yes")

	paste := onTerminal(t, me.Command(t, "secret", "set", "key"))
	paste.Answer(t, "Value of key", "-----BEGIN KEY-----\rprivate\r-----END KEY-----")
	if paste.Expect(t, "more than one line"); paste.Code() != 1 {
		t.Errorf("a paste of several lines gave exit code %d", paste.Code())
	}
	typed := onTerminal(t, me.Command(t, "secret", "set", "key"))
	if typed.Answer(t, "Value of key", "one line"); typed.Code() != 0 {
		t.Errorf("one line gave exit code %d", typed.Code())
	}

	me.CLI(t, "create", "stored", "-t", "shell", "--no-start")
	wantExit(t, me.Command(t, "delete", "stored"), 1, "erases the data in its volumes:\n  home\n")
	me.CLI(t, "delete", "stored", "--yes")

	for _, answer := range []string{"n", "y"} {
		remove := onTerminal(t, me.Command(t, "delete", "api"))
		remove.Answer(t, "[y/N]", answer)
		if code := remove.Code(); (code == 0) != (answer == "y") {
			t.Errorf("answering %s: exit code %d", answer, code)
		}
	}
	wantOutput(t, me.Command(t, "list", "--json"), "[]\n")
}
