package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/internal/needs"
)

func TestTheManualsCurlExampleWorks(t *testing.T) {
	t.Parallel()
	needs.Program(t, "curl")
	me := sharedServer(t).NewUser(t, "admin")
	manual := must(os.ReadFile(filepath.Join(needs.RepoRoot(), "docs", "api.md")))(t)
	script := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(manual)[1]
	shell := exec.CommandContext(t.Context(), "bash", "-ec", string(script))
	shell.Env = me.Command(t).Env
	result := run(t, shell)

	var story []string
	for replies := json.NewDecoder(strings.NewReader(result.Stdout)); replies.More(); {
		var reply struct{ State, Stdout string }
		check(t, replies.Decode(&reply))
		story = append(story, reply.State+reply.Stdout)
	}
	if got, want := strings.Join(story, ","), "running,,stopped,running,hello\n"; got != want || result.Code != 0 {
		t.Errorf("got %q, want %q: %+v", got, want, result)
	}
	_, err := me.Space(t.Context(), "demo")
	wantRefusal(t, err, 404)
}

func TestEveryOperationNeedsAToken(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	description := ask(t, "GET", s.URL+"/api/v1/openapi.json").Body
	var api struct{ Paths map[string]map[string]any }
	check(t, json.Unmarshal([]byte(description), &api))
	if len(api.Paths) < 30 {
		t.Errorf("the description has %d paths", len(api.Paths))
	}
	// These two are how the CLI gets its first token.
	delete(api.Paths, "/logins")
	delete(api.Paths, "/logins/claim")
	for path, operations := range api.Paths {
		for method := range operations {
			url := s.URL + "/api/v1" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x")
			if reply := ask(t, strings.ToUpper(method), url); reply.Status != 401 || reply.Header.Get("Content-Type") != "application/problem+json" {
				t.Errorf("%s %s without a token: %d %s", method, path, reply.Status, reply.Header.Get("Content-Type"))
			}
		}
	}
}
