package templates_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

const form = `
variable "text" { default = "" }
variable "name" { default = "ab" }
variable "count" { default = 2 }
variable "big" { default = 0 }
variable "flag" { default = false }
variable "tools" { default = ["git"] }
variable "ports" {
  type    = map(number)
  default = {}
}
variable "owner" {
  type    = object({ name = string })
  default = null
}
variables { extra = [] }
yurt {
  parameter "name" { max = 3 }
  parameter "count" { min = 1 }
  parameter "tools" { options = ["git", "jq"] }
}
job "j" {}
`

func TestResolve(t *testing.T) {
	template := load(t, one(form))
	for _, tc := range []struct{ name, given, want, refusal string }{
		{name: "count", given: `"2048"`, want: `2048`},
		{name: "count", given: `1e3`, want: `1000`},
		{name: "count", given: `null`, want: `2`},
		{name: "big", given: `9007199254740993`, want: `9007199254740993`},
		{name: "flag", given: `"true"`, want: `true`},
		{name: "text", given: `12`, want: `"12"`},
		{name: "text", given: `"[1]"`, want: `"[1]"`},
		{name: "text", given: `"e\u0301 \ud83d\ude00 \\ud800"`, want: "\"e\u0301 😀 \\\\ud800\""},
		{name: "name", given: `"ééé"`, want: `"ééé"`},
		{name: "tools", given: `"[\"git\", \"jq\",]"`, want: `["git","jq"]`},
		{name: "ports", given: `"{ web = 80, \"a b\" = \"-1\" }"`, want: `{"a b":-1,"web":80}`},
		{name: "extra", given: `"[1, \"a\"]"`, want: `[1,"a"]`},
		{name: "owner", given: `{"name": 1}`, want: `{"name":"1"}`},
		{name: "count", given: `"many"`, refusal: "must be a number"},
		{name: "count", given: `0`, refusal: "must be at least 1"},
		{name: "count", given: `1e999999999`, refusal: "out of range"},
		{name: "count", given: `"Inf"`, refusal: "out of range"},
		{name: "flag", given: `"yes"`, refusal: "true or false"},
		{name: "name", given: `"abcd"`, refusal: "at most 3 characters"},
		{name: "tools", given: `["vim"]`, refusal: `may hold only "git", "jq"`},
		{name: "tools", given: `"[for x in [1] : x]"`, refusal: "must be written like"},
		{name: "ports", given: `{"web": "x"}`, refusal: `key "web", which must be a number`},
		{name: "owner", given: `{}`, refusal: "with the keys name"},
		{name: "text", given: `["a"]`, refusal: "must be a string"},
		{name: "text", given: `"\u0000"`, refusal: "NUL"},
		{name: "text", given: `"\ud800"`, refusal: "surrogate"},
		{name: "text", given: "\"\xff\"", refusal: "UTF-8"},
		{name: "text", given: `"` + strings.Repeat("x", templates.MaxValueBytes+1) + `"`, refusal: "64 KiB"},
		{name: "extra", given: strings.Repeat("[", 200) + strings.Repeat("]", 200), refusal: "levels deep"},
		{name: "cuont", given: `1`, refusal: `Did you mean "count"?`},
	} {
		got, err := template.Resolve(wire.Values{tc.name: json.RawMessage(tc.given)})
		fields, _ := errors.AsType[wire.FieldErrors](err)
		if string(got[tc.name]) != tc.want || !strings.Contains(fields[wire.VariableField(tc.name)], tc.refusal) {
			t.Errorf("%s = %.50s: got %s and error %v, want %s%s", tc.name, tc.given, got[tc.name], err, tc.want, tc.refusal)
		}
		if again, _ := template.Resolve(got); err == nil {
			equal(t, "resolved again", again, got)
		}
	}
}

func TestRequiredVariablesAndSamples(t *testing.T) {
	template := load(t, one(jobWith("kill_timeout = var.stop_timeout")+`
variable "stop_timeout" { type = string }
variable "replicas" { type = number }
variable "db" { type = object({ port = number, hosts = list(string) }) }
variable "tier" {
  validation {
    condition     = contains(["gold", "iron"], var.tier)
    error_message = "Choose a tier."
  }
}
yurt {
  parameter "replicas" { min = 3 }
}`))
	_, err := template.Resolve(nil)
	fields, _ := errors.AsType[wire.FieldErrors](err)
	equal(t, "a missing value", fields[wire.VariableField("tier")], "is required")
	if _, err := template.Render(t.Context(), parser(t), input(template.Samples())); err != nil {
		t.Errorf("the samples do not render: %v", err)
	}
}

