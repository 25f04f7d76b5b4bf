package templates_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

// finding is what a diagnostic must say: where, and words of its message or hint.
type finding struct{ at, says string }

func expect(t *testing.T, findings wire.Diagnostics, severity wire.Severity, want finding) {
	t.Helper()
	if !slices.ContainsFunc(findings, func(d wire.Diagnostic) bool {
		return d.Severity == severity && d.Position() == want.at && strings.Contains(d.Message+" "+d.Hint, want.says)
	}) {
		t.Errorf("want %s at %q saying %q, got:\n%#v", severity, want.at, want.says, findings)
	}
}

func TestFaults(t *testing.T) {
	job := jobWith("")
	for rule, tc := range map[string]struct{ text, at, says string }{
		"unclosed string":              {jobWith(`user = "a`), "5:10", "Invalid multi-line string"},
		"mistyped context field":       {jobWith(`user = space.nmae`), "5:8", `Did you mean "name"?`},
		"mistyped context root":        {jobWith(`user = "${spcae.name}"`), "5:11", "Did you mean space.name?"},
		"mistyped variable":            {jobWith(`user = var.tpyo`) + `variable "typo" {}`, "5:8", `Did you mean "typo"?`},
		"undefined local":              {jobWith(`user = local.x`), "5:8", "local.x is not defined"},
		"Nomad's, after splices":       {jobWith(`user = "é${user.id}${space.id}${nope(1)}"`), "5:33", `no function named "nope"`},
		"Nomad's, in a local":          {"locals {\n  a = [1][2]\n}\n" + jobWith(`user = local.a`), "2:10", "Invalid index"},
		"unknown argument":             {"yurt {\n}\n" + jobWith(`drivr = "x"`), "7:1", `"drivr" is not expected`},
		"locals in a circle":           {"locals {\n  a = local.a\n}\n" + jobWith(`user = local.a`), "2:12", "Unsupported attribute"},
		"missing global":               {jobWith(`user = global.unset`), "5:8", "An admin must set the global"},
		"missing secret":               {jobWith(`user = secret.nope`), "5:8", "secret.nope is not set"},
		"secret in a function":         {jobWith(`user = upper("a${secret.token}")`), "5:18", "holds a secret"},
		"secret compared":              {jobWith(`user = secret.token == "" ? "a" : "b"`), "5:8", "holds a secret"},
		"secret by way of locals":      {jobWith(`user = upper(local.b)`) + "locals {\na = secret.token\nb = [local.a]\n}", "5:14", "local.b holds a secret"},
		"every secret at once":         {jobWith(`user = jsonencode(secret)`), "5:19", "needs a fixed name"},
		"value in a script":            {`yurt { startup = "echo ${var.x}" }` + "\nvariable \"x\" {}\n" + job, "1:26", "$YURT_VAR_x"},
		"value in an app's command":    {"yurt {\napp \"a\" {\nport = 1\ncommand = user.email\n}\n}\n" + job, "4:11", "could run as code"},
		"shell expansion":              {`yurt { startup = "echo ${A:-b}" }` + "\n" + job, "1:27", "$${"},
		"bad duration":                 {`yurt { start_timeout = "soon" }` + "\n" + job, "1:8", "duration"},
		"idle timeout without a unit":  {`yurt { idle_timeout = "30" }` + "\n" + job, "1:8", "must be a duration"},
		"idle timeout above its most":  {"yurt {\nmax_idle_timeout = \"1h\"\nidle_timeout = \"off\"\n}\n" + job, "3:1", "above max_idle_timeout"},
		"no hold at all":               {`yurt { max_hold = "off" }` + "\n" + job, "1:8", "cannot be off"},
		"bad start time":               {`yurt { start_at = "weekdays 25:00" }` + "\n" + job, "1:8", `"25:00", which is neither`},
		"bad port":                     {"yurt {\napp \"a\" { port = 0 }\n}\n" + job, "2:11", "between 1 and 65535"},
		"bad app name":                 {"yurt {\napp \"A b\" { port = 1 }\n}\n" + job, "2:1", "cannot name an app"},
		"parameter of no variable":     {"yurt {\nparameter \"x\" {}\n}\n" + job, "2:1", `no variable is named "x"`},
		"default outside options":      {"variable \"x\" { default = 3 }\nyurt {\nparameter \"x\" { options = [1] }\n}\n" + job, "1:26", "must be one of 1"},
		"preset of the wrong type":     {"variable \"x\" { default = 3 }\nyurt {\npreset \"p\" { values = { x = \"a\" } }\n}\n" + job, "3:14", "must be a number"},
		"reserved variable":            {"variable \"yurt_user\" {}\n" + job, "1:1", "reserved"},
		"mistyped top-level block":     {"local {}\n" + job, "1:1", `Did you mean "locals"?`},
		"two jobs in a file":           {job + job, "9:1", "already one at main.hcl:1:1"},
		"batch job":                    {"job \"j\" {\n  type = \"batch\"\n}", "2:3", "this is a batch job"},
		"computed system job":          {"job \"j\" {\n  type = lower(\"SYSTEM\")\n}", "2:3", "this is a system job"},
		"mount with no destination":    {jobWith(`volume_mount { volume = "v" }`), "5:1", "no destination"},
		"computed empty destination":   {jobWith(`volume_mount { destination = lower("") }`), "5:1", "no destination"},
		"absolute file":                {jobWith(`user = file("/main.hcl")`), "5:8", "the template has no file"},
		"file above the template":      {jobWith(`user = file("../main.hcl")`), "5:8", "the template has no file"},
		"computed missing file":        {jobWith(`user = file(lower("A"))`), "5:8", "no file at this path"},
		"mistyped volume field":        {"volume \"v\" { capacity_mni = 1 }\n" + job, "1:14", `Did you mean "capacity_min"?`},
		"volume with a bad size":       {"volume \"v\" {\ntype = \"host\"\ncapacity_min = \"big\"\n}\n" + job, "3:1", "not a size"},
		"volume with no plugin":        {"volume \"v\" { type = \"csi\" }\n" + job, "1:1", "needs a plugin_id"},
		"dynamic block in a volume":    {"volume \"v\" {\ndynamic \"capability\" {}\n}\n" + job, "2:1", "for expression"},
		"space after a heredoc marker": {jobWith("user = <<EOT \nEOT"), "5:8", "Remove the space"},
		"quoted key":                   {jobWith("env {\n\"A\" = 1\n}"), "6:1", "HCL1"},
		"commas between arguments":     {jobWith("env {\nA = 1,\nB = 2\n}"), "6:6", "HCL1"},
		"Terraform":                    {jobWith(`kill_timeout = ${t}`), "5:16", "Terraform"},
		"Jinja":                        {jobWith(`{% if x %}`), "5:1", "Jinja"},
		"Levant":                       {jobWith(`kill_timeout = [[ .t ]]`), "5:19", "Levant"},
		"nomad-pack":                   {"job [[ template \"job_name\" . ]] {\n}", "1:1", "nomad-pack"},
		"malformed JSON":               {`{"Job": {"ID": "a" "Name": "b"}}`, "1:20", "malformed JSON"},
		"batch job in JSON":            {"{\"TaskGroups\": [{}],\n\"Type\": \"batch\"}", "2:1", "this is a batch job"},
	} {
		t.Run(rule, func(t *testing.T) {
			_, findings := check(t, one(tc.text))
			expect(t, findings, wire.Fault, finding{"main.hcl:" + tc.at, tc.says})
		})
	}
}

