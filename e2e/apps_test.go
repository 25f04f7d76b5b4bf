package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

func TestAppsPassThrough(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	space, port := spaceWithApp(t, me)
	token := []string{"Yurt-Token", me.Token}
	wantText(t, me.CLI(t, "ports", space.Name), port.URL, "listening", "owner")
	wantOutput(t, me.Command(t, "open", space.Name), port.URL+"\n")

	reply := wantGet(t, 200, port.URL+"a%2Fb/c?x=1;y=%zz", "Yurt-Token", me.Token, "Authorization", "Bearer the-app's",
		"Cookie", `a="1 2"; yurt_app=yurt_1; b={"c":3}; __Host-yurt_session=yurt_2`)
	seen := reply.Text(t)
	wantText(t, seen, "uri /a%2Fb/c?x=1;y=%zz", "host "+strings.Trim(port.URL[len("http:"):], "/"), "Bearer the-app's", `Cookie: a="1 2"; b={"c":3}`+"\r\n")
	if cookies := reply.Values("Set-Cookie"); len(cookies) != 1 || cookies[0] != "own=1" || reply.Get("Content-Security-Policy") != "" {
		t.Errorf("the reply's headers are %v, want the app's own cookie alone", reply.Header)
	}
	again := wantGet(t, 200, port.URL, "Authorization", "Bearer "+me.Token).Text(t)
	if strings.Contains(seen+again, "yurt_") {
		t.Errorf("a credential of Yurt's reached the app:\n%s%s", seen, again)
	}
	wantText(t, again, regexp.MustCompile(`peer .*\n`).FindString(seen)) // the connection is reused
	echoing(t, port.URL, token...)
	must(wantGet(t, 200, port.URL+"drip", token...).Read(make([]byte, 1)))(t)

	t.Log("a port of the node that is not the space's own is not served")
	other := httptest.NewServer(testApp())
	defer other.Close()
	wantText(t, wantGet(t, 503, atPort(port, other.URL[len("http://127.0.0.1:"):]), token...).Text(t), "nothing in the space listens")

	t.Log("not even if the template has an app for it, whose health check it passes")
	var checks atomic.Int32
	neighbour := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { checks.Add(1) }))
	defer neighbour.Close()
	taken := fmt.Sprintf("yurt {\napp \"web\" {\nport = %s\nhealth = \"/\"\ncommand = \"sleep 999\"\n}\n}", neighbour.URL[len("http://127.0.0.1:"):])
	second := me.NewSpace(t, me.NewTemplate(t, rawTemplate(taken, "")))
	await.Until(t, "it has been checked again and again", func() error {
		if checks.Load() < 3 {
			return errors.New("not yet")
		}
		return nil
	})
	wantGet(t, 503, awaitPort(t, me, second.ID, "starting").URL, token...)

	must(me.Stop(t.Context(), space.ID, client.UntilSettled))(t)
	wantText(t, wantGet(t, 503, port.URL, "Yurt-Token", me.Token, "Accept", "text/html").Text(t), "The space is stopped")
}

func TestAppsUnderADomain(t *testing.T) {
	t.Parallel()
	options := localMode("raw_exec")
	options.Flags = append(options.Flags, "--apps-domain=*.apps.test")
	me := startServer(t, options).Admin
	app := httptest.NewServer(testApp())
	defer app.Close()
	number := app.URL[len("http://127.0.0.1:"):]
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("yurt {\napp \"web\" {\nport = "+number+"\npath = \"/lab\"\n}\n}", "")))
	url := "http://" + number + "-" + space.ID + ".apps.test" + strings.TrimPrefix(me.URL, "http://127.0.0.1") + "/lab"
	wantOutput(t, me.Command(t, "open", space.Name, "web"), url+"\n")
	wantText(t, wantGet(t, 200, url, "Yurt-Token", me.Token).Text(t), "uri /lab")

	t.Log("a declared app that is down says so, also to a request with a body")
	app.Close()
	wantGet(t, 503, url, "Yurt-Token", me.Token) // unlike a POST, this is tried again if it meets a connection that just closed
	for range 3 {
		wantText(t, wantStatus(t, 503, "POST", url, strings.NewReader("unread"), "Yurt-Token", me.Token).Text(t), number)
	}
}

