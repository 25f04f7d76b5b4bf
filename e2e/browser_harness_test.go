package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
)

// browser is a Chromium with one tab. An error in its console fails the test, unless Tolerate names it.
type browser struct {
	t      *testing.T
	ctx    context.Context
	server *yurtServer

	mu        sync.Mutex
	errors    []string
	tolerated []string
}

// chromium prefers the build without a window, which takes 40% less of the cores.
func chromium(t *testing.T) string {
	t.Helper()
	if path, err := exec.LookPath("chromium-headless-shell"); err == nil {
		return path
	}
	return needs.Program(t, "chromium")
}

func openBrowser(t *testing.T, s *yurtServer) *browser {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(chromium(t)), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopChromium := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopChromium)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := &browser{t: t, ctx: ctx, server: s}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				b.mu.Lock()
				b.errors = append(b.errors, fmt.Sprint(message))
				b.mu.Unlock()
			}
		}
	}()
	t.Cleanup(b.checkConsole)
	// Until it is clicked, a headless window may not count as focused.
	must(chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))(t)
	return b
}

// Tolerate lets console errors with these texts pass. Chromium logs each refused request as one.
func (b *browser) Tolerate(texts ...string) { b.tolerated = append(b.tolerated, texts...) }

func (b *browser) checkConsole() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, message := range b.errors {
		if !slices.ContainsFunc(b.tolerated, func(text string) bool { return strings.Contains(message, text) }) {
			b.t.Errorf("the console has an error: %s", message)
		}
	}
}

// signedIn opens a browser in which a user has signed in with their password.
func signedIn(t *testing.T, u *user) *browser {
	t.Helper()
	b := openBrowser(t, u.server)
	b.Visit("/signin")
	b.SignIn(u.Name, u.Password)
	b.See("h1", "Spaces")
	return b
}

func (b *browser) SignIn(name, password string) {
	b.t.Helper()
	b.Fill("Username", name)
	b.Fill("Password", password)
	b.Press("Sign in")
}

// UseLink signs in as the first admin, with the link that the server printed.
func (b *browser) UseLink() {
	b.t.Helper()
	b.Visit(regexp.MustCompile(`/signin/link\S+`).FindString(b.server.Output()))
}

func (b *browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *browser) Visit(path string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(b.server.URL + path))
}

// inPage calls a JavaScript function in the loaded page until it no longer throws, and returns its result.
func inPage[T any](b *browser, what, function string, arguments ...any) (result T) {
	b.t.Helper()
	script := fmt.Sprintf(`(async () => {
		if (document.readyState !== "complete" || window.left) throw "the page is loading";
		try { return (await (%s)(...%s ?? [])) ?? true } catch (cause) { throw cause + " at " + location.href + ":\n" + document.body.innerText }
	})()`, function, must(json.Marshal(arguments))(b.t))
	await.Until(b.t, what, func() (err error) {
		result, err = chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
		if thrown, ok := errors.AsType[*chromedp.ExceptionError](err); ok && thrown.Exception != nil {
			return errors.New(string(thrown.Exception.Value))
		}
		return err
	})
	return result
}

// See waits until a visible element that matches the selector holds the text.
func (b *browser) See(selector, text string) {
	b.t.Helper()
	inPage[bool](b, fmt.Sprintf("%s shows %q", selector, text), `(selector, text) => {
		const shows = (e) => e.checkVisibility({visibilityProperty: true}) && e.innerText.replaceAll("\u00a0", " ").includes(text);
		if (![...document.querySelectorAll(selector)].some(shows)) throw "not there";
	}`, selector, text)
}

// Count returns how many elements match the selector.
func (b *browser) Count(selector string) int {
	b.t.Helper()
	return inPage[int](b, "counting "+selector, `(selector) => document.querySelectorAll(selector).length`, selector)
}

// watchLeaving has inPage hold off once the page is on its way out. A form's navigation begins a moment after it is sent.
const watchLeaving = `
	navigation.onnavigate = (event) => { window.left = !event.destination.sameDocument };
	window.onsubmit = (event) => { window.left = !event.defaultPrevented };`