func TestWarnings(t *testing.T) {
	for rule, tc := range map[string]struct{ text, at, says string }{
		"required variable":     {"variable \"x\" {}\n" + jobWith(""), "1:1", "is required"},
		"Terraform in a string": {jobWith(`user = "${owner}"`), "5:11", "Terraform"},
		"Levant in a string":    {jobWith(`user = "[[ .owner ]]"`), "5:9", "Levant"},
		"unused volume":         {"volume \"v\" { type = \"host\" }\n" + jobWith(""), "1:1", "does not use volume"},
	} {
		t.Run(rule, func(t *testing.T) {
			out, findings := check(t, one(tc.text))
			expect(t, findings, wire.Warning, finding{"main.hcl:" + tc.at, tc.says})
			if out == nil {
				t.Errorf("refused: %v", findings)
			}
		})
	}
}

func TestRunTimeReferencesAndShellTestsDrawNoFinding(t *testing.T) {
	_, findings := check(t, one(jobWith(`env { port = "${NOMAD_PORT_http} ${HOME} ${meta.rack} ${node.class}" }
config { args = ["${port}", "if [[ -f .env ]]; then . .env; fi"] }`)))
	equal(t, "findings", findings, nil)
}

func TestDeepNestingIsRefused(t *testing.T) {
	const n = 20_000
	for kind, files := range map[string]templates.Files{
		"brackets":    one(jobWith("user = " + strings.Repeat("[", n))),
		"mismatched":  one(jobWith("user = " + strings.Repeat("(]", n))),
		"blocks":      one(jobWith(strings.Repeat("a {\n", n))),
		"strings":     one(jobWith("user = " + strings.Repeat(`"${`, n))),
		"negations":   one(jobWith("user = (" + strings.Repeat("!\n", n) + "true)")),
		"conditions":  one(jobWith("user = " + strings.Repeat("true ? 1 : ", n) + "1")),
		"pieces":      one(jobWith(`user = "` + strings.Repeat("$a", n) + `"`)),
		"directives":  one(jobWith(`user = "` + strings.Repeat("%{ if true }", n) + `"`)),
		"JSON syntax": one(`{"job": {"group": ` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "}}"),
		"knot":        one(jobWith(strings.Repeat("${{ if .a }}", n))),
		"volume spec": {"job": jobWith(""), "spec": "type = \"csi\"\na = " + strings.Repeat("[", n)},
	} {
		if _, findings := tryLoad(files); !strings.Contains(findings.Error(), "limit") {
			t.Errorf("%s: got %.200q, want a refusal that states the limit", kind, findings.Error())
		}
	}
}
