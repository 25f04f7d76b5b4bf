package templates

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// nearest is the known name that name most likely meant, or "".
func nearest(name string, known []string) string {
	const longestTypo = 100
	best, bestDistance := "", 3
	if len(name) > longestTypo {
		return ""
	}
	for _, candidate := range known {
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if distance < bestDistance && distance < len(candidate) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// suggest is a hint for an unknown name.
func suggest(name string, known []string) string {
	const mostListed = 12
	if near := nearest(name, known); near != "" {
		return fmt.Sprintf("Did you mean %q?", near)
	}
	if len(known) == 0 || len(known) > mostListed {
		return ""
	}
	return "The choices are " + strings.Join(known, ", ") + "."
}

const useVariables = "Declare a variable block and write var.NAME, or import that tool's rendered output."

var (
	packPlaceholder   = regexp.MustCompile(`\[\[-?\s*(?:template|var|meta)\s+"|\[\[-?[^\]\n]*\.(?:my|nomad_pack)\.`)
	levantPlaceholder = regexp.MustCompile(`\[\[-?\s*(?:\.[A-Za-z]|(?:if|range|or|env|with|consulKey\w*|fileContents) +[.$"(]|end\s*-?\]\])`)
	spaceAfterHeredoc = regexp.MustCompile(`(?m)<<-?\w+[ \t]+$`)
	shellExpansion    = regexp.MustCompile(`(?:^|[^$])\$\{(?:[#!@*]|\w+(?:[:#%/^,]|\[[@*]))`)
)

// foreignSyntax names what another tool would have replaced before Nomad saw the file.
var foreignSyntax = []struct {
	pattern *regexp.Regexp
	what    string
}{
	{regexp.MustCompile(`\$\{\{`), "a knot placeholder"},
	{packPlaceholder, "a nomad-pack placeholder"},
	{levantPlaceholder, "a Levant placeholder"},
	{regexp.MustCompile(`\{%|\{\{-?\s*[A-Za-z_]`), "a Jinja placeholder"},
	{regexp.MustCompile(`\{\{-?\s*[.$]`), "a Go template placeholder"},
	{regexp.MustCompile(`^[^"]*[$%]\{`), "a Terraform templatefile placeholder"},
}

// reportSyntax turns the parser's complaint into the true cause where the line shows it.
func reportSyntax(r *source.Report, f *source.File, err *hcl.Diagnostic) {
	at := f.At(0)
	if err.Subject != nil {
		at = f.Start(*err.Subject)
	}
	line, spacedMarker := at.Diagnostic().Source, spaceAfterHeredoc.FindStringIndex(f.Text)
	switch {
	case err.Summary == source.TooComplex:
		r.HCL(f, hcl.Diagnostics{err})
		return
	case err.Summary == "Invalid argument name" && strings.Contains(err.Detail, "quoted"):
		r.Fault(at, `Drop the quotes, or write the enclosing block as a map: name = { "a.b" = "c" }.`, "a quoted key in a block is HCL1 syntax, which Nomad no longer reads")
		return
	case spacedMarker != nil && spacedMarker[0] <= at.Offset+len(line): // what follows it is then read as HCL
		r.Fault(f.At(spacedMarker[0]), "Remove the space at the end of this line.", "nothing may follow a heredoc's opening marker")
		return
	case shellExpansion.MatchString(line):
		r.Fault(at, "HCL reads ${…} itself. Write $${…} to leave it for the shell.", "%s: %s", err.Summary, err.Detail)
		return
	}
	for _, foreign := range foreignSyntax {
		if foreign.pattern.MatchString(line) {
			r.Fault(at, useVariables, "this line has %s, which is not HCL", foreign.what)
			return
		}
	}
	hint := "Check the quotes, braces and commas on this line and the one before."
	if _, err := parseHCL1(f); err == nil {
		hint = "This is HCL1 syntax, which Nomad no longer reads. Put each argument on a line of its own, with no comma after it."
	}
	r.Fault(at, hint, "%s: %s", err.Summary, err.Detail)
}
