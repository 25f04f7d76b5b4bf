package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowserImport(t *testing.T) {
	me := sharedServer(t).NewUser(t, "admin")
	b := signedIn(t, me)
	b.Tolerate("422")

	t.Log("a pasted job with a fault stays in the form")
	faulty, name := rawTemplate("", "meta { a = space.nmae }"), unique("t")
	b.Visit("/templates/-/import")
	b.Fill("Or paste a job", faulty)
	b.Fill("Template name", name)
	b.Press("Import")
	for _, part := range []string{"template.hcl:6:", "meta { a = space.nmae }", `Did you mean "name"?`} {
		b.See(".finding", part)
	}
	b.WantValue("Or paste a job", faulty)

	t.Log("a folder keeps its paths, and one that is refused opens in the editor")
	folder, job := filepath.Join(t.TempDir(), name), rawTemplate(`yurt { startup = file("scripts/start.sh") }`, "")
	check(t, os.CopyFS(folder, fstest.MapFS{
		"job.hcl": {Data: []byte(job)}, "scripts/start.sh": {Data: []byte("echo é\r\n")}, ".git/HEAD": {Data: []byte("x")},
	}))
	b.Visit("/templates/-/import")
	b.Choose("[webkitdirectory]", folder)
	b.See("#chosen", "scripts/start.sh")
	b.WantValue("Template name", name)
	b.Fill("Template name", "not a name")
	b.Press("Import")
	b.See("#file-tabs", "scripts/start.sh")
	b.Fill("Template name", name)
	b.Press("Publish")
	b.See(".flash", "Version 1 is published")

	t.Log("the same folder, dropped, is no new version")
	b.Visit("/templates/-/import")
	b.Drop(folder)
	b.See("#chosen", "scripts/start.sh")
	b.Press("Import")
	b.See(".flash", "already version 1")

	encoded := inPage[string](b, "exporting", `async () => (await (await fetch(document.querySelector("[href*=export]").href)).bytes()).toBase64()`)
	zipped := must(base64.StdEncoding.DecodeString(encoded))(t)
	archive := must(zip.NewReader(bytes.NewReader(zipped), int64(len(zipped))))(t)
	if script := must(fs.ReadFile(archive, name+"/scripts/start.sh"))(t); string(script) != "echo é\n" || len(archive.File) != 2 {
		t.Errorf("the export has %d files, and the script is %q", len(archive.File), script)
	}
}

func TestBrowserEditor(t *testing.T) {
	me := sharedServer(t).NewUser(t, "admin")
	name := me.NewTemplate(t, rawTemplate("", ""))
	b := signedIn(t, me)
	b.Visit("/templates/" + name)
	b.Press("Edit")
	b.See(".tok-typeName", "job")
	b.Focus(".cm-content")
	b.Keys(kb.Home, kb.ModifierCtrl)
	b.Keys("locals { who = user.login }")
	b.See("#problems", "main.hcl:1:")
	b.See(".cm-lintRange-error", "login")

	t.Log("leaving asks first")
	dialogs := chromedp.Events(b.ctx, page.JavascriptDialogOpening)
	inPage[bool](b, "leaving", `() => { setTimeout(() => location.assign("/spaces")) }`)
	for _, err := range dialogs {
		check(t, err)
		must(chromedp.Call(b.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: false}))(t)
		break
	}

	b.Press("Problems")
	b.Focus(".cm-content")
	b.Keys(strings.Repeat(kb.Backspace, len("login }")) + "us")
	b.See(".cm-tooltip-autocomplete", "user.username")
	b.Keys("ername }")
	b.See("#verdict", "Valid")
	b.Press("Preview")
	b.See("#preview", `"Driver": "raw_exec"`)
	b.Fill("What changed", "Name the owner")
	b.Press("Save as draft")

	b.See("tbody tr:first-child", "Name the owner by "+me.Name)
	b.See("tbody tr:first-child", "Draft")
	b.See(".diff .good", "+locals { who = user.username }")
	b.Press("Try")
	b.See(".notice", "trying version 2")
	b.Visit("/templates/" + name + "/history")
	for _, step := range [][2]string{{"Publish", "version 2"}, {"Roll back", "version 1"}} {
		b.Press(step[0])
		b.Press(step[0])
		b.See(".flash", "New spaces now get "+step[1])
	}
}

func TestBrowserTemplateSettings(t *testing.T) {
	s := sharedServer(t)
	me, member := s.NewUser(t, "admin"), s.NewUser(t, "member")
	name := me.NewTemplate(t, rawTemplate("", "env {\nTOKEN = secret.browser_token\n}"))
	b := signedIn(t, me)
	b.Visit("/templates/" + name + "/settings")
	b.Press("Open to members")
	b.See("dialog", "raw_exec")
	b.Press("Open to members")
	b.See(".flash", "Members can now use it")
	b.Fill("secret.browser_token", "tasks")
	b.Press("Save grant")
	b.See(".flash", "grant is saved")
	b.Fill("Name", "motd")
	b.Fill("Value", "one\ntwo")
	b.Press("Save global")
	b.See("tbody", "one\ntwo")
	b.Fill("What to use instead", "Use another")
	b.Press("Deprecate")
	b.See(".header", "Deprecated")
	if got := must(member.Template(t.Context(), name, 0))(t); got.AdminOnly || got.Secrets["browser_token"] != "tasks" || got.Deprecated != "Use another" {
		t.Errorf("the template is %+v", got)
	}

	b.Press("Delete template")
	b.Press("Delete template")
	b.See(".flash", "deleted")
	_, err := me.Template(t.Context(), name, 0)
	wantRefusal(t, err, http.StatusNotFound)
}
