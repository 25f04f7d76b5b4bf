package templates

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// Refusal is the text of Nomad's 400 reply to a parse request.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const nomadRange = `input\.hcl:(\d+),(\d+)(?:-\d+(?:,\d+)?)?`

var (
	findingStart = regexp.MustCompile(`(?m)(?:^|: )(?:` + nomadRange + `|<nil>): `)
	failedRule   = regexp.MustCompile(`(?s)^Invalid value for \w+ variable; (.*)\n\nThis was checked by the validation rule at ` + nomadRange)
	anyRange     = regexp.MustCompile(` (?:at|on) ` + nomadRange)
)

// structuralFaults start the summaries of faults that no value can cause.
var structuralFaults = []string{
	"Unsupported argument", "Unsupported block", "Missing", "Duplicate", "Extraneous", "Call to unknown function",
	"Not enough function", "Too many function", "Invalid validation error message", "Invalid reference",
	"Invalid variable validation",
}

// blame sorts faults into those of values and those of the template.
type blame struct {
	*rendering
	doc     *document
	report  source.Report
	refused wire.FieldErrors
}

func newBlame(r *rendering, d *document) *blame {
	return &blame{rendering: r, doc: d, refused: wire.FieldErrors{}}
}

// err puts the template first: no other value would get past its fault.
func (b *blame) err() error {
	if b.report.Failed() {
		return b.report.Diagnostics
	}
	return b.refused.OrNil()
}

// valueOrTemplate blames the values that the attribute at a position was
// computed from, unless all of them are the author's own defaults.
func (b *blame) valueOrTemplate(at source.Pos, hint, message string) {
	given := slices.DeleteFunc(b.doc.variablesBehind(at), b.isDefault)
	for _, name := range given {
		b.refuseField(name, "does not work at "+at.Diagnostic().Position()+": "+message)
	}
	if len(given) == 0 {
		b.report.Fault(at, hint, "%s", message)
	}
}

// refuseField keeps the first reason, since the later ones mostly follow from it.
func (b *blame) refuseField(name, why string) {
	if field := wire.VariableField(name); b.refused[field] == "" {
		b.refused[field] = why
	}
}

// explain turns Nomad's refusal of a document into findings about the author's
// text or the values. Any other error passes through.
func (r *rendering) explain(d *document, err error) error {
	refusal, ok := errors.AsType[Refusal](err)
	if !ok {
		return err
	}
	text := strings.TrimSpace(string(refusal))
	b := newBlame(r, d)
	starts := findingStart.FindAllStringSubmatchIndex(text, -1)
	if len(starts) == 0 {
		b.report.Fault(r.locate(), "", "%s", text)
	}
	var previous source.Pos
	for i, match := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		message := strings.TrimSpace(text[match[1]:end])
		place := segment{origin: r.locate()}
		if rule := failedRule.FindStringSubmatch(message); rule != nil {
			if v := d.traceText(rule[2], rule[3]).rule; v != nil {
				b.refuseField(v.Name, rule[1])
				continue
			}
		} else if match[2] >= 0 {
			place = d.traceText(text[match[2]:match[3]], text[match[4]:match[5]])
		}
		// An expression that failed is reported a second time, as unknown.
		if previous.File == nil || !strings.Contains(message, "value must be known") {
			b.finding(place, message)
		}
		previous = place.origin
	}
	return b.err()
}

func (d *document) traceText(line, column string) segment {
	l, _ := strconv.Atoi(line)
	c, _ := strconv.Atoi(column)
	return d.trace(l, c)
}

func (b *blame) finding(place segment, message string) {
	message = strings.Replace(anyRange.ReplaceAllString(message, " elsewhere"), "; ", ": ", 1)
	message = strings.ReplaceAll(message, "var."+reservedPrefix, "")
	switch {
	case slices.ContainsFunc(structuralFaults, func(summary string) bool { return strings.HasPrefix(message, summary) }):
		b.report.Fault(place.origin, "", "%s", message)
	case place.rule != nil && !b.isDefault(place.rule.Name):
		b.refuseField(place.rule.Name, "fails its validation rule: "+message)
	case place.readsFile:
		b.valueOrTemplate(place.origin, filesHint, "the template has no file at this path")
	default:
		b.valueOrTemplate(place.origin, "", message)
	}
}
