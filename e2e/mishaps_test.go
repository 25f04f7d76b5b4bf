package e2e

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

func TestAQuietCommandThatIsAwaitedIsNotIdle(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("", "")))
	me.CLI(t, "schedule", space.Name, "--idle-timeout", "10s")
	wantText(t, me.CLI(t, "exec", space.Name, "--", "sh", "-c", "sleep 16; echo done"), "done")
}

func TestBrokenDotfilesDoNotStandInTheWayOfARollback(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).NewUser(t, "admin")
	must(me.SetPreferences(ctx, wire.Preferences{Dotfiles: t.TempDir() + "/absent.git"}))(t)
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate(`variable "memory" { default = 64 }`, "resources { memory = var.memory }")))
	wantText(t, space.Reason, "Ready, but", "dotfiles")
	me.mustUpdate(t, space.ID, wire.Update{Variables: values("memory", 96)})
	must(me.Update(ctx, space.ID, wire.Update{Variables: values("memory", 99999999)}, client.NoWait))(t)
	if back := me.mustUpdate(t, space.ID, wire.Update{Rollback: true}); string(back.Variables["memory"]) != "96" {
		t.Errorf("it went back to %s", back.Variables["memory"])
	}
}

func TestACopyThatWouldDoHarmIsRefused(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("", "")))
	me.Sh(t, space.ID, "mkdir d; echo 1 > d/a:b; echo 2 > d/a_b; echo real > real; ln -s real link")
	at := space.Name + ":"
	for refusal, args := range map[string][]string{
		"into itself":  {at + "d", at + "d/inner"},
		"it is a link": {at + "d/a_b", at + "link"},
		"absent/x: ":   {at + "real", at + "absent/x"},
	} {
		wantText(t, run(t, me.Command(t, append([]string{"cp"}, args...)...)).Stderr, refusal)
	}
	me.Sh(t, space.ID, "test -L link && grep -q real real && test ! -e d/inner")

	zipped := must(io.ReadAll(must(me.Download(t.Context(), space.ID, "d"))(t)))(t)
	var names []string
	for _, file := range must(zip.NewReader(bytes.NewReader(zipped), int64(len(zipped))))(t).File {
		names = append(names, file.Name)
	}
	if slices.Sort(names); !slices.Equal(names, []string{"d/", "d/a_b", "d/a_b~2"}) {
		t.Errorf("the archive holds %q", names)
	}
}

func TestAVersionThatCrashesAfterItsStartCanBeRolledBack(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).Admin
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("", "")))
	must(me.Import(ctx, space.Template, wire.Import{Files: oneFile(rawTemplate("", taskCommand("until test -e local/crash; do sleep 0.05; done; exit 1")))}))(t)
	me.mustUpdate(t, space.ID, wire.Update{})
	me.Sh(t, space.ID, "(sleep 0.5; touch crash) >/dev/null 2>&1 &")
	me.Await(t, space.ID, wire.Failed, "")
	if back := me.mustUpdate(t, space.ID, wire.Update{Rollback: true}); back.Version != 1 {
		t.Errorf("it went back to version %d", back.Version)
	}
}
