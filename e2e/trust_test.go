package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
)

// answer is a reply whose body has been read.
type answer struct {
	Status  int
	Header  http.Header
	Cookies []*http.Cookie
	Body    string
}

// ask sends one request with pairs of header names and values, and follows no redirect.
func ask(t testing.TB, method, url string, header ...string) answer {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, url, nil))(t)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	check(t, err)
	defer reply.Body.Close()
	return answer{reply.StatusCode, reply.Header, reply.Cookies(), string(must(io.ReadAll(reply.Body))(t))}
}

var webSocket = []string{"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ=="}

func TestASessionCountsOnlyFromYurtsOwnPages(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	space := s.Admin.NewSpace(t, s.Admin.NewTemplate(t, rawTemplate("", "")))
	link := s.AdminCommand(t, "link")
	reply := ask(t, http.MethodGet, link)
	cookies := reply.Cookies
	if len(cookies) != 1 || !cookies[0].HttpOnly || cookies[0].SameSite != http.SameSiteLaxMode || cookies[0].MaxAge <= 0 {
		t.Fatalf("the link gave the cookies %+v", cookies)
	}
	wantText(t, reply.Header.Get("Content-Security-Policy"), "script-src 'self';", "frame-ancestors 'none'")
	if len(ask(t, http.MethodGet, link).Cookies) > 0 {
		t.Error("the link worked twice")
	}

	cookie := []string{"Cookie", cookies[0].Name + "=" + cookies[0].Value}
	at := s.URL + "/api/v1/spaces/" + space.ID
	exec := at + "/stream?kind=exec&command=touch&command=forged"
	for what, tc := range map[string]struct {
		method, url string
		header      []string
		want        int
	}{
		"a read":                        {"GET", at, nil, 200},
		"a read by an encoded name":     {"GET", s.URL + "/api/v1/spaces/" + space.Name + "%40admin", nil, 200},
		"a change from Yurt's page":     {"POST", at + "/start", []string{"Origin", s.URL}, 200},
		"a change from another site":    {"POST", at + "/stop", []string{"Origin", "http://elsewhere.example"}, 403},
		"a change from another port":    {"POST", at + "/stop", []string{"Origin", "http://127.0.0.1:1"}, 403},
		"a change from nowhere":         {"POST", at + "/stop", nil, 403},
		"a command by a plain link":     {"GET", exec, nil, 426},
		"a WebSocket from another site": {"GET", exec, append([]string{"Origin", "http://elsewhere.example"}, webSocket...), 403},
		"a session used as a token":     {"GET", at, []string{"Authorization", "Bearer " + cookies[0].Value}, 401},
	} {
		if got := ask(t, tc.method, tc.url, append(tc.header, cookie...)...).Status; got != tc.want {
			t.Errorf("%s: got %d, want %d", what, got, tc.want)
		}
	}
	s.Admin.Sh(t, space.ID, "test ! -e forged")
}

func TestPeopleKeepToTheirOwnSpaces(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, owner, stranger := t.Context(), s.NewUser(t, "member"), s.NewUser(t, "member")
	template := s.Admin.NewTemplate(t, rawTemplate("", ""))
	must(s.Admin.OpenTemplate(ctx, template))(t)
	space := owner.NewSpace(t, template)

	for _, ref := range []string{space.ID, space.Name, space.Name + "@" + owner.Name} {
		_, err := stranger.Space(ctx, ref)
		wantRefusal(t, err, 404, fmt.Sprintf("there is no space %q", ref))
		_, err = stranger.Delete(ctx, ref, client.NoWait)
		wantRefusal(t, err, 404)
		_, err = stranger.Stream(ctx, ref, protocol.Request{Kind: protocol.KindTerminal})
		wantRefusal(t, err, 404)
	}
	if seen := must(stranger.Spaces(ctx, wire.SpaceQuery{All: true, Owner: owner.Name}))(t); len(seen) > 0 {
		t.Errorf("a stranger lists %+v", seen)
	}
	must(s.Admin.Space(ctx, space.Name+"@"+owner.Name))(t)
	_, err := s.Admin.Exec(ctx, space.ID, wire.Exec{Command: []string{"true"}})
	wantRefusal(t, err, 403, "only its owner")

	stream := must(owner.Stream(ctx, space.ID, protocol.Request{Kind: protocol.KindExec, Command: []string{"sleep", "9999"}}))(t)
	check(t, owner.RevokeToken(ctx, must(owner.Tokens(ctx))(t)[0].ID))
	if code, err := protocol.Exec(stream, nil, io.Discard, io.Discard); err == nil {
		t.Errorf("the command ended with code %d, rather than lose its connection", code)
	}
	_, err = owner.Me(ctx)
	wantRefusal(t, err, 401)
}

