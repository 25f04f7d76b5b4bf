package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/server/api"
)

// provingGround is a server of its own with one of each thing, so that bad input gets past the look-ups.
type provingGround struct {
	t        *testing.T
	server   *yurtServer
	admin    *user
	listener string // the only URL that the server is ever given
	things   map[string]string
	sent     int
}

func newProvingGround(t *testing.T) *provingGround {
	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(listener.Close)
	options := localMode("")
	options.Flags = append(options.Flags, "--trusted-proxies=127.0.0.1")
	g := &provingGround{t: t, server: startServer(t, options), listener: listener.URL + "/"}
	g.admin = g.server.NewUser(t, "admin")
	g.things = map[string]string{
		"listener": g.listener, "starters": "ubuntu", "ports": "8080", "guests": "user", "publish": "1", "doctor": "absent", "docs": "spaces",
		"sessions": "absent", "password": g.admin.Password, "job": rawTemplate("variable \"note\" {\ndefault = \"\"\n}", ""),
		"spec": "name = \"data\"\ntype = \"host\"\nplugin_id = \"mkdir\"",
	}
	return g
}

// send makes a request as the admin. It reads a stream only if it is a refusal.
func (g *provingGround) send(method, address, body string, header ...string) answer {
	g.sent++
	request := must(http.NewRequestWithContext(g.t.Context(), method, g.server.URL+address, strings.NewReader(body)))(g.t)
	request.Header = headerOf(append(header, "Authorization", "Bearer "+g.admin.Token)...)
	// As if from many people, so that the limit on wrong passwords turns no probe away unread.
	request.Header.Set("X-Forwarded-For", fmt.Sprintf("127.1.%d.%d", g.sent>>8&255, g.sent&255))
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		g.t.Fatalf("%s %.200s: %v", method, address, err)
	}
	defer reply.Body.Close()
	got := answer{Status: reply.StatusCode, Header: reply.Header}
	if kind := reply.Header.Get("Content-Type"); strings.Contains(kind, "json") || strings.Contains(kind, "html") {
		got.Body = string(must(io.ReadAll(reply.Body))(g.t))
	}
	return got
}

// recipes say how to make each thing: a request, and the field of its reply that names the thing.
// With no such field it has the name that it was given.
var recipes = map[string]struct{ method, path, body, field string }{
	"templates":  {"PUT", "/templates/:new", `{"files": [{"path": "main.hcl", "content": ":job"}]}`, ""},
	"spaces":     {"POST", "/spaces", `{"name": ":new", "template": ":used", "start": false}`, "id"},
	"used":       {"PUT", "/templates/:new", `{"files": [{"path": "main.hcl", "content": ":job"}]}`, ""},
	"running":    {"POST", "/spaces?wait=true", `{"name": ":new", "template": "shell"}`, "id"},
	"rolled":     {"POST", "/spaces?wait=true", `{"name": ":new", "template": ":used"}`, "id"},
	"busy":       {"POST", "/spaces?wait=true", `{"name": ":new", "template": ":used"}`, "id"},
	"shared":     {"POST", "/volumes?wait=true", `{"name": ":new", "spec": ":spec"}`, "id"},
	"users":      {"POST", "/invitations", `{"username": ":new", "email": ":new@example.com"}`, ""},
	"groups":     {"PUT", "/groups/:new", "", ""},
	"heir":       {"POST", "/users", `{"username": ":new", "service": true}`, ""},
	"roles":      {"PUT", "/roles/:new", `{"permissions": []}`, ""},
	"tokens":     {"POST", "/tokens", `{"name": ":new"}`, "id"},
	"webhooks":   {"POST", "/webhooks", `{"name": ":new", "url": ":listener", "events": ["webhook.test"]}`, ""},
	"rollouts":   {"POST", "/rollouts", `{"kind": "restart", "spaces": [":rolled"]}`, "id"},
	"throwaways": {"POST", "/throwaways", `{"template": ":used"}`, "id"},
	"pools":      {"POST", "/node-pools", `{"name": ":new"}`, ""},
	"globals":    {"PUT", "/globals/:new", `{"value": "v"}`, ""},
	"secrets":    {"PUT", "/secrets/:new?global=true", `{"value": "v"}`, ""},
}