// Press clicks the link, button or label whose text starts as given: within the open dialog, if there is one.
// A live update may move it from under the pointer. Such a click is swallowed, and made again.
func (b *browser) Press(text string) {
	b.t.Helper()
	await.Until(b.t, "a click lands on "+text, func() error {
		at := inPage[[2]float64](b, "pressing "+text, `(text) => {`+watchLeaving+`
			const fits = (e) => e.checkVisibility({visibilityProperty: true}) && (e.ariaLabel ?? e.textContent).trim().startsWith(text);
			const target = [...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, label")].find(fits);
			target.scrollIntoView({block: "nearest"});
			window.missed = true;
			window.aim?.abort();
			window.aim = new AbortController();
			addEventListener("click", (event) => {
				window.missed = !target.contains(event.target) || !fits(target);
				if (window.missed) { event.preventDefault(); event.stopPropagation() }
			}, {capture: true, once: true, signal: window.aim.signal});
			const [box] = target.getClientRects();
			return [box.x + box.width / 2, box.y + box.height / 2];
		}`, text)
		b.Do(chromedp.MouseClickXY(at[0], at[1]))
		if inPage[bool](b, "the click on "+text+" has had its effect", `() => window.missed ?? false`) {
			return errors.New("something else is in its place")
		}
		return nil
	})
}

// Focus gives the focus to the first element that matches. Use none of chromedp's own actions that
// take a selector: they wait, without end or error, for its copy of the page to have the element.
func (b *browser) Focus(selector string) {
	b.t.Helper()
	inPage[bool](b, "focusing "+selector, `(selector) => {
		const target = document.querySelector(selector);
		target.focus();
		if (document.activeElement !== target) throw "it does not take the focus";
	}`, selector)
}

// Choose gives a file input some files, or a folder.
func (b *browser) Choose(selector string, paths ...string) {
	b.t.Helper()
	b.Focus(selector)
	field := must(chromedp.Call(b.ctx, runtime.Evaluate, runtime.EvaluateParams{Expression: "document.activeElement"}))(b.t)
	must(chromedp.Call(b.ctx, dom.SetFileInputFiles, dom.SetFileInputFilesParams{Files: paths, ObjectID: field.Result.ObjectID}))(b.t)
}

const findField = `(label) => [...document.querySelectorAll("label")].find((l) => l.checkVisibility() && l.textContent.trim() === label).control`

// Fill replaces the value of the first field with this label, as pasting does.
func (b *browser) Fill(label, value string) {
	b.t.Helper()
	inPage[bool](b, "filling in "+label, `(label, value) => {
		const field = (`+findField+`)(label);
		field.focus();
		field.value = value;
		field.dispatchEvent(new Event("input", {bubbles: true}));
	}`, label, value)
}

// WantValue fails the test unless the field with this label holds the value.
func (b *browser) WantValue(label, want string) {
	b.t.Helper()
	got := inPage[string](b, "reading "+label, `(label) => {
		const field = (`+findField+`)(label);
		return field.type === "checkbox" ? String(field.checked) : field.value;
	}`, label)
	if got != want {
		b.t.Errorf("the field %s holds %q, want %q", label, got, want)
	}
}

// Keys types into whatever has the focus.
func (b *browser) Keys(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	if strings.Contains(keys, kb.Enter) {
		inPage[bool](b, "the page has loaded", `() => {`+watchLeaving+`}`)
	}
	for _, key := range keys {
		// As from a keyboard, the character comes with the key going down. Sent apart, the terminal would take both.
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			chromedp.KeyModifiers(modifiers...)(event)
			must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *event))(b.t)
		}
	}
}

// Shell types a command into the terminal, which must take the focus by itself, and waits for some output.
func (b *browser) Shell(command, output string) {
	b.t.Helper()
	inPage[bool](b, "the terminal shows a prompt", `() => {
		const ready = document.querySelector("#terminal-status:empty") && document.activeElement.closest(".xterm");
		if (!ready || !/[$#>]\s*$/.test(document.querySelector(".xterm-rows").innerText)) throw "no prompt";
	}`)
	must(chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: command}))(b.t)
	b.Keys(kb.Enter)
	b.See(".console", output)
}

// Drop drags a file or a folder onto the page.
func (b *browser) Drop(path string) {
	b.t.Helper()
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		must(chromedp.Call(b.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: 500, Y: 300, Data: data}))(b.t)
	}
}
