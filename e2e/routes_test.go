package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/server/api"
	"github.com/yurt-spaces/yurt/web"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// walkers are those who try each route. testdata/routes says who they are.
var walkers = []string{"nobody", "stranger", "author", "auditor", "reader", "guest", "manager", "admin", "owner"}

type routeRule struct {
	method, path, input string
	may                 []string
}

func (r routeRule) String() string { return r.method + " " + r.path }

func readRouteTable(t *testing.T) (rules []routeRule) {
	var may []string
	var table strings.Builder
	for _, file := range must(filepath.Glob("testdata/routes/*.txt"))(t) {
		table.WriteString(contentOf(t, file))
	}
	for line := range strings.Lines(table.String()) {
		switch fields := strings.Fields(line); {
		case len(fields) == 0 || fields[0] == "#":
		case fields[0] == "may:":
			may = fields[1:]
		default:
			rules = append(rules, routeRule{fields[0], fields[1], strings.Join(fields[2:], " "), may})
		}
	}
	return rules
}

// mountedRoutes lists the routes of the API and the dashboard as the router has them.
func mountedRoutes() (routes []string) {
	e, c, address := echo.New(), &control.Control{}, &url.URL{}
	api.Mount(e, e.Group(api.Prefix), c)
	web.Mount(e.Group(""), c, visitor.NewDoor(nil, address), address)
	for _, route := range e.Routes() {
		if route.Method != echo.RouteNotFound {
			routes = append(routes, route.Method+" "+route.Path)
		}
	}
	slices.Sort(routes)
	return routes
}

func TestEveryRouteAnswersOnlyThoseWhoMay(t *testing.T) {
	t.Parallel()
	rules := readRouteTable(t)
	for _, route := range mountedRoutes() {
		if !slices.ContainsFunc(rules, func(rule routeRule) bool { return rule.String() == route }) {
			t.Errorf("testdata/routes lacks %s", route)
		}
	}
	needs.Root(t) // for snapshots
	w := newWalk(t)
	for _, rule := range rules {
		var wrong []string
		for _, walker := range walkers {
			status, refused, text := w.try(rule, walker)
			if refused == slices.Contains(rule.may, walker) || status == http.StatusInternalServerError || status == http.StatusMethodNotAllowed {
				wrong = append(wrong, fmt.Sprintf("%s got %d %s", walker, status, text))
			}
		}
		if len(wrong) > 0 {
			t.Errorf("%s is for %v, but\n%s", rule, rule.may, strings.Join(wrong, "\n"))
		}
	}
}

// walk is a server of its own, with one of each thing that belongs to somebody.
type walk struct {
	t               *testing.T
	server          *yurtServer
	users           map[string]*user
	space, template string
	description     apiDescription
}

const containerTemplate = "job \"j\" {\ngroup \"g\" {\ntask \"dev\" {\ndriver = \"docker\"\nconfig {\nimage = \"none\"\n}\n}\n}\n}\n"

func newWalk(t *testing.T) *walk {
	ctx, s := t.Context(), startServer(t, localMode(""))
	w := &walk{t: t, server: s, users: map[string]*user{"admin": s.NewUser(t, "admin")}, template: s.Admin.NewTemplate(t, containerTemplate)}
	for walker, role := range map[string]string{
		"stranger": "member", "guest": "member", "manager": "member", "owner": "member", "author": "author", "auditor": "auditor",
	} {
		w.users[walker] = s.NewUser(t, role)
	}
	readOnly := must(s.Admin.CreateToken(ctx, wire.NewToken{Name: "reader", Scopes: []string{"read"}}))(t)
	w.users["reader"] = &user{Client: &client.Client{Token: readOnly.Secret}}
	check(t, json.Unmarshal([]byte(ask(t, "GET", s.URL+"/api/v1/openapi.json").Body), &w.description))

	// A protected space and a template in use outlast those who may delete them.
	must(s.Admin.Create(ctx, wire.NewSpace{Name: "keeper", Template: w.template, Start: new(false)}, client.NoWait))(t)
	must(s.Admin.OpenTemplate(ctx, "shell"))(t)
	owner := w.users["owner"]
	w.space = must(owner.Create(ctx, wire.NewSpace{Name: "walked", Template: "shell"}, client.UntilSettled))(t).ID
	must(owner.Edit(ctx, w.space, wire.SpaceEdit{Protected: new(true)}))(t)
	for walker, level := range map[string]wire.GuestLevel{"guest": wire.ToUse, "manager": wire.ToManage} {
		check(t, owner.ShareSpace(ctx, w.space, wire.Guest{Kind: wire.UserGuest, Name: w.users[walker].Name, Level: level}))
	}
	return w
}

var placeholder = regexp.MustCompile(`:([a-z]+)`)

