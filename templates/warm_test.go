package templates_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/yurt-spaces/yurt/templates"
	"github.com/yurt-spaces/yurt/templates/starters"
)

const twoVariables = "variable \"a\" { default = \"x\" }\nvariable \"ab\" { default = \"x\" }\n"

func hostVolume(body string) string { return "volume \"home\" {\ntype = \"host\"\n" + body + "\n}\n" }

func TestWhatKeepsASpaceCold(t *testing.T) {
	for rule, tc := range map[string]struct{ before, inTask, cold, fixed string }{
		"nothing personal":                {inTask: `env { A = "${space.id}${space.template}${server.url}" }`},
		"the owner":                       {inTask: `env { A = user.email }`, cold: "its job reads user.email (main.hcl:7:11)"},
		"the name, through locals":        {before: "locals {\nx = space.name\ny = local.x\n}\n", inTask: `env { A = local.y }`, cold: "its job reads space.name"},
		"a local that nothing reads":      {before: "locals {\nx = user.id\ny = var.a\n}\n"},
		"a volume's parameter":            {before: hostVolume("parameters { u = user.username }"), cold: "a volume reads user.username"},
		"a volume for each user":          {before: hostVolume(`scope = "user"`), cold: `volume "home" is one for each user`},
		"the job's name":                  {inTask: `env { A = "${NOMAD_JOB_NAME}" }`, cold: "its job reads NOMAD_JOB_NAME"},
		"a service named after the job":   {inTask: "service {}", cold: "a service has no name"},
		"a service with a name":           {inTask: `service { name = "web" }`},
		"prepare reads the owner":         {before: `yurt { prepare = "echo $YURT_USER" }` + "\n", cold: "its prepare script reads $YURT_USER"},
		"start-up may read anything":      {before: `yurt { startup = "echo $YURT_USER $YURT_VAR_a" }` + "\n"},
		"prepare reads one variable":      {before: `yurt { prepare = "echo ${YURT_VAR_ab}" }` + "\n", fixed: "ab"},
		"prepare computes names":          {before: `yurt { prepare = "env | grep YURT_VAR_" }` + "\n", fixed: "a ab"},
		"a variable that sizes a volume":  {before: hostVolume(`capacity_min = "${length(var.a)}GiB"`), fixed: "a"},
		"a variable that chooses a block": {inTask: "dynamic \"env\" {\nfor_each = var.a == \"\" ? [] : [1]\ncontent { A = 1 }\n}", fixed: "a"},
	} {
		template := load(t, one(twoVariables+tc.before+jobWith(tc.inTask)))
		if cold := strings.Join(template.Cold, "; "); !strings.HasPrefix(cold, tc.cold) || (cold == "") != (tc.cold == "") {
			t.Errorf("%s: cold because %q, want %q", rule, cold, tc.cold)
		}
		if fixed := strings.Join(template.Fixed, " "); fixed != tc.fixed {
			t.Errorf("%s: fixed are %q, want %q", rule, fixed, tc.fixed)
		}
	}
}

func TestStartersCanBeWarm(t *testing.T) {
	all := map[string]templates.Files{}
	for _, name := range starters.Names() {
		all[name] = starters.Files(name)
	}
	for _, driver := range []string{"exec", "raw_exec", "docker"} {
		all["shell on "+driver], _ = starters.Shell(starters.Machine{Driver: driver})
	}
	for name, files := range all {
		template := load(t, files)
		if _, err := template.WarmValues(nil); err != nil || len(template.Cold) > 0 || slices.Contains(template.Fixed, "repo") {
			t.Errorf("%s: values give %v, it is cold because %q, and fixed are %q", name, err, template.Cold, template.Fixed)
		}
	}
}

// Each route takes an expression from where it is written to the job, or to nowhere.
var routes = []func(expr string) (before, inTask string){
	func(e string) (string, string) { return "", "meta { a = " + e + " }" },
	func(e string) (string, string) {
		return "locals {\nx = " + e + "\ny = upper(local.x)\n}\n", "env { A = local.y }"
	},
	func(e string) (string, string) { return "locals { unread = " + e + " }\n", "" },
	func(e string) (string, string) { return hostVolume("parameters { p = " + e + " }"), "" },
	func(e string) (string, string) {
		return "", "dynamic \"constraint\" {\nfor_each = [" + e + "]\ncontent { attribute = constraint.value }\n}"
	},
	func(e string) (string, string) { return "", `user = try(file("${` + e + `}.txt"), "none")` },
	func(e string) (string, string) {
		return "", "template {\ndestination = \"local/f\"\ndata = <<EOT\n%{ if " + e + " == \"x\" }yes%{ endif }\nEOT\n}"
	},
}

func TestASoundClaimRendersTheSameAsAColdStart(t *testing.T) {
	expressions := []string{
		`"fixed"`, "var.a", "var.ab", `var["a"]`, "space.id", "space.template", "server.url", "global.registry",
		"space.name", "user.username", `lookup(user, "id", "")`, `join("", [for user in [var.ab] : user])`,
	}
	parse, sound := parser(t), 0
	rapid.Check(t, func(rt *rapid.T) {
		before, inTask := twoVariables, ""
		for _, at := range rapid.SliceOfNDistinct(rapid.IntRange(0, len(routes)-1), 1, 3, rapid.ID).Draw(rt, "routes") {
			outside, inside := routes[at](rapid.SampledFrom(expressions).Draw(rt, fmt.Sprint("expression ", at)))
			before, inTask = before+outside, inTask+inside+"\n"
		}
		template := load(t, templates.Files{"main.hcl": before + jobWith(inTask), "x.txt": "ex", "y.txt": "why", "alice.txt": "hers"})
		text := rapid.SampledFrom([]string{"x", "y"})
		claimant := input(values(map[string]any{"a": text.Draw(rt, "a"), "ab": text.Draw(rt, "ab")}))
		unowned := input(nil)
		unowned.User, unowned.Space.Name = templates.User{}, "warm"
		unowned.Values, _ = template.WarmValues(nil)
		if len(template.Cold)+len(template.Differences(unowned.Values, claimant.Values)) > 0 {
			return
		}
		sound++
		warm, warmErr := template.Render(t.Context(), parse, unowned)
		cold, coldErr := template.Render(t.Context(), parse, claimant)
		if warmErr != nil || coldErr != nil {
			rt.Fatalf("rendering: %v, %v", warmErr, coldErr)
		}
		if warm.Env, _ = template.Environment(claimant.Values); !reflect.DeepEqual(warm, cold) {
			rt.Fatalf("judged sound, but warm gives\n%s %+v\nand cold\n%s %+v", warm.Job, warm.Volumes, cold.Job, cold.Volumes)
		}
	})
	if sound == 0 {
		t.Error("no claim was judged sound")
	}
}
