package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
)

func TestBrowserOpensCodeServer(t *testing.T) {
	t.Parallel()
	program := needs.Program(t, "code-server")
	me := sharedServer(t).NewUser(t, "admin")
	free := needs.VacantAddress()
	// The settings and flags keep it from calling any other host.
	command := fmt.Sprintf(`mkdir -p src data/User; touch src/made-in-the-space.txt
		echo '{"workbench.startupEditor": "none", "chat.disableAIFeatures": true, "workbench.enableExperiments": false}' > data/User/settings.json
		PATH=%s:$PATH EXTENSIONS_GALLERY={} exec code-server --bind-addr %s --auth none --user-data-dir data \
			--disable-telemetry --disable-update-check --disable-workspace-trust src`, filepath.Dir(program), free)
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate(
		fmt.Sprintf("yurt {\napp \"editor\" {\nlabel = \"Editor\"\nport = %d\nhealth = \"/healthz\"\ncommand = %q\n}\n}", free.Port, command),
		"resources {\ncpu = 10\nmemory = 1500\n}")))
	b := signedIn(t, me)
	b.Press(space.Name)
	b.See("a[title=Healthy]", "Editor")
	b.Press("Apps")
	b.Press("Share with users")
	b.See("td", "Signed-in users")
	b.Press("Make private")
	b.See("td", "Only you")
	b.Audit("apps")
	b.checkConsole()

	b.Tolerate("") // from here on the console is the editor's
	inPage[bool](b, "opening the editor", `() => { const a = document.querySelector("a[title=Healthy]"); a.target = ""; a.click() }`)
	b.See(".explorer-folders-view", "made-in-the-space.txt") // the listing comes over its WebSocket
}

func TestBrowserSignsInOnTheWayToAnApp(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	space, port := spaceWithApp(t, me)
	b := openBrowser(t, me.server)
	b.Do(chromedp.Navigate(port.URL + "deep?link=1"))
	b.SignIn(me.Name, me.Password)
	b.See("body", "uri /deep?link=1")

	b.Tolerate("503")
	must(me.Stop(t.Context(), space.ID, client.UntilSettled))(t)
	b.Do(chromedp.Navigate(port.URL))
	b.See("h1", "The space is stopped")
	b.Visit("/settings/sharing")
	b.Audit("sharing")
}

func TestBrowserFilesUsageAndScripts(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate(`yurt { startup = "mkdir '<i>src'; echo no luck; exit 7" }`, "")))
	wantText(t, wantGet(t, 200, me.URL+"/api/v1/spaces/"+space.ID+"/script-log", "Authorization", "Bearer "+me.Token).Text(t), "no luck")
	wantText(t, wantGet(t, 200, me.URL+"/spaces/"+space.ID+"/vscode", "Cookie", sessionOf(t, me)).Get("Refresh"),
		"vscode://vscode-remote/ssh-remote+"+space.Name+".yurt"+strings.TrimSpace(me.Sh(t, space.ID, "pwd")))
	b := signedIn(t, me)
	b.Press(space.Name)
	b.See("[role=alert]", "7")

	t.Log("Ctrl-C ends a flood, and a reload finds the same shell with its screen")
	b.Shell(`mark=same; yes flood$((1+1))`, "flood2")
	b.Keys("c", chromedp.ModifierCtrl)
	b.Shell(`echo "calm $((6*7))"`, "calm 42")
	b.Shell(`seq 200000; echo "counted $((6*7))"`, "counted 42") // far more than the agent sends unacknowledged
	b.Visit("/spaces/" + space.ID)
	b.See(".console", "counted 42")
	b.Shell(`echo "[$mark]"`, "[same]")

	b.Press("See the script")
	b.See("#log", "no luck")

	b.Press("Files")
	b.Press("<i>src")
	b.See("section", "This folder is empty")
	note := filepath.Join(folderOf(t, "note é.txt", "dropped"), "note é.txt")
	b.Drop(note)
	b.See("tbody", "note é.txt")
	wantText(t, me.Sh(t, space.ID, "cat '<i>src/note é.txt'"), "dropped")
	b.Tolerate("409")
	b.Drop(note)
	b.See("#upload-status", "exists already")
	b.Audit("files")

	b.Press("Usage")
	b.See(".card", "of 256 MiB")
	b.Audit("usage")
	wantText(t, me.CLI(t, "usage", space.Name), "of 256 MiB", "10 MHz")
}

func TestBrowserShowsTheLastFailedRun(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	space := me.BeginSpace(t, me.NewTemplate(t, rawTemplate("", taskCommand("echo last words; exit 3")+"\nrestart {\nattempts = 0\nmode = \"fail\"\n}")))
	me.Await(t, space.ID, wire.Failed, "")
	must(me.Stop(t.Context(), space.ID, client.UntilSettled))(t)
	b := signedIn(t, me)
	b.Visit("/spaces/" + space.ID + "/logs")
	b.Press("Last failed run")
	b.See("#log", "last words")
}

func TestBrowserLoginAndProfile(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "member")
	b := signedIn(t, me)
	home := t.TempDir()
	yurt := func(args ...string) *running {
		cmd := me.Command(t, args...)
		cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		return inBackground(t, cmd)
	}
	for _, answer := range [][2]string{{"Refuse", "was refused"}, {"Approve", "as " + me.Name}} {
		login := yurt("login", me.URL)
		code := regexp.MustCompile(`\w{4}-\w{4}`).FindString(login.Expect(t, "?code="))
		b.Visit("/account/login?code=" + code)
		b.See(".login-code", code)
		b.Audit("login")
		b.Press(answer[0])
		login.Expect(t, answer[1])
		b.See("h1", "Spaces")
	}

	yurt("profile", "set", "--git-name", "Ana Lima", "--env", "A=b=c").Expect(t, "ssh-ed25519")
	b.Visit("/account")
	b.WantValue("Git name", "Ana Lima")
	b.Fill("Time zone", "Europe/Berlin")
	b.Press("Save profile")
	b.See(".flash", "saved")
	b.Audit("profile")
	wantText(t, me.CLI(t, "profile", "show"), "Europe/Berlin", "Ana Lima", "A=b=c")

	t.Log("an approval is good for its own secret, once")
	stranger := &client.Client{URL: me.URL}
	pending := must(stranger.BeginLogin(t.Context(), "laptop"))(t)
	b.Visit(strings.TrimPrefix(pending.URL, me.URL))
	if token := must(stranger.ClaimLogin(t.Context(), pending))(t); token.Secret != "" {
		t.Fatal("opening the link approved it")
	}
	b.Press("Approve")
	b.See(".flash", "signed in")
	_, err := stranger.ClaimLogin(t.Context(), wire.Login{Code: pending.Code, Secret: "wrong"})
	wantRefusal(t, err, 404)
	wantText(t, must(stranger.ClaimLogin(t.Context(), pending))(t).Secret, "yurt_")
	_, err = stranger.ClaimLogin(t.Context(), pending)
	wantRefusal(t, err, 404)
}

func TestBrowserKeepsItsScreenOverARestart(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	space, _ := bareSpace(t, s.Admin)
	b := openBrowser(t, s)
	b.UseLink()
	b.Press(space)
	b.Shell(`mark=same; echo "before $((6*7))"`, "before 42")
	b.Tolerate("net::ERR_", "WebSocket connection")
	s.Signal(t, syscall.SIGKILL)
	b.See("#terminal-status", "Reconnecting")
	s.Start(t)
	b.Shell(`echo "[$mark]"`, "[same]")
	b.See(".console", "before 42") // attaching resets the screen, so this is the replay
}
