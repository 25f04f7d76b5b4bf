package e2e

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
)

// A pageForm is a form as a page draws it, or the query of a link.
type pageForm struct {
	method, action string
	values         url.Values
	typed          []string // the fields that take text, but for passwords and secrets
	secret         []string
	required       []string
	hidden         bool // in a closed dialog
}

func attribute(node *html.Node, name string) (value string, has bool) {
	for _, attr := range node.Attr {
		if attr.Key == name {
			return attr.Val, true
		}
	}
	return "", false
}

func inClosedDialog(node *html.Node) bool {
	for outer := range node.Ancestors() {
		if _, open := attribute(outer, "open"); outer.Data == "dialog" && !open {
			return true
		}
	}
	return false
}

// readPage returns a page's forms and links, and whether it shows why a form was refused.
func readPage(t *testing.T, path, page string) (forms []pageForm, tells bool) {
	for node := range must(html.Parse(strings.NewReader(page)))(t).Descendants() {
		id, _ := attribute(node, "id")
		class, _ := attribute(node, "class")
		tells = tells || (id == "refusal" || class == "fault lines") && !inClosedDialog(node)
		if href, _ := attribute(node, "href"); node.Data == "a" && strings.HasPrefix(href, "/") {
			address := must(url.Parse(href))(t)
			forms = append(forms, pageForm{method: "GET", action: address.Path, values: address.Query()})
		}
		if node.Type == html.ElementNode && node.Data == "form" {
			method, _ := attribute(node, "method")
			action, _ := attribute(node, "action")
			action, _, _ = strings.Cut(action, "#")
			form := pageForm{method: strings.ToUpper(cmp.Or(method, "get")), action: cmp.Or(action, path), values: url.Values{}, hidden: inClosedDialog(node)}
			for field := range node.Descendants() {
				form.add(field)
			}
			forms = append(forms, form)
		}
	}
	return forms, tells
}

func (f *pageForm) add(field *html.Node) {
	name, named := attribute(field, "name")
	kind, _ := attribute(field, "type")
	value, _ := attribute(field, "value")
	if _, checked := attribute(field, "checked"); !named || kind == "file" {
		return
	} else if (kind == "checkbox" || kind == "radio" || field.Data == "button") && !checked {
		if !f.values.Has(name) {
			f.values[name] = nil // known, though not sent
		}
		return
	}
	for inner := range field.Descendants() {
		option, _ := attribute(inner, "value")
		if _, selected := attribute(inner, "selected"); inner.Data == "option" && (selected || inner == field.FirstChild) {
			value = option
		} else if field.Data == "textarea" {
			value = inner.Data
		}
	}
	f.values.Add(name, value)
	if _, required := attribute(field, "required"); required {
		f.required = append(f.required, name)
	}
	if kind == "password" || name == "value" && strings.HasSuffix(f.action, "/secrets") {
		f.secret = append(f.secret, name)
	} else if field.Data == "textarea" || field.Data == "input" && !slices.Contains([]string{"hidden", "checkbox", "radio"}, kind) {
		f.typed = append(f.typed, name)
	}
}

// goodValues fill in the fields that a page leaves empty, by name.
var goodValues = map[string]string{
	"name": ":new", "username": ":new", "email": ":new@example.com", "url": ":listener", "value": "v", "message": "m", "user": ":users",
	"pasted": ":job", "spec": ":spec", "existing": "absent", "size": "100GiB", "events": "webhook.test", "code": "123456", "new": "a good password",
}

func (g *provingGround) pathOf(route string) (path, last string) {
	parts := strings.Split(route, "/")
	for at, part := range parts {
		if strings.HasPrefix(part, ":") {
			last = kindIn(parts, at)
			if last == "spaces" && !regexp.MustCompile(`/(delete|transfer|stop|restart|start|settings|edit|pin|variables)$`).MatchString(route) {
				last = "running"
			} else if route == "/volumes/:volume/groups" {
				last = "shared"
			}
			parts[at] = g.thing(last)
		}
	}
	return strings.Join(parts, "/"), last
}

