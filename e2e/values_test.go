package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	piece := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		`"`, `'`, `\`, `\n`, "\n", "\r\n", " ", "$", "%", "{", "}", "$HOME", "$(id)", "`id`", "#", "=", "é", "e\u0301", "${", "{{", "%{",
	}))
	return strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "")
})

// Each case starts a real space, so there are few; package templates draws thousands against Nomad's parser.
func TestAValueArrivesExactlyOrIsRefusedByName(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	template := me.NewTemplate(t, rawTemplate("variable \"used\" { type = string }\nvariable \"unused\" { type = string }", `
config {
  command = "/bin/sh"
  args    = ["-c", "printf %s \"$0\" > local/arg; exec sleep 9999", var.used]
}
env {
  HOME = "${NOMAD_TASK_DIR}"
  USED = var.used
}
template {
  data        = "<${var.used}>"
  destination = "local/file"
}`))
	arrived := 0
	for seed := range 16 {
		used, unused := awkwardText.Example(seed), strings.ReplaceAll(awkwardText.Example(seed+100), "\x00", "")+"${x}{{e\u0301"
		space, err := me.Create(t.Context(), wire.NewSpace{Name: unique("v"), Template: template, Variables: values("used", used, "unused", unused)}, client.UntilSettled)
		if problem, refused := errors.AsType[*wire.Problem](err); refused && len(problem.Fields) == 1 && problem.Fields["variables.used"] != "" {
			continue
		}
		check(t, err)
		got := me.Sh(t, space.ID, `until test -e arg; do sleep 0.01; done; printf '%s|' "$USED" "$YURT_VAR_used" "$YURT_VAR_unused"; cat arg file`)
		if want := used + "|" + used + "|" + unused + "|" + used + "<" + used + ">"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		me.discard(t, space.ID)
		arrived++
	}
	if arrived < 4 || arrived == 16 {
		t.Errorf("%d of 16 values arrived, so the cases do not cover both outcomes", arrived)
	}
}

func TestASecretReachesOnlyWhereItIsGranted(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, me := t.Context(), s.Admin
	const value = "hunter2 \"q\" <&> \\n #x ${y} {{z}} é\nline two"
	template := me.NewTemplate(t, rawTemplate("", `
config {
  command = "/bin/sh"
  args    = ["-c", "printf %s \"$0\" > local/arg; exec sleep 9999", secret.deploy-key]
}
env {
  HOME   = "${NOMAD_TASK_DIR}"
  HEADER = "Bearer ${secret.deploy-key}"
}
template {
  data        = "key=${secret.deploy-key};"
  destination = "local/file"
}`))
	create := func() error {
		_, err := me.Create(ctx, wire.NewSpace{Name: unique("s"), Template: template}, client.NoWait)
		return err
	}
	wantRefusal(t, create(), 422, "not granted")
	must(me.Grant(ctx, template, "deploy-key", wire.ForVolumes))(t)
	wantRefusal(t, create(), 422, "not granted to this template for tasks")
	must(me.Grant(ctx, template, "deploy-key", wire.ForTasks))(t)
	wantRefusal(t, create(), 422, `"deploy-key", which is not set`)

	check(t, me.SetSecret(ctx, true, "deploy-key", "the global one"))
	check(t, me.SetSecret(ctx, false, "deploy-key", value))
	space := me.NewSpace(t, template)
	got := me.Sh(t, space.ID, `until test -e arg; do sleep 0.01; done; printf '%s|' "$HEADER"; cat arg file`)
	if want := "Bearer " + value + "|" + value + "key=" + value + ";"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	job, _, err := s.Nomad.Jobs().Info(space.Job.ID, nil)
	check(t, err)
	seen := string(must(json.Marshal([]any{
		job, space, must(me.Secrets(ctx, false))(t), must(me.Files(ctx, template, 0))(t), must(me.Check(ctx, wire.Trial{Template: template}))(t),
	}))(t)) + s.Output()
	stored := s.Stored(t)
	wantText(t, stored, me.Name)
	seen += stored
	if strings.Contains(seen, "hunter2") || strings.Contains(seen, me.Token) {
		t.Error("the secret or an API token is in the job, a reply, the log or the database")
	}
	must(me.Stop(ctx, space.ID, client.UntilSettled))(t)
	await.Until(t, "only the stopped job is left", func() error {
		if held := heldInNomad(t, s, space); len(held) > 1 {
			return fmt.Errorf("there are %v", held)
		}
		return nil
	})
	must(me.Start(ctx, space.ID, client.UntilSettled))(t)
	wantText(t, me.Sh(t, space.ID, `printf %s "$HEADER"`), value)
	must(me.Delete(ctx, space.ID, client.UntilSettled))(t)
	if held := heldInNomad(t, s, space); len(held) > 0 {
		t.Errorf("Nomad still holds %v", held)
	}
}

func TestGlobalsAndJobDefaults(t *testing.T) {
	t.Parallel()
	s := startServer(t, localMode("raw_exec"))
	ctx, me := t.Context(), s.Admin
	hcl := rawTemplate("", "env {\nHOME = \"/\"\nMIRROR = global.mirror\nOWN = \"template\"\n}")
	imported := must(me.Import(ctx, "one", wire.Import{Files: []wire.File{{Path: "j.hcl", Content: hcl}}}))(t)
	if len(imported.Warnings) != 1 || imported.Warnings[0].Message != "global.mirror is not set" {
		t.Errorf("got the warnings %+v", imported.Warnings)
	}
	_, err := me.Create(ctx, wire.NewSpace{Name: "early", Template: "one"}, client.NoWait)
	wantRefusal(t, err, 422, "global.mirror is not set")

	check(t, me.SetGlobal(ctx, "", "mirror", "for-all"))
	check(t, me.SetGlobal(ctx, "one", "mirror", "for-one"))
	check(t, me.SetJobDefaults(ctx, wire.JobDefaults{
		Env: map[string]string{"PROXY": "p", "OWN": "default"}, Meta: map[string]string{"team": "t", "yurt_space": "forged"},
	}))
	for template, want := range map[string]string{"one": "for-one p template t\n", me.NewTemplate(t, hcl): "for-all p template t\n"} {
		if got := me.Sh(t, me.NewSpace(t, template).ID, "echo $MIRROR $PROXY $OWN $NOMAD_META_team"); got != want {
			t.Errorf("template %s: got %q, want %q", template, got, want)
		}
	}
	check(t, me.SetJobDefaults(ctx, wire.JobDefaults{Constraints: []wire.Constraint{{Attribute: "${node.class}", Value: "gpu"}}}))
	me.Await(t, me.BeginSpace(t, "one").ID, wire.Starting, "no node meets the constraint ${node.class} = gpu")
}
