package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

// user is someone with an account, who calls the API or runs the CLI.
type user struct {
	*client.Client
	Name, Password string
	server         *yurtServer
}

// unique returns a name that no other test on the shared server has.
func unique(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:6]) }

// NewUser adds an account with the role "admin" or "member".
func (s *yurtServer) NewUser(t testing.TB, role string) *user {
	t.Helper()
	u := &user{Name: unique(role), Password: rand.Text(), server: s}
	must(s.Admin.CreateUser(t.Context(), wire.NewUser{Username: u.Name, Email: u.Name + "@example.com", Password: u.Password, Role: role}))(t)
	token := must(s.Admin.CreateToken(t.Context(), wire.NewToken{Name: "test", User: u.Name}))(t)
	u.Client = &client.Client{URL: s.URL, Token: token.Secret}
	return u
}

// Command prepares a run of the CLI as this user, with an empty home folder.
func (u *user) Command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), filepath.Join(scratch, "yurt"), args...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "YURT_URL=" + u.URL, "YURT_TOKEN=" + u.Token, "GORACE=atexit_sleep_ms=0",
	}
	return cmd
}

type outcome struct {
	Stdout, Stderr string
	Code           int
}

// run runs a command to its end. Only a failure to start it fails the test.
func run(t testing.TB, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// CLI runs a command that must succeed, and returns its standard output.
func (u *user) CLI(t testing.TB, args ...string) string {
	t.Helper()
	result := run(t, u.Command(t, args...))
	if result.Code != 0 {
		t.Fatalf("yurt %s: %+v", strings.Join(args, " "), result)
	}
	return result.Stdout
}

// NewTemplate imports one file under a fresh name, which it returns.
func (u *user) NewTemplate(t testing.TB, hcl string) string {
	t.Helper()
	name := unique("t")
	must(u.Import(t.Context(), name, wire.Import{Files: []wire.File{{Path: "main.hcl", Content: hcl}}}))(t)
	return name
}

// rawTemplate is the quickest template to start, and runs for any user. It has no
// volume. The first text goes before the job, and the second inside its task.
func rawTemplate(before, inTask string) string {
	if !strings.Contains(inTask, "config") {
		inTask += "\nconfig {}"
	}
	if !strings.Contains(inTask, "resources") {
		inTask += "\nresources {\ncpu = 10\nmemory = 256\n}"
	}
	if !strings.Contains(inTask, "env {") {
		inTask += "\nenv {\nHOME = \"${NOMAD_TASK_DIR}\"\n}"
	}
	return fmt.Sprintf("%s\njob \"j\" {\ngroup \"g\" {\ntask \"dev\" {\ndriver = \"raw_exec\"\n%s\n}\n}\n}\n", before, inTask)
}

// values turns pairs of names and values into a space's variables.
func values(pairs ...any) wire.Values {
	result := wire.Values{}
	for i := 0; i < len(pairs); i += 2 {
		result[pairs[i].(string)], _ = json.Marshal(pairs[i+1])
	}
	return result
}

// BeginSpace creates a space without waiting for it, and deletes it when the test ends.
func (u *user) BeginSpace(t testing.TB, template string, variables ...any) wire.Space {
	t.Helper()
	space := must(u.Create(t.Context(), wire.NewSpace{Name: unique("s"), Template: template, Variables: values(variables...)}, client.NoWait))(t)
	t.Cleanup(func() { u.discard(t, space.ID) })
	return space
}

func (u *user) discard(t testing.TB, ref string) {
	ctx, cancel := context.WithTimeout(context.Background(), await.Patience)
	defer cancel()
	if t.Failed() {
		events, _ := u.server.Admin.Events(ctx, ref)
		for _, event := range events {
			t.Logf("%s %s: %s", event.Time.Format("15:04:05.000"), event.Kind, event.Message)
		}
	}
	if _, err := u.server.Admin.Delete(ctx, ref, client.UntilSettled); err != nil && client.Status(err) != 404 {
		t.Errorf("deleting space %s: %v", ref, err)
	}
}

// NewSpace is BeginSpace that waits until the space runs.
func (u *user) NewSpace(t testing.TB, template string, variables ...any) wire.Space {
	t.Helper()
	return u.Await(t, u.BeginSpace(t, template, variables...).ID, wire.Running, "")
}

// Await waits until a space is in a state, for a reason that holds the given text.
func (u *user) Await(t testing.TB, ref string, state wire.State, reason string) (space wire.Space) {
	t.Helper()
	await.Until(t, fmt.Sprintf("space %s is %s (%s)", ref, state, reason), func() (err error) {
		if space, err = u.Space(t.Context(), ref); err != nil || space.State == state && strings.Contains(space.Reason, reason) {
			return err
		}
		if space.State == wire.Failed {
			t.Fatalf("space %s should be %s (%s), but failed: %s", ref, state, reason, space.Reason)
		}
		return fmt.Errorf("it is %s: %s", space.State, space.Reason)
	})
	return space
}

// Sh runs a shell script in a space, where it must succeed, and returns its standard output.
func (u *user) Sh(t testing.TB, ref, script string) string {
	t.Helper()
	result := must(u.Exec(t.Context(), ref, wire.Exec{Command: []string{"/bin/sh", "-c", script}}))(t)
	if result.ExitCode != 0 {
		t.Fatalf("in space %s, %q: %+v", ref, script, result)
	}
	return result.Stdout
}

// Timeline is a space's events as text, one to a line.
func (u *user) Timeline(t testing.TB, ref string) string {
	t.Helper()
	var text strings.Builder
	for _, event := range must(u.Events(t.Context(), ref))(t) {
		fmt.Fprintln(&text, event.Message)
	}
	return text.String()
}

// wantText fails the test unless text holds each of the parts.
func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// wantRefusal fails the test unless err is a refusal with this status, and these parts in its detail.
func wantRefusal(t testing.TB, err error, status int, parts ...string) {
	t.Helper()
	if client.Status(err) != status {
		t.Fatalf("got %d (%v), want a refusal with status %d", client.Status(err), err, status)
	}
	wantText(t, err.Error(), parts...)
}