// crawl returns, for each of the dashboard's routes, what its forms, the links to it and the route table send it.
func (g *provingGround) crawl(rules []routeRule) map[string]pageForm {
	for kind := range recipes {
		if kind != "busy" {
			g.thing(kind) // so that the pages have rows, with their forms
		}
	}
	pages := []string{"/spaces/new?template=" + g.thing("used"), "/volumes/" + g.thing("shared"), "/spaces?only=unused&all=1"}
	for _, rule := range rules {
		if rule.method == http.MethodGet {
			path, _ := g.pathOf(rule.path)
			pages = append(pages, path)
		}
	}
	var found []pageForm
	for _, page := range pages {
		forms, _ := readPage(g.t, page, g.send("GET", page, "").Body)
		found = append(found, forms...)
	}
	byRoute := map[string]pageForm{}
	for _, rule := range rules {
		merged := pageForm{values: must(url.ParseQuery(strings.TrimPrefix(rule.input, "?")))(g.t)}
		matches := regexp.MustCompile("^" + placeholder.ReplaceAllString(rule.path, "[^/]+") + "$")
		for _, form := range found {
			if form.method != rule.method || !matches.MatchString(form.action) {
				continue
			}
			if rule.method == http.MethodGet {
				maps.Copy(merged.values, form.values)
			} else if len(form.values) >= len(merged.values) {
				merged = form
			}
		}
		byRoute[rule.String()] = merged
	}
	return byRoute
}

// submit sends a route's form, filled in well but for one field.
func (g *provingGround) submit(rule routeRule, form pageForm, field, value string) (path string, sent url.Values, reply answer) {
	path, last := g.pathOf(rule.path)
	sent = maps.Clone(form.values)
	for _, name := range slices.Concat(form.typed, form.secret, form.required) {
		if sent.Get(name) == "" && (slices.Contains(form.required, name) || name == "events" || name == "pasted") {
			sent.Set(name, g.fill(cmp.Or(goodValues[name], ":users"), func(thing string) string { return thing }))
		}
	}
	if dialled(field) {
		value = g.listener + value
	}
	sent.Set(field, value)
	if rule.method == http.MethodGet {
		return path, sent, g.send("GET", path+"?"+sent.Encode(), "")
	}
	body, kind := sent.Encode(), "application/x-www-form-urlencoded"
	if strings.HasSuffix(path, "/import") {
		body, kind = "", "multipart/form-data; boundary=b"
		for name := range sent {
			body += "--b\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\n" + sent.Get(name) + "\r\n"
		}
		body += "--b--\r\n"
	}
	reply = g.send("POST", path, body, "Content-Type", kind)
	if reply.Status == http.StatusSeeOther && usesUp("POST", path, last) {
		delete(g.things, last)
	}
	return path, sent, reply
}

// whatIsLost says what a page that refuses a form fails to keep or to tell, if anything.
func whatIsLost(t *testing.T, form pageForm, path string, sent url.Values, page string) string {
	forms, tells := readPage(t, path, page)
	if !tells {
		return "the page does not show why"
	}
	asShown := strings.NewReplacer("\x00", "\ufffd", "\r\n", "\n").Replace
	for _, name := range form.typed {
		if !slices.ContainsFunc(forms, func(again pageForm) bool {
			return again.action == path && !again.hidden && again.values.Get(name) == asShown(sent.Get(name))
		}) {
			return "the page does not keep " + name
		}
	}
	for _, name := range form.secret {
		if slices.ContainsFunc(forms, func(again pageForm) bool { return again.action == path && again.values.Get(name) != "" }) {
			return "the page gives back " + name
		}
	}
	return ""
}