func TestEveryRenderedJobIsHeldToWhatAdminsAllow(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, member := t.Context(), s.NewUser(t, "member")
	const hcl = `
variable "driver" { default = "docker" }
variable "data" { default = "datasets" }
job "j" {
  group "g" {
    volume "data" {
      type      = "host"
      source    = var.data
      read_only = true
    }
    task "dev" {
      driver = var.driver
      config { image = "any" }
    }
  }
}`
	template := s.Admin.NewTemplate(t, hcl)
	create := func(variables ...any) error {
		space, err := member.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template, Start: new(false), Variables: values(variables...)}, client.NoWait)
		if err == nil {
			member.discard(t, space.ID)
		}
		return err
	}
	check(t, create())
	wantRefusal(t, create("driver", "raw_exec"), 403, "does not isolate", "--allow no-isolation")
	wantRefusal(t, create("data", "payroll"), 403, `volume "payroll"`)
	wantRefusal(t, create("data", "yurt-abc-vol-def"), 422, "Yurt's own")
	copied := rawTemplate("volume \"home\" {\ntype = \"csi\"\nplugin_id = \"p\"\nclone_id = \"pool/yurt-abc-vol-def\"\n}", "")
	_, refusal := s.Admin.Import(ctx, unique("t"), wire.Import{Files: oneFile(copied)})
	wantRefusal(t, refusal, 422, "Yurt's own")
	must(s.Admin.OpenTemplate(ctx, template, wire.NoIsolation))(t)
	check(t, create("driver", "raw_exec"))

	riskier := strings.Replace(hcl, `image = "any"`, `privileged = true`, 1)
	if imported := must(s.Admin.Import(ctx, template, wire.Import{Files: []wire.File{{Path: "main.hcl", Content: riskier}}}))(t); !imported.Template.AdminOnly {
		t.Error("a version with a new kind of risk is open to members")
	}
	wantRefusal(t, create(), 403, "sets privileged")
}

func TestAMembersValuesCannotChooseOthersStorage(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	member := s.NewUser(t, "member")
	must(member.SetPreferences(t.Context(), wire.Preferences{Email: "victim@" + member.Name + ".example"}))(t)
	const spec = "volume \"data\" {\ntype = \"csi\"\nplugin_id = \"p\"\n%s\n}"
	for refused, tc := range map[string]struct{ spec, source, readOnly string }{
		`volume "chosen"`:           {fmt.Sprintf(spec, "id = var.x\nexternal_id = \"e\""), `"data"`, "true"},
		`a copy of "chosen"`:        {fmt.Sprintf(spec, "snapshot_id = var.x"), `"data"`, "false"},
		`volume "home-victim"`:      {"", `"home-${split("@", user.email)[0]}"`, "true"},
		`volume "team" for writing`: {"", `"team"`, `var.x == "fixed"`},
	} {
		template := s.Admin.NewTemplate(t, fmt.Sprintf(`variable "x" { default = "fixed" }
%s
job "j" {
  group "g" {
    volume "v" {
      type            = "csi"
      source          = %s
      read_only       = %s
      access_mode     = "multi-node-multi-writer"
      attachment_mode = "file-system"
    }
    task "dev" { driver = "docker" }
  }
}`, tc.spec, tc.source, tc.readOnly))
		_, err := member.Create(t.Context(), wire.NewSpace{Name: "s", Template: template, Variables: values("x", "chosen")}, client.NoWait)
		wantRefusal(t, err, 403, refused)
	}
}

func TestAnIdentityIsGoodForOneAllocation(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me := s.Admin
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("", "identity { file = true }")))
	identity := me.Sh(t, space.ID, "cat $NOMAD_SECRETS_DIR/nomad_yurt.jwt")
	admitted := func(token string) bool {
		return ask(t, http.MethodGet, s.URL+protocol.Path, "Authorization", "Bearer "+token).Status != http.StatusUnauthorized
	}
	if !admitted(identity) {
		t.Fatal("the agent's own identity is refused")
	}
	for what, token := range map[string]string{
		"Nomad's default identity": me.Sh(t, space.ID, "cat $NOMAD_SECRETS_DIR/nomad_token"),
		"a broken signature":       identity[:len(identity)-8] + "AAAAAAAA",
		"an API token":             me.Token,
	} {
		if admitted(token) {
			t.Errorf("%s is admitted as an agent", what)
		}
	}
	_, err := (&client.Client{URL: s.URL, Token: identity}).Me(t.Context())
	wantRefusal(t, err, 401)

	must(me.Restart(t.Context(), space.ID, client.UntilSettled))(t)
	await.Until(t, "the old identity is refused", func() error {
		if admitted(identity) {
			return fmt.Errorf("it is still admitted")
		}
		return nil
	})
}

// A browser sends the cookie to every port of 127.0.0.1, also to a server in a space.
func TestASessionIsOfNoUseToASpaceOnTheHostsNetwork(t *testing.T) {
	t.Parallel()
	needs.Root(t)
	needs.Program(t, "curl")
	s := sharedServer(t)
	cookie, me := sessionOf(t, s.NewUser(t, "member")), s.URL+"/api/v1/me"
	if got := ask(t, "GET", me, "Cookie", cookie).Status; got != 200 {
		t.Fatalf("the session's own user gets %d", got)
	}
	space := s.Admin.NewSpace(t, "shell", "memory", 64)
	if got := s.Admin.Sh(t, space.ID, fmt.Sprintf("curl -s -o /dev/null -w '%%{http_code}' -H 'Cookie: %s' %s", cookie, me)); got != "401" {
		t.Errorf("with the same cookie the space gets %s", got)
	}
}
