package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/internal/needs"
)

func TestASpaceFeelsLikeItsOwners(t *testing.T) {
	t.Parallel()
	needs.Program(t, "git")
	needs.Program(t, "ssh-add")
	ctx, me := t.Context(), sharedServer(t).NewUser(t, "admin")
	dotfiles := t.TempDir()
	check(t, os.WriteFile(dotfiles+"/.mine", []byte("dotted\n"), 0o644))
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t")
	commit.Dir = dotfiles
	check(t, commit.Run())

	_, err := me.SetPreferences(ctx, wire.Preferences{Timezone: "Mars/Olympus", Env: map[string]string{"A B": ""}})
	wantRefusal(t, err, 422, "timezone: ", "env: ")
	preferences := wire.Preferences{
		Timezone: "Asia/Tokyo", GitName: "Zoë O'Neil", GitEmail: "z@example.com", Dotfiles: dotfiles, Env: map[string]string{"EDITOR": "vi $x"},
	}
	profile := must(me.SetPreferences(ctx, preferences))(t)
	space := me.NewSpace(t, me.NewTemplate(t, rawTemplate("", "")))
	wantText(t, me.Sh(t, space.ID, `echo "$TZ $EDITOR"; git var GIT_AUTHOR_IDENT; cat .mine`), "Asia/Tokyo vi $x\n", "Zoë O'Neil <z@example.com>", "dotted")

	// The space signs with the key, and the signature is the listed key's.
	const sign = "ssh-add -L | tee key.pub && ssh-add -T key.pub && ! ssh-add -D 2>/dev/null"
	if got := strings.TrimSpace(me.Sh(t, space.ID, sign)); got != profile.GitKey {
		t.Errorf("the space has the key %q, want %q", got, profile.GitKey)
	}
	replaced := must(me.ReplaceGitKey(ctx))(t)
	if got := strings.TrimSpace(me.Sh(t, space.ID, sign)); got != replaced.GitKey || got == profile.GitKey {
		t.Errorf("after a replacement the space has the key %q, want %q", got, replaced.GitKey)
	}

	preferences.Env["EDITOR"] = "nano"
	must(me.SetPreferences(ctx, preferences))(t)
	await.Until(t, "new shells follow the change", func() error {
		if got := me.Sh(t, space.ID, "printf %s $EDITOR"); got != "nano" {
			return fmt.Errorf("EDITOR is %q", got)
		}
		return nil
	})
}
