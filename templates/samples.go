package templates

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/yurt-spaces/yurt/client/wire"
)

// sampleByName guesses from a variable's name what a job will do with it. The first match counts.
var sampleByName = []struct {
	name   *regexp.Regexp
	text   string
	number float64
}{
	{regexp.MustCompile(`(delay|timeout|interval|ttl|deadline|duration|period)$`), "30s", 30},
	{regexp.MustCompile(`image$`), "example.com/sample:1@sha256:" + strings.Repeat("0", 64), 1},
	{regexp.MustCompile(`(^|_)port$`), "8080", 8080},
	{regexp.MustCompile(`(^|_)(memory|mem|ram|cpu|mhz|mb)($|_)`), "512", 512},
	{regexp.MustCompile(`(^|_)(count|replicas|instances|cores|priority)$`), "1", 1},
	{regexp.MustCompile(`(size|capacity|disk)$`), "1GiB", 512},
	{regexp.MustCompile(`(^|_)(datacenters?|dcs?)$`), "*", 1},
	{regexp.MustCompile(`(namespace|pool)$`), "default", 1},
	{regexp.MustCompile(`region$`), "global", 1},
	{regexp.MustCompile(`driver$`), "docker", 1},
	{regexp.MustCompile(`(url|uri|repo|repository)$`), "https://example.com/sample", 1},
	{regexp.MustCompile(`(path|dir|directory)$`), "/sample", 1},
	{regexp.MustCompile(`version$`), "1.0.0", 1},
	{regexp.MustCompile(``), "sample", 1},
}

// Samples is the defaults, plus a made-up value for each required variable, for
// checking a template. When Render fails only because of one, its error is a
// wire.FieldErrors.
func (t *Template) Samples() wire.Values {
	samples := wire.Values{}
	for name, v := range t.variables {
		if samples[name] = v.Default; v.Required {
			samples[name] = encode(v.sample())
		}
	}
	return samples
}

func (v *variable) sample() any {
	value := sampleOf(v.Name, v.ctyType)
	if choice, ok := v.firstChoice(); ok {
		if v.Type != wire.TypeList {
			return choice
		}
		value = []any{choice}
	}
	switch x := value.(type) {
	case float64:
		return v.clamp(x)
	case string:
		length := v.length(len(x))
		return (x + strings.Repeat("x", length))[:length]
	case []any:
		if v.Type == wire.TypeList {
			return slices.Repeat(x, v.length(1))
		}
	}
	return value
}

func (v *variable) clamp(n float64) float64 {
	if v.Min != nil {
		n = max(n, *v.Min)
	}
	if v.Max != nil {
		n = min(n, *v.Max)
	}
	return n
}

func (v *variable) length(n int) int {
	return int(min(max(math.Ceil(v.clamp(float64(n))), 0), MaxValueBytes))
}

// firstChoice is the first option, or the first value that a rule of the form contains([…], var.x) allows.
func (v *variable) firstChoice() (choice any, found bool) {
	if len(v.Options) > 0 {
		return v.Options[0], true
	}
	for _, rule := range v.rules {
		_ = hclsyntax.VisitAll(rule.Body, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && !found && call.Name == "contains" && len(call.Args) == 2 {
				if list, ok := call.Args[0].(*hclsyntax.TupleConsExpr); ok && len(list.Exprs) > 0 {
					value, diags := list.Exprs[0].Value(nil)
					plain, err := fromCty(value)
					choice, found = plain, err == nil && !diags.HasErrors()
				}
			}
			return nil
		})
	}
	return choice, found
}

func sampleOf(name string, t cty.Type) any {
	switch {
	case t == cty.Bool:
		return false
	case t.IsListType() || t.IsSetType():
		return []any{sampleOf(name, t.ElementType())}
	case t.IsMapType():
		return map[string]any{"sample": sampleOf(name, t.ElementType())}
	case t.IsTupleType():
		tuple := []any{}
		for _, element := range t.TupleElementTypes() {
			tuple = append(tuple, sampleOf(name, element))
		}
		return tuple
	case t.IsObjectType():
		object := map[string]any{}
		for key, element := range t.AttributeTypes() {
			object[key] = sampleOf(key, element)
		}
		return object
	}
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	i := 0
	for !sampleByName[i].name.MatchString(name) {
		i++
	}
	if t == cty.Number {
		return sampleByName[i].number
	}
	return sampleByName[i].text
}

// WithoutRules returns the template with no validation blocks, so that its job can
// be checked even though a rule refuses a made-up value.
func (t *Template) WithoutRules() *Template {
	lenient := *t
	if t.sampleDoc != nil || t.job.Block == nil {
		lenient.jobDoc = t.sampleDoc
	}
	return &lenient
}