func TestAppsArePrivate(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me, stranger := s.NewUser(t, "admin"), s.NewUser(t, "admin")
	_, port := spaceWithApp(t, me)
	origin, sibling := strings.TrimSuffix(port.URL, "/"), atPort(port, "1")
	session := sessionOf(t, me)
	wantGet(t, 401, port.URL)
	wantGet(t, 401, port.URL, "Cookie", session)
	wantGet(t, 404, port.URL, "Yurt-Token", stranger.Token)
	wantGet(t, 404, wantGet(t, 303, port.URL, "Accept", "text/html").Get("Location"), "Cookie", sessionOf(t, stranger))
	wantGet(t, 404, s.URL+"/apps/open?app=example.com", "Cookie", session)

	t.Log("a ticket works once, at its own app, and leads nowhere else")
	entrance := entranceTo(t, port.URL+"/example.com/?q=1", session)
	wantGet(t, 401, strings.Replace(entrance, port.URL, sibling, 1))
	entered := wantGet(t, 303, entrance)
	if to := entered.Get("Location"); to != port.URL+"/example.com/?q=1" {
		t.Errorf("the entrance leads to %s", to)
	}
	wantGet(t, 401, entrance)

	t.Log("the pass opens that app alone, and only for its own pages and for links")
	pass := cookieIn(entered)
	secret := strings.TrimPrefix(pass, "yurt_app=")
	wantGet(t, 200, port.URL, "Cookie", pass)
	wantGet(t, 401, sibling, "Cookie", pass)
	wantGet(t, 401, s.URL+"/api/v1/me", "Cookie", "yurt_session="+secret)
	wantGet(t, 401, s.URL+"/api/v1/me", "Authorization", "Bearer "+secret)
	wantGet(t, 200, port.URL, "Cookie", pass, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document")
	wantGet(t, 403, port.URL, "Cookie", pass, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "iframe")
	wantStatus(t, 403, "POST", port.URL, nil, "Cookie", pass, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document")
	wantGet(t, 403, port.URL+"ws", "Cookie", pass, "Origin", strings.TrimSuffix(sibling, "/"))
	wantStatus(t, 403, "POST", s.URL+"/signout", nil, "Cookie", session, "Origin", origin)

	t.Log("it dies with its session")
	open := echoing(t, port.URL, "Cookie", pass, "Origin", origin)
	wantStatus(t, 303, "POST", s.URL+"/signout", nil, "Cookie", session, "Origin", s.URL)
	wantCutOff(t, open)
	wantGet(t, 401, port.URL, "Cookie", pass)
}

func TestAppsCanBeShared(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	me, guest := s.NewUser(t, "admin"), s.NewUser(t, "member")
	space, port := spaceWithApp(t, me)
	number, asGuest := strconv.Itoa(port.Port), []string{"Yurt-Token", guest.Token}
	wantRefusal(t, guest.Share(t.Context(), space.ID, port.Port, wire.SignedIn), 404)

	wantText(t, me.CLI(t, "ports", space.Name, "--share", number), "users")
	open := echoing(t, port.URL, asGuest...)
	wantGet(t, 401, port.URL)
	wantGet(t, 404, atPort(port, "1"), asGuest...)
	me.CLI(t, "ports", space.Name, "--unshare", number)
	wantCutOff(t, open)

	t.Log("anyone gets in only while an admin allows it")
	wantExit(t, me.Command(t, "ports", space.Name, "--share", number, "--public"), 1, "an admin can allow it")
	wantRefusal(t, guest.SetAppPolicy(t.Context(), wire.AppPolicy{AllowPublic: true}), 403)
	me.CLI(t, "sharing", "--allow-public")
	me.CLI(t, "ports", space.Name, "--share", number, "--public")
	open = echoing(t, port.URL)
	me.CLI(t, "sharing", "--allow-public=false")
	wantCutOff(t, open)
	wantGet(t, 401, port.URL)

	t.Log("a share ends with the run")
	check(t, me.Share(t.Context(), space.ID, port.Port, wire.SignedIn))
	must(me.Restart(t.Context(), space.ID, client.UntilSettled))(t)
	wantGet(t, 404, port.URL, asGuest...)
}

func TestAStalledSpaceStallsNoOther(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	stalled, stalledPort := spaceWithApp(t, me)
	healthy, port := spaceWithApp(t, me)
	token := []string{"Yurt-Token", me.Token}
	works := func() {
		must(io.CopyN(io.Discard, wantGet(t, 200, port.URL+"source", token...), 8<<20))(t) // and then never read again
		echoing(t, port.URL, token...)
		wantText(t, me.Sh(t, healthy.ID, "echo here"), "here")
	}
	agent := must(strconv.Atoi(strings.TrimSpace(me.Sh(t, stalled.ID, "echo $PPID"))))(t)
	stuck := echoing(t, stalledPort.URL, token...)
	wantGet(t, 200, stalledPort.URL+"source", token...)

	check(t, syscall.Kill(agent, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(agent, syscall.SIGCONT) }() // it is gone unless the test failed
	go func() { _, _ = io.Copy(stuck.NetConn(), endless{}) }()
	works()

	check(t, syscall.Kill(agent, syscall.SIGKILL))
	works()
}