// fill puts the walk's things in the place of parameters. Any other parameter names something that does not exist.
func (w *walk) fill(text string) string {
	owner, ctx := w.users["owner"], w.t.Context()
	volume := func() string { return must(owner.Space(ctx, w.space))(w.t).Volumes[0].Volume }
	return placeholder.ReplaceAllStringFunc(strings.Replace(text, "/snapshots/:id", "/snapshots/:snapshot", 1), func(parameter string) string {
		switch parameter {
		case ":space":
			return w.space
		case ":template":
			return w.template
		case ":volume":
			return volume()
		case ":snapshot":
			if kept := must(owner.Volume(ctx, volume()))(w.t).Snapshots; len(kept) > 0 && kept[0].State == wire.Ready {
				return kept[0].ID
			}
			owner.Await(w.t, must(owner.Start(ctx, w.space, client.NoWait))(w.t).ID, wire.Running, "")
			return must(owner.Snapshot(ctx, volume(), unique("snap"), client.UntilSettled))(w.t).Snapshots[0].ID
		case ":port", ":version", ":number":
			return "1"
		case ":kind":
			return "user"
		}
		return "absent"
	})
}

var (
	hiddenThing = regexp.MustCompile(`(?i)there is no (space|volume|snapshot) `)
	explanation = regexp.MustCompile(`"detail":"(.*?)"[,}]|<p class="lines">(.*?)</p>`)
)

// try sends one request, and reports whether it was refused for who sent it rather than for what it held.
func (w *walk) try(rule routeRule, walker string) (status int, refused bool, text string) {
	request := w.request(rule)
	if u := w.users[walker]; u != nil {
		request.Header.Set("Authorization", "Bearer "+u.Token)
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	check(w.t, err)
	defer reply.Body.Close()
	var body []byte
	if status = reply.StatusCode; status >= http.StatusBadRequest { // others may stream for ever
		body = must(io.ReadAll(reply.Body))(w.t)
	}
	if status == http.StatusNotFound && strings.HasPrefix(rule.path, api.Prefix) && strings.Contains(string(body), `"detail":"Not Found"`) {
		w.t.Errorf("%s is no route", rule)
	}
	toSignIn := walker == "nobody" && strings.HasPrefix(reply.Header.Get("Location"), "/signin") && rule.path != "/signout"
	refused = toSignIn || status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound && hiddenThing.Match(body)
	return status, refused, string(explanation.Find(body))
}

// request gives a route its input from the table, which is a query, a form or JSON, or else the least that the API accepts.
func (w *walk) request(rule routeRule) *http.Request {
	address, input, kind := w.server.URL+w.fill(rule.path), rule.input, "application/x-www-form-urlencoded"
	for _, parameter := range []string{":space", ":template", ":volume", ":snapshot"} {
		if strings.Contains(input, parameter) {
			input = strings.ReplaceAll(input, parameter, w.fill(parameter))
		}
	}
	if strings.HasPrefix(input, "?") {
		address, input = address+input, ""
	}
	if path, isAPI := strings.CutPrefix(rule.path, api.Prefix); isAPI {
		operation := w.description.Paths[placeholder.ReplaceAllString(path, "{$1}")][strings.ToLower(rule.method)]
		kind = "application/json"
		if content, takesJSON := operation.RequestBody.Content[kind]; takesJSON {
			input = cmp.Or(input, string(must(json.Marshal(w.description.least(content.Schema)))(w.t)))
		}
	}
	if rule.method == http.MethodPost && strings.HasSuffix(rule.path, "/import") {
		kind, input = "multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=pasted\r\n\r\njob\r\n--b--\r\n"
	}
	request := must(http.NewRequestWithContext(w.t.Context(), rule.method, address, strings.NewReader(input)))(w.t)
	request.Header.Set("Content-Type", kind)
	if strings.HasSuffix(rule.path, "/stream") {
		maps.Copy(request.Header, headerOf(webSocket...))
	}
	return request
}

type apiDescription struct {
	Paths map[string]map[string]struct {
		RequestBody struct {
			Content map[string]struct{ Schema apiSchema }
		}
	}
	Components struct{ Schemas map[string]apiSchema }
}

type apiSchema struct {
	Ref        string `json:"$ref"`
	Type       any
	Enum       []any
	Required   []string
	Properties map[string]apiSchema
}

// least returns a value with only what a schema requires.
func (d apiDescription) least(schema apiSchema) any {
	switch {
	case schema.Ref != "":
		return d.least(d.Components.Schemas[strings.TrimPrefix(schema.Ref, "#/components/schemas/")])
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Type == "object":
		object := map[string]any{}
		for _, name := range schema.Required {
			object[name] = d.least(schema.Properties[name])
		}
		return object
	}
	return map[string]any{"string": "absent", "integer": 1, "boolean": false, "array": []any{}, "[array null]": []any{}}[fmt.Sprint(schema.Type)]
}
