package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

func oneFile(content string) []wire.File { return []wire.File{{Path: "main.hcl", Content: content}} }

func findings(diagnostics wire.Diagnostics) string {
	var text strings.Builder
	for _, d := range diagnostics {
		fmt.Fprintf(&text, "%s %s | %s | %s\n", d.Severity, d, strings.TrimSpace(d.Source), d.Hint)
	}
	return text.String()
}

func TestCheckTellsFaultsFromWhatThisClusterLacks(t *testing.T) {
	t.Parallel()
	me := sharedServer(t).Admin
	inJob := func(text string) string { return strings.Replace(rawTemplate("", ""), "group", text+"\ngroup", 1) }
	inGroup := func(text string) string { return strings.Replace(rawTemplate("", ""), "task", text+"\ntask", 1) }
	const shared = "volume \"v\" {\ntype = \"csi\"\nsource = %q\naccess_mode = \"single-node-writer\"\nattachment_mode = \"file-system\"\n}"
	const picky = "variable \"repo\" {\n%s\nvalidation {\ncondition = var.repo == \"a/b\"\nerror_message = \"Only that one.\"\n}\n}"
	for hcl, want := range map[string]string{
		rawTemplate(fmt.Sprintf(picky, "type = string"), "resources { memory = 1 }"): "minimum MemoryMB",
		rawTemplate(fmt.Sprintf(picky, `default = "x"`), ""):                         `error main.hcl:1:1: the default of variable "repo" is refused: Only that one.`,
		rawTemplate("", ""):                                            "",
		rawTemplate("", "meta { a = space.nmae }"):                     "error main.hcl:6:12",
		rawTemplate("", "resources { memory = 1 }"):                    "error main.hcl:4:1: Nomad refuses the job: minimum MemoryMB",
		rawTemplate(`yurt { task = "ide" }`, ""):                       `the job has no task "ide"`,
		inJob(`type = "batch"`):                                        "error main.hcl:3:",
		inJob(`node_pool = "gpu"`):                                     `warning main.hcl:3:1: this cluster cannot run the job yet: nonexistent node pool "gpu"`,
		inJob(`namespace = "prod"`):                                    `warning main.hcl:3:1: namespace "prod"`,
		rawTemplate("", "vault {}"):                                    "warning main.hcl:2:1: this cluster cannot run the job yet: Vault",
		rawTemplate("", "vault {}\nresources { memory = 1 }"):          "minimum MemoryMB",
		strings.Replace(rawTemplate("", ""), "raw_exec", "podman", 1):  "warning main.hcl:3:1: this cluster cannot place group \"g\" now: no node has the job's task driver",
		inGroup("network {\nport \"web\" { static = 80 }\n}"):          `warning main.hcl:5:14: port "web" is static`,
		inGroup(fmt.Sprintf(shared, "db")):                             `every space would write to the one volume "db"`,
		rawTemplate("variable \"repo\" { type = string }", ""):         "warning main.hcl:1:",
		rawTemplate("", "service {\nname = secret.x\nport = \"1\"\n}"): "secret.x is used where it would be written into the job",
	} {
		got := findings(must(me.Check(t.Context(), wire.Trial{Files: oneFile(hcl)}))(t).Diagnostics)
		if !strings.Contains(got, want) || want == "" && got != "" || strings.HasPrefix(want, "warning") && strings.Contains(got, "error ") {
			t.Errorf("got:\n%swant %q for:\n%s", got, want, hcl)
		}
	}
}

