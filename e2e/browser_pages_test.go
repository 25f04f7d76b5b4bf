package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/internal/pgtest"
)

// A look is a size of window and a colour scheme.
type look struct {
	scheme        string
	width, height int64
}

var looks = []look{{"light", 1280, 800}, {"dark", 375, 740}}

// Audit checks the page in each look with axe-core, that Tab can reach each control, and that it does not scroll sideways.
// With YURT_SCREENSHOTS set to a folder, it also saves a picture of each.
func (b *browser) Audit(name string) {
	b.t.Helper()
	if pgtest.Chosen() { // a page looks the same on either database
		return
	}
	axe, err := os.ReadFile(filepath.Join(needs.RepoRoot(), "web/node_modules/axe-core/axe.min.js"))
	if err != nil {
		needs.Missing(b.t, "axe-core, from `make web/node_modules`")
	}
	b.See("body", "") // a page on its way out would take axe with it
	must(chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(axe)+";true")))(b.t)
	for _, look := range looks {
		b.wear(look)
		faults := inPage[[]string](b, "auditing "+name, `async () => {
			await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
			const { violations } = await axe.run({preload: false, resultTypes: ["violations"]});
			const faults = violations.flatMap((v) => v.nodes.map((n) => v.id + ": " + n.html + "\n" + n.failureSummary));
			const focused = document.activeElement;
			const controls = "a[href], summary, :is(button, input, select, textarea):enabled";
			for (const control of (document.querySelector("dialog[open]") ?? document).querySelectorAll(controls)) {
				if (!control.checkVisibility({visibilityProperty: true})) continue;
				control.focus({preventScroll: true});
				if (control.tabIndex < 0 || document.activeElement !== control) faults.push("the keyboard cannot reach " + control.outerHTML);
			}
			document.activeElement.blur();
			focused.focus({preventScroll: true});
			const { scrollWidth, clientWidth } = document.documentElement;
			return scrollWidth > clientWidth ? [...faults, "it scrolls sideways"] : faults;
		}`)
		for _, fault := range faults {
			b.t.Errorf("page %s, %v: %s", name, look, fault)
		}
	}
	if folder := os.Getenv("YURT_SCREENSHOTS"); folder != "" {
		for _, look := range append([]look{{"dark", 1280, 800}, {"light", 375, 740}}, looks...) {
			b.wear(look)
			picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t)
			check(b.t, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%d-%s-%s.png", look.width, look.scheme, name)), picture, 0o644))
		}
	}
	b.wear(looks[0])
}

func (b *browser) wear(look look) {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(look.width, look.height))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))(b.t)
}

func TestBrowserEveryPage(t *testing.T) {
	s := startServer(t, localMode("raw_exec"))
	b := openBrowser(t, s)
	b.Visit("/")
	b.Audit("signin")
	b.UseLink()
	b.Audit("first-run")

	t.Log("settings and a starter, which also give the pages something to show")
	b.Press("Settings")
	b.Fill("Datacenters", "dc1, *")
	b.Focus("[name='env.0.0']")
	b.Keys("EDITOR" + kb.Tab + "vi")
	b.Press("Save defaults")
	b.See(".flash", "defaults are saved")
	b.Audit("settings")
	b.Press("Globals")
	b.Fill("Name", "registry")
	b.Fill("Value", "registry.example.com")
	b.Press("Save global")
	b.See("tbody", "registry.example.com")
	b.Audit("globals")
	b.Visit("/templates")
	b.Press("Install")
	b.See(".flash", "Version 1 is published")
	b.Audit("starter")

	name := s.Admin.NewTemplate(t, rawTemplate("", taskCommand("echo no such setting; exit 1")))
	failed := "/spaces/" + s.Admin.BeginSpace(t, name).ID
	must(s.Admin.Import(t.Context(), name, wire.Import{Files: oneFile(rawTemplate(everyKindOfVariable, "env {\nT = secret.token\n}")), Message: "Add a form"}))(t)
	running := s.Admin.NewSpace(t, "shell")
	if editor := s.Admin.Sh(t, running.ID, "printf %s $EDITOR"); editor != "vi" {
		t.Errorf("with the job defaults, EDITOR is %q", editor)
	}
	space, template := "/spaces/"+running.ID, "/templates/"+name
	b.Tolerate("404")
	for _, page := range []struct{ name, path, ready string }{
		{"failed", failed, ".notice.danger"},
		{"spaces", "/spaces?all=true", "tbody"},
		{"choose", "/spaces/new", ".tile"},
		{"new-space", "/spaces/new?template=" + name, "form"},
		{"terminal", space, ".xterm-cursor"},
		{"logs", failed + "/logs", "#log:not(:empty)"},
		{"timeline", space + "/timeline", ".timeline"},
		{"details", space + "/details", ".facts"},
		{"templates", "/templates", ".tile"},
		{"import", "/templates/-/import", "form"},
		{"template", template, "tbody"},
		{"history", template + "/history", ".diff"},
		{"template-settings", template + "/settings", "form"},
		{"editor", "/templates/-/editor?template=" + name, ".finding"},
		{"users", "/users", "tbody"},
		{"account", "/account", "form"},
		{"missing", "/nowhere", ".empty"},
	} {
		b.Visit(page.path)
		b.See(page.ready, "")
		b.Audit(page.name)
	}
	b.Visit(space + "/details")
	b.Press("Delete")
	b.Audit("dialog")

	t.Log("a long list comes in pages")
	for i := range 51 {
		must(s.Admin.Create(t.Context(), wire.NewSpace{Name: fmt.Sprintf("many-%02d", i), Template: "shell", Start: new(false)}, client.NoWait))(t)
	}
	b.Visit("/spaces?search=many")
	b.Press("Next page")
	b.See("tbody tr:only-child", "many-50")
}
