package e2e

import (
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowserStory(t *testing.T) {
	s := startServer(t, localMode("raw_exec"))
	b := openBrowser(t, s)
	b.UseLink()
	b.Press("Start with a shell")
	b.WantValue("Name", "shell")
	b.Fill("Name", "My-First")
	b.Press("Create and start")
	b.See("h1", "my-first")
	b.Shell(`echo "kept $((6*7)) é" > ~/note; mark=same; cat ~/note`, "kept 42 é")
	space := must(s.Admin.Space(t.Context(), "my-first"))(t)

	t.Log("the shell learns the size of the window")
	b.Shell(`wide=$(stty size | cut -d' ' -f2); echo "measured $((1+1))"`, "measured 2")
	b.Do(chromedp.EmulateViewport(900, 700))
	b.Shell(`until [ $(stty size | cut -d' ' -f2) -lt $wide ]; do sleep 0.05; done; echo "narrower $((1+1))"`, "narrower 2")

	t.Log("each named terminal is a shell of its own, and runs on")
	b.Press("New terminal")
	b.Fill("Name", "build")
	b.Press("Open")
	b.Shell(`echo "[${mark:-fresh}]"`, "[fresh]")
	b.Shell("exit 3", "ended with code 3")
	b.Keys(kb.Enter)
	b.Shell(`echo "again $((1+1))"`, "again 2")
	b.Press("main")
	b.See(".console-bar", "build")
	b.Shell(`echo "[$mark]"`, "[same]")

	t.Log("the same shell is back after the server restarts")
	b.Tolerate("net::ERR_", "WebSocket connection")
	s.Signal(t, syscall.SIGTERM)
	b.See("#terminal-status", "Reconnecting")
	s.Start(t)
	b.Shell(`echo "[still $mark]"`, "[still same]")

	b.Press("Stop")
	b.See("#space .state", "Stopped")
	b.Press("Start")
	b.Shell(`echo "[${mark:-new}] $(cat ~/note)"`, "[new] kept 42 é")

	b.Press("Timeline")
	b.See(".timeline", "Stop requested by admin")
	b.Press("Delete")
	b.See("dialog li", "home")
	b.Press("Delete")
	b.See(".empty", "Pitch your first space")
	if held := heldInNomad(t, s, space); len(held) > 0 {
		t.Errorf("Nomad still holds %v", held)
	}
}

func TestBrowserListAndLogsAreLive(t *testing.T) {
	me := sharedServer(t).NewUser(t, "admin")
	template := me.NewTemplate(t, rawTemplate(`yurt { startup = "echo from the script" }`,
		taskCommand(`echo first line; until [ -e $HOME/go ]; do sleep 0.05; done; echo later line; exec sleep 600`)))
	b := signedIn(t, me)
	space, other := me.NewSpace(t, template), me.BeginSpace(t, template)
	b.See("#space-"+space.ID, "Running")
	b.See("tbody", other.Name)

	b.typeSearch(space.Name)
	b.See("tbody tr:only-child", space.Name)
	b.Press(space.Name)
	b.Press("Logs")
	b.See("#log", "first line")
	me.Sh(t, space.ID, "touch $HOME/go")
	b.See("#log", "later line")
	b.Press("Scripts and apps")
	b.See("#log", "from the script")

	b.Visit("/spaces?search=" + space.Name)
	b.Press("Stop")
	b.See("#space-"+space.ID, "Stopped")

	t.Log("a page moves on when its space is deleted elsewhere")
	b.Press(space.Name)
	b.See("h1", space.Name)
	me.discard(t, space.ID)
	b.See("h1", "Spaces")
}
