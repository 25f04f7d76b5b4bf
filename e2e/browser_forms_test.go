package e2e

import (
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

const everyKindOfVariable = `
variable "repo" {
  type        = string
  description = "The repository to clone"
}
variable "disk" { default = 20 }
variable "debug" { default = true }
variable "region" { default = "north" }
variable "tools" { default = ["git"] }
variable "hosts" { default = ["a"] }
variable "notes" { default = "" }
variable "banner" { default = "dos\r\nline" }
variable "ports" {
  type    = map(number)
  default = { web = 80 }
}
yurt {
  description = "A form with every kind of field"
  parameter "disk" {
    min       = 10
    max       = 200
    immutable = true
  }
  parameter "region" { options = ["north", "south"] }
  parameter "tools" { options = ["git", "jq"] }
  parameter "notes" { multiline = true }
  preset "large" { values = { disk = 200 } }
}`

func TestBrowserVariableForm(t *testing.T) {
	me := sharedServer(t).NewUser(t, "admin")
	template := me.NewTemplate(t, rawTemplate(everyKindOfVariable, ""))
	b := signedIn(t, me)
	b.Visit("/spaces/new?template=" + template + "&preset=large&name=typed&variables.repo=from+a+link")
	b.WantValue("Disk", "200")
	const notes = "\n  first\n\n\"second\" \\ é\n"
	b.Fill("Disk", "5")
	b.Fill("Region", "south")
	b.Fill("Hosts", "b\n\nc d\n")
	b.Fill("Notes", notes)
	b.Fill("Ports", "{ web = 81 }")
	b.Press("Debug")
	b.Press("jq")
	b.Tolerate("422")
	b.Press("Create and start")

	b.See(".field:has([name='variables.disk'][aria-invalid]:focus)", "Disk must be at least 10.")
	for label, typed := range map[string]string{
		"Name": "typed", "Repo": "from a link", "Disk": "5", "Region": "south", "Notes": notes, "Debug": "false", "jq": "true",
	} {
		b.WantValue(label, typed)
	}
	b.Fill("Disk", "50")
	b.Press("Create and start")
	b.See("h1", "typed")
	b.Visit("/account") // a terminal would log its broken connection when the space is deleted

	space := must(me.Space(t.Context(), "typed"))(t)
	defer me.discard(t, space.ID)
	want := values("repo", "from a link", "disk", 50, "debug", false, "region", "south", "tools", []string{"git", "jq"},
		"hosts", []string{"b", "c d"}, "notes", notes, "banner", "dos\r\nline", "ports", map[string]int{"web": 81})
	if !reflect.DeepEqual(space.Variables, want) {
		t.Errorf("the space has\n%s, want\n%s", space.Variables, want)
	}
}

func TestBrowserTextStaysText(t *testing.T) {
	const markup = `</textarea></pre><img id=planted src=x>`
	me := sharedServer(t).NewUser(t, "admin")
	template := unique("t")
	source := rawTemplate(`variable "v" { default = "`+markup+`" }`+"\n"+`yurt { description = "`+markup+`" }`, taskCommand("echo '"+markup+"'; exit 1"))
	must(me.Import(t.Context(), template, wire.Import{Files: oneFile(source), Message: markup}))(t)
	must(me.CreateToken(t.Context(), wire.NewToken{Name: markup}))(t)
	space := me.BeginSpace(t, template)
	b := signedIn(t, me)
	b.Tolerate("404")
	for _, page := range [][2]string{
		{"/spaces/" + space.ID, "#space .notice"}, // the failure arrives as a live update
		{"/spaces/" + space.ID + "/logs", "#log"},
		{"/spaces/" + space.ID + "/timeline", ".timeline"},
		{"/spaces/" + space.ID + "/details", ".facts"},
		{"/spaces/new?template=" + template + "&name=" + url.QueryEscape(`">`+markup), ".header"},
		{"/spaces/new?template=" + url.QueryEscape(markup), ".empty"},
		{"/templates?search=" + template, ".tile"},
		{"/templates/" + template + "/history", "tbody"},
		{"/templates/" + template + "/preview", "pre"},
		{"/templates/-/editor?template=" + template, ".cm-content"},
		{"/account", "tbody"},
	} {
		b.Visit(page[0])
		b.See(page[1], markup)
		if b.Count("#planted") > 0 {
			t.Errorf("%s made an element of the text", page[0])
		}
	}
}

func TestBrowserAccount(t *testing.T) {
	s := sharedServer(t)
	b := signedIn(t, s.NewUser(t, "admin"))
	b.Tolerate("401", "403", "422")
	name := unique("new")
	b.Press("Users")
	b.Fill("Username", name)
	b.Fill("E-mail", "new@example.com")
	b.Fill("Password", "first password")
	b.Press("Add user")
	b.See(".flash", name)
	b.Visit("/users?search=" + name)
	b.See("tbody", name)
	b.Press("Sign out")
	b.See("h1", "Sign in")

	b.Visit("/account")
	b.SignIn(name, "wrong")
	b.See("[role=alert]", "do not match")
	b.WantValue("Username", name)
	b.WantValue("Password", "")
	b.SignIn(name, "first password")
	b.See("h1", name)

	b.Fill("Current password", "wrong")
	b.Fill("New password", "second password")
	b.Press("Set password")
	b.See(".fault", "Current password is not your password.")
	b.Fill("Current password", "first password")
	b.Fill("New password", "second password")
	b.Press("Set password")
	b.See(".flash", "password is set")

	b.Fill("Name", "npm")
	b.Fill("Value", "hush")
	b.Press("Save secret")
	b.See("tbody", "npm")

	b.Fill("Token name", "laptop")
	b.Press("Create token")
	api := &client.Client{URL: s.URL, Token: inPage[string](b, "the token shows", `() => document.querySelector(".notice .command code").textContent`)}
	must(api.Me(t.Context()))(t)
	b.Press("Revoke")
	b.Press("Revoke")
	b.See(".flash", "revoked")
	_, err := api.Me(t.Context())
	wantRefusal(t, err, http.StatusUnauthorized)

	for _, path := range []string{"/users", "/settings", "/templates/-/import", "/templates/-/editor", "/templates/shell/settings", "/templates/shell/export"} {
		b.Visit(path)
		b.See(".empty", "ask an admin")
	}
}

// unfollowed sends a request and returns the reply as it is, even a redirect.
func unfollowed(t *testing.T, method, url, form string, header ...string) (status int, location string, cookies []*http.Cookie) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(form)))(t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	check(t, err)
	defer reply.Body.Close()
	return reply.StatusCode, reply.Header.Get("Location"), reply.Cookies()
}