// thing returns what names a thing of a kind, which it makes if there is none.
func (g *provingGround) thing(kind string) string {
	if g.things[kind] == "" {
		g.things[kind] = g.make(kind)
	}
	return g.things[kind]
}

func (g *provingGround) make(kind string) string {
	t, admin := g.t, g.admin
	switch kind {
	case "nodes":
		return must(admin.Nodes(t.Context()))(t)[0].ID
	case "volumes":
		return admin.Await(t, g.thing("running"), wire.Running, "").Volumes[0].Volume
	case "snapshots":
		return must(admin.Snapshot(t.Context(), g.thing("volumes"), unique("n"), client.UntilSettled))(t).Snapshots[0].ID
	}
	recipe, known := recipes[kind]
	if !known {
		t.Fatalf("recipes does not say how to make one of the %s", kind)
	}
	name := unique("n")
	named := strings.NewReplacer(":new", name).Replace
	reply := g.send(recipe.method, api.Prefix+named(recipe.path), g.fillJSON(named(recipe.body)), "Content-Type", "application/json")
	if reply.Status >= http.StatusMultipleChoices {
		t.Fatalf("making one of the %s: %d %s", kind, reply.Status, reply.Body)
	}
	if recipe.field == "" {
		return name
	}
	var made map[string]any
	check(t, json.Unmarshal([]byte(reply.Body), &made))
	return fmt.Sprint(made[recipe.field])
}

var thingPlaceholder = regexp.MustCompile(`:[a-z]+`)

// fill puts things in the place of :KIND, and an unused name in that of :new.
func (g *provingGround) fill(text string, escape func(string) string) string {
	return thingPlaceholder.ReplaceAllStringFunc(text, func(kind string) string {
		if kind == ":new" {
			return unique("n")
		}
		return escape(g.thing(kind[1:]))
	})
}

func (g *provingGround) fillJSON(text string) string {
	return g.fill(text, func(value string) string {
		quoted := must(json.Marshal(value))(g.t)
		return string(quoted[1 : len(quoted)-1])
	})
}

// kindIn says which kind of thing a path's parameter names, from the part before it.
func kindIn(parts []string, at int) string {
	if kind, differs := map[string]string{"members": "users", "{kind}": "users", "grants": "secrets", "node-pools": "pools"}[parts[at-1]]; differs {
		return kind
	}
	return parts[at-1]
}

// oddTexts are within every limit, and so reach the use cases.
var oddTexts = []string{
	"", " ", "a\r\nb", `%_\`, `'"<b>`, "..", "İ９🙂\u202e", "${a}{{b}}", "-1", "0", "1e999", "9223372036854775807",
	"2562047h", "999999999999d", "9999999999GiB", "@", "9999-12-31", "0000-01-01", "eyJhIjoxfQ", "AAAA", "_wA",
}

// unstorable is text that PostgreSQL refuses.
var unstorable = []string{"qz\x00zq", "qz\xffzq"}

// dialled reports whether a field may hold an address that the server or a space would connect to.
func dialled(field string) bool { return field == "url" || field == "dotfiles" }

// wantOnlyText fails the test if unstorable text got into the database.
func (g *provingGround) wantOnlyText() {
	stored := g.server.Stored(g.t)
	for _, text := range []string{"qz\x00zq", "qz\xffzq", `qz\u0000zq`} {
		if at := strings.Index(stored, text); at >= 0 {
			g.t.Errorf("the database holds %q", stored[max(at-80, 0):at+20])
		}
	}
	g.t.Logf("%d requests", g.sent)
}
