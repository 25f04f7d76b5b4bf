package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// focusedText returns the words of what has the focus, and fails the test unless a ring shows where that is.
func (b *browser) focusedText() string {
	b.t.Helper()
	return inPage[string](b, "the focus shows", `() => {
		const focused = document.activeElement;
		if (focused !== document.body && getComputedStyle(focused).outlineStyle === "none") throw "no ring on " + focused.outerHTML;
		return focused === document.body ? "" : (focused.ariaLabel ?? (focused.labels?.[0] ?? focused).textContent).trim();
	}`)
}

// tabTo presses Tab until the focus is on something whose text starts as given.
func (b *browser) tabTo(text string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	var passed []string
	for at := b.focusedText(); !strings.HasPrefix(at, text); at = b.focusedText() {
		if passed = append(passed, at); len(passed) > 60 {
			b.t.Fatalf("Tab does not reach %s, only %q", text, passed)
		}
		b.Keys(kb.Tab, modifiers...)
	}
}

func TestBrowserByKeyboardAlone(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).NewUser(t, "admin")
	template := me.NewTemplate(t, rawTemplate("", ""))
	b := openBrowser(t, me.server)
	b.Visit("/")
	b.See("[name=username]:focus", "")
	b.Keys(me.Name + kb.Tab + me.Password + kb.Enter)
	b.tabTo("Skip")
	b.Keys(kb.Enter + kb.Tab)
	b.See("a:focus", "New space")
	b.Keys(kb.Enter)
	b.tabTo("Search")
	b.Keys(template)
	b.See(".tile:only-child", template)
	b.tabTo(template)
	b.Keys(kb.Enter)
	b.See("[name=name]:focus", "")
	b.Keys("by-keys" + kb.Enter)
	b.Shell(`echo "typed $((6*7))"`, "typed 42")

	t.Log("the terminal lets go, and a live update keeps the focus near")
	b.Tolerate("WebSocket connection") // the terminal may learn of the stop before the page does
	b.Keys(" ", chromedp.ModifierCtrl, chromedp.ModifierShift)
	b.tabTo("Stop", chromedp.ModifierShift)
	b.Keys(" ")
	b.See("#space .state", "Stopped")
	b.See("button:focus", "Start")

	t.Log("a dialog starts on its safe choice, and hands the focus back")
	b.tabTo("Delete")
	b.Keys(kb.Enter)
	b.See("dialog :focus", "Cancel")
	b.Keys(kb.Escape)
	b.See(".header > .row > :focus", "Delete")
	b.Keys(kb.Enter + kb.Tab + kb.Enter)
	b.See(".empty", "Pitch your first space")
}