func TestVersions(t *testing.T) {
	t.Parallel()
	s := sharedServer(t)
	ctx, me, member, name := t.Context(), s.Admin, s.NewUser(t, "member"), unique("t")
	files := func(mark string) []wire.File {
		return oneFile(rawTemplate("", fmt.Sprintf("meta { mark = %q }", mark)))
	}
	wantImport := func(request wire.Import, version, published int, unchanged bool) {
		t.Helper()
		got := must(me.Import(ctx, name, request))(t)
		if got.Template.Version != version || got.Template.Published != published || got.Unchanged != unchanged {
			t.Fatalf("got %+v, want version %d, published %d, unchanged %v", got, version, published, unchanged)
		}
	}

	wantImport(wire.Import{Files: files("one"), Draft: true}, 1, 0, false)
	_, err := member.Template(ctx, name, 0)
	wantRefusal(t, err, 404)
	wantImport(wire.Import{Files: files("one")}, 1, 1, true)
	wantImport(wire.Import{Files: must(me.Files(ctx, name, 0))(t)}, 1, 1, true)
	wantImport(wire.Import{Files: oneFile("\ufeff" + strings.ReplaceAll(files("one")[0].Content, "\n", "\r\n"))}, 1, 1, true)
	space := me.NewSpace(t, name)

	_, err = me.Import(ctx, name, wire.Import{Files: oneFile("job {")})
	if problem, _ := errors.AsType[*wire.Problem](err); problem == nil || problem.Diagnostics[0].Line != 1 {
		t.Fatalf("a broken file gave %v", err)
	}
	wantImport(wire.Import{Files: files("two"), Message: "Second", Draft: true}, 2, 1, false)
	_, err = member.Create(ctx, wire.NewSpace{Name: "try", Template: name, Version: 2}, client.NoWait)
	wantRefusal(t, err, 403)
	must(me.Publish(ctx, name, 2))(t)
	wantText(t, must(me.Diff(ctx, name, 1, 2))(t).Diff, `-meta { mark = "one" }`, `+meta { mark = "two" }`)
	if history := must(me.Versions(ctx, name))(t); len(history) != 2 || history[0].Message != "Second" || history[0].Author != "admin" || !history[0].Published {
		t.Errorf("got the history %+v", history)
	}

	must(me.Restart(ctx, space.ID, client.UntilSettled))(t)
	if got := me.Sh(t, space.ID, "echo $NOMAD_META_mark"); got != "one\n" {
		t.Errorf("after a restart an outdated space runs %q", got)
	}
	if rolledBack := must(me.Publish(ctx, name, 1))(t); rolledBack.Published != 1 || rolledBack.Spaces != 1 {
		t.Errorf("after a roll-back got %+v", rolledBack)
	}

	must(me.Deprecate(ctx, name, "Use the other one"))(t)
	_, err = me.Create(ctx, wire.NewSpace{Name: "late", Template: name}, client.NoWait)
	wantRefusal(t, err, 409, "Use the other one")
	wantRefusal(t, me.DeleteTemplate(ctx, name), 409, "spaces still use")
	me.discard(t, space.ID)
	check(t, me.DeleteTemplate(ctx, name))
}

func TestEveryStarterPassesTheCheck(t *testing.T) {
	t.Parallel()
	ctx, me := t.Context(), sharedServer(t).Admin
	starters := must(me.Starters(ctx))(t)
	if len(starters) != 5 {
		t.Errorf("got the starters %+v", starters)
	}
	for _, starter := range starters {
		installed := must(me.InstallStarter(ctx, starter.Name, "ebs"))(t)
		for _, warning := range installed.Warnings {
			if !strings.Contains(warning.Message, `plugin "ebs"`) && !strings.Contains(warning.Message, "this cluster cannot place") {
				t.Errorf("%s: %s", starter.Name, warning)
			}
		}
		if installed.Template.AdminOnly {
			t.Errorf("%s is admin-only: %v", starter.Name, installed.Template.Risks)
		}
		check(t, me.DeleteTemplate(ctx, starter.Name))
	}
	// Local mode's starter is stored before Nomad is up, with its risks stated rather than found.
	stated, found := must(me.Template(ctx, "shell", 0))(t), must(me.Check(ctx, wire.Trial{Template: "shell"}))(t)
	if fmt.Sprint(stated.Risks) != fmt.Sprint(found.Risks) || found.Diagnostics.Failed() {
		t.Errorf("shell states the risks %v, but the check gives %v and\n%s", stated.Risks, found.Risks, findings(found.Diagnostics))
	}
}