func TestSeams(t *testing.T) {
	for _, tc := range []struct {
		expression, value string
		refused           bool
	}{
		{`var.x`, `{"price": "5$"}`, false},
		{`var.x`, `50%`, false},
		{`var.x`, "\U000e0057\u0300", true},
		{`var.x`, "🤀 🏳\ufe0f\u200d🌈", false},
		{`var.x`, `${NOMAD_TOKEN}`, true},
		{`var.x == "" ? "a" : "b"`, `{$`, false},
		{`"${var.x}{NOMAD_TOKEN}"`, `$`, true},
		{`"${var.x}${NOMAD_TASK_DIR}"`, `$`, true},
		{`"{${var.x}"`, `{ env "A" }}`, true},
		{`"{${var.x}{"`, ``, true},
		{`"e${var.x}"`, "\u0301", true},
		{`join("", ["$", var.x])`, `{A}`, true},
		{`"{${local.x}"`, `{`, true},
		{`"{{ key \"${var.x}\" }}"`, `a/b`, false},
		{`"{{ key \"${var.x}\" }}"`, `a" | plugin "sh`, true},
		{`"{{ key \"${local.x}\" }}"`, `a" | plugin "sh`, true},
		{`"{{ key \"a\" }} ${var.x}"`, `"quoted"`, false},
		{"var.x\nleft_delimiter = \"[[\"", `[[ env "A" ]]`, true},
	} {
		template := load(t, one(jobWith("template {\ndata = "+tc.expression+"\n}")+"variable \"x\" {}\nlocals { x = var.x }"))
		_, err := template.Render(t.Context(), parser(t), input(values(map[string]any{"x": tc.value})))
		fields, _ := errors.AsType[wire.FieldErrors](err)
		if refused := fields[wire.VariableField("x")] != ""; refused != tc.refused || !refused && err != nil {
			t.Errorf("%q in %s: got error %v, want refused = %v", tc.value, tc.expression, err, tc.refused)
		}
	}
}

func TestContextValuesAreCheckedOnlyWhereUsed(t *testing.T) {
	in := input(nil)
	in.User.Email, in.User.Timezone = "${NOMAD_TOKEN}@example.com", "{{"
	_, err := load(t, one(jobWith("user = user.email"))).Render(t.Context(), parser(t), in)
	equal(t, "error", err, error(wire.FieldErrors{"user.email": `cannot contain "${", which Nomad would expand`}))
}

func TestADefaultMayHoldRunTimeSyntax(t *testing.T) {
	out := render(t, load(t, one(jobWith("template { data = var.x }")+`variable "x" { default = "{{ env \"A\" }}" }`)), nil)
	equal(t, "data", *taskOf(t, out).Templates[0].EmbeddedTmpl, `{{ env "A" }}`)
}

func awkwardText() *rapid.Generator[string] {
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{"$", "%", "{", "}", `"`, `\`, "\n", "\r", "\t", "e", "\u0301", "\u0600", "\u1100", "\u1161", "\u2028", "\ufeff", "😀", "\U00010065", "\u1099", "\U000110ba", "<", "EOT", "null", "\x7f"}),
		rapid.StringN(0, 3, -1))
	return rapid.Custom(func(t *rapid.T) string { return strings.Join(rapid.SliceOfN(piece, 0, 5).Draw(t, "pieces"), "") })
}

func TestAnyStringArrivesExactlyOrIsRefused(t *testing.T) {
	template := load(t, one(jobWith(`env {
  ALONE  = var.a
  JOINED = "e${var.b}${local.c}{"
}`)+`
locals { c = var.c[0] }
variable "a" {}
variable "b" { type = string }
variable "c" { type = list(string) }
variable "d" { type = string }
volume "v" {
  type = "host"
  parameters { d = var.d }
}`))
	parse, arrived := parser(t), 0
	rapid.Check(t, func(rt *rapid.T) {
		text := awkwardText()
		a, b, c, d := text.Draw(rt, "a"), text.Draw(rt, "b"), text.Draw(rt, "c"), text.Draw(rt, "d")
		given := map[string]any{"a": a, "b": b, "c": []string{c}, "d": d}
		out, err := template.Render(t.Context(), parse, input(values(given)))
		if fields, ok := errors.AsType[wire.FieldErrors](err); ok {
			if fields[wire.VariableField("a")] != "" && isInert(a) && !strings.ContainsFunc(a, func(r rune) bool { return r > 0xffff }) {
				rt.Fatalf("a harmless value was refused: %v", err)
			}
			return
		} else if err != nil {
			rt.Fatalf("got %v, want a refusal by field", err)
		}
		arrived++
		env := taskOf(rt, out).Env
		for got, want := range map[*string]string{new(env["ALONE"]): a, new(env["JOINED"]): "e" + b + c + "{", new(out.Volumes[0].Parameters["d"]): d} {
			if *got != want || !isInert(want) {
				rt.Fatalf("%q arrived as %q, and must be both exact and beyond expansion", want, *got)
			}
		}
	})
	if arrived == 0 {
		t.Error("every value was refused")
	}
}

func isInert(text string) bool {
	return norm.NFC.IsNormalString(text) && !strings.Contains(text, "\x00") &&
		!strings.Contains(text, "${") && !strings.Contains(text, "%{") && !strings.Contains(text, "{{")
}

func TestAValueForScriptsIsAlwaysExact(t *testing.T) {
	template, parse := load(t, one(`job "j" {}
variable "x" {
  validation {
    condition     = var.x != "forbidden"
    error_message = "Anything but that."
  }
}`)), parser(t)
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.ReplaceAll(awkwardText().Draw(rt, "text"), "\x00", "")
		out, err := template.Render(t.Context(), parse, input(values(map[string]any{"x": text})))
		if err != nil || out.Env["YURT_VAR_x"] != text {
			rt.Fatalf("%q gave %+v, %v", text, out, err)
		}
	})
	_, err := template.Render(t.Context(), parse, input(values(map[string]any{"x": "forbidden"})))
	equal(t, "its rule", err, error(wire.FieldErrors{"variables.x": "Anything but that."}))
}