func (g *provingGround) spoil(rule routeRule, form pageForm, field string) {
	oversized := strings.Repeat("a", 300<<10)
	isTyped := rule.method == http.MethodPost && slices.Contains(slices.Concat(form.typed, form.secret), field)
	isFile := field == "content" || field == "pasted"
	for _, value := range slices.Concat(unstorable, []string{oversized, "", "-1", "99999999999", "a\r\n%_\\'\"<b>🙂"}) {
		path, sent, reply := g.submit(rule, form, field, value)
		refused, wrong := reply.Status >= http.StatusBadRequest, ""
		switch {
		case reply.Status >= http.StatusInternalServerError:
			wrong = "the server failed"
		case !refused && !isFile && (value == unstorable[0] || isTyped && value == oversized):
			wrong = "it should be refused"
		case refused && isTyped:
			wrong = whatIsLost(g.t, form, path, sent, reply.Body)
		}
		if wrong != "" {
			g.t.Errorf("%s with %s = %.20q: %s; got %d %.200s", rule, field, value, wrong, reply.Status, explanation.FindString(reply.Body))
		}
	}
}

func TestBadInputToTheDashboard(t *testing.T) {
	t.Parallel()
	needs.Root(t) // for snapshots
	g := newProvingGround(t)
	elsewhere := regexp.MustCompile(`^/(api/|agent/|assets/|debug/|signout)`)
	rules := slices.DeleteFunc(readRouteTable(t), func(rule routeRule) bool { return rule.method == "HEAD" || elsewhere.MatchString(rule.path) })
	forms, fields := g.crawl(rules), 0
	for _, rule := range rules {
		form := forms[rule.String()]
		for _, field := range slices.Sorted(maps.Keys(form.values)) {
			g.spoil(rule, form, field)
			fields++
		}
		if path, last := g.pathOf(rule.path); last != "" {
			for _, value := range []string{unstorable[0], unstorable[1], "99999999999", strings.Repeat("a", 100<<10)} {
				spoilt := strings.Replace(path, "/"+g.thing(last), "/"+url.PathEscape(value), 1)
				if reply := g.send(rule.method, spoilt, ""); reply.Status >= http.StatusInternalServerError {
					t.Errorf("%s with %.20q in its path got %d", rule, value, reply.Status)
				}
			}
		}
	}
	if t.Logf("%d fields on %d routes", fields, len(rules)); fields < 100 {
		t.Errorf("the crawl found only %d fields", fields)
	}

	t.Log("a form that cannot be read does not pass for an empty one")
	defaults := wire.JobDefaults{NodePool: "kept"}
	check(t, g.server.Admin.SetJobDefaults(t.Context(), defaults))
	for body, want := range map[string]string{"node_pool=%zz": "cannot be read", "a=" + strings.Repeat("a", 16<<20): "at most 16 MiB"} {
		wantText(t, g.send("POST", "/settings/defaults", body, "Content-Type", "application/x-www-form-urlencoded").Body, want)
	}
	if got := must(g.server.Admin.JobDefaults(t.Context()))(t); got.NodePool != defaults.NodePool {
		t.Errorf("the defaults became %+v", got)
	}
	g.wantOnlyText()
}

func TestBrowserRefusedDialogAndTheAPIReference(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	name, _ := bareSpace(t, me)
	me.CLI(t, "stop", name)
	b := signedIn(t, me)
	b.Tolerate("status of 4")
	b.Visit("/spaces/" + name + "/settings")
	b.Press("Transfer")
	b.Fill("New owner", "nobody-at-all")
	b.Press("Transfer")
	b.See("dialog:modal :is(#refusal, .fault)", "nobody-at-all")
	b.WantValue("New owner", "nobody-at-all")
	b.Audit("refused-dialog")
	b.Press("Cancel")

	b.Visit("/account")
	b.Press("API reference")
	b.See("h1", "API reference")
	b.Audit("api-reference")
	b.Press("Create a webhook")
	b.See("#create-a-webhook", "NewWebhook")
	b.See("#NewWebhook", "At most 2,000 characters")
	b.Audit("api-topic")
	for _, op := range describedOperations(t) {
		topic := "/api/v1/docs/" + strings.Split(op.path, "/")[1]
		wantText(t, ask(t, "GET", me.URL+topic, "Authorization", "Bearer "+me.Token).Body, "<code>"+op.path+"</code>")
	}
}