func TestSignInLinkIsSpentOnlyOnPurpose(t *testing.T) {
	link := regexp.MustCompile(`http\S+`).FindString(sharedServer(t).AdminCommand(t, "link"))
	for _, step := range []struct {
		method  string
		header  []string
		status  int
		signsIn bool
	}{
		{http.MethodHead, nil, http.StatusOK, false},
		{http.MethodGet, []string{"Sec-Fetch-Site", "cross-site"}, http.StatusOK, false},
		{http.MethodGet, []string{"Sec-Fetch-Site", "same-site"}, http.StatusOK, false},
		{http.MethodGet, []string{"Sec-Fetch-Site", "none", "Sec-Purpose", "prefetch"}, http.StatusOK, false},
		{http.MethodPost, nil, http.StatusSeeOther, true},
		{http.MethodGet, nil, http.StatusUnauthorized, false},
	} {
		if status, _, cookies := unfollowed(t, step.method, link, "", step.header...); status != step.status || (len(cookies) > 0) != step.signsIn {
			t.Errorf("%+v: got status %d and %d cookies", step, status, len(cookies))
		}
	}
}

func TestSignInLeadsOnlyToLocalPaths(t *testing.T) {
	me := sharedServer(t).NewUser(t, "member")
	for next, want := range map[string]string{
		"/templates?a=b": "/templates?a=b", "//example.com": "/spaces", `/\example.com`: "/spaces", "/\t/example.com": "/spaces", "https://example.com": "/spaces",
	} {
		form := url.Values{"username": {me.Name}, "password": {me.Password}, "next": {next}}
		if _, location, _ := unfollowed(t, http.MethodPost, me.URL+"/signin", form.Encode()); location != want {
			t.Errorf("with next=%q, signing in leads to %q, want %q", next, location, want)
		}
	}
}
