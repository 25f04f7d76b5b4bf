package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/ui"
)

// variableFields is the form for a template's variables. Each starts from what a
// link filled in, else from its value in base, else from its default.
func variableFields(variables []wire.Variable, base wire.Values, filled url.Values) []ui.Field {
	fields := make([]ui.Field, len(variables))
	for i, variable := range variables {
		fields[i] = variableField(variable, base[variable.Name])
		if given, found := filled[fields[i].Name]; found {
			fields[i].Value, fields[i].Chosen = given[0], given
		}
	}
	return fields
}

// changedVariables reads that form. It leaves out what is as base or the default has it,
// since a browser cannot send every text back unchanged, nor tell null from empty.
func changedVariables(variables []wire.Variable, base wire.Values, form url.Values) wire.Values {
	changed := wire.Values{}
	for _, variable := range variables {
		field := variableField(variable, base[variable.Name])
		var value any
		switch typed := asTyped(form.Get(field.Name)); {
		case field.Kind == ui.Checks:
			if !variable.Required && slices.Equal(slices.Sorted(slices.Values(form[field.Name])), slices.Sorted(slices.Values(field.Chosen))) {
				continue
			}
			value = wire.List(form[field.Name])
		case field.Kind == ui.Switch:
			if !variable.Required && (typed == "true") == (field.Value == "true") {
				continue
			}
			value = typed == "true"
		case typed == asTyped(field.Value):
			continue
		case variable.Type == wire.TypeList:
			value = wire.List(lines(typed))
		case typed != "" || variable.Type == wire.TypeString:
			value = typed // the template converts text to the variable's type
		}
		changed[variable.Name], _ = json.Marshal(value) // strings and booleans always encode
	}
	return changed
}

func variableField(variable wire.Variable, value json.RawMessage) ui.Field {
	if value == nil {
		value = variable.Default
	}
	field := ui.Field{
		Name: wire.VariableField(variable.Name), Label: variableLabel(variable), Value: wire.ValueText(value), Required: variable.Required,
	}
	for _, option := range variable.Options {
		field.Options = append(field.Options, ui.Option{Value: wire.ValueText(option), Label: wire.ValueText(option)})
	}
	if variable.Type == wire.TypeList {
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items) // no value, no items
		field.Chosen = valueTexts(items)
		field.Value = strings.Join(field.Chosen, "\n")
	}
	var howToType string
	switch {
	case variable.Type == wire.TypeBool:
		field.Kind, field.Required = ui.Switch, false
	case variable.Type == wire.TypeList && len(field.Options) > 0:
		field.Kind = ui.Checks
	case variable.Type == wire.TypeList:
		field.Kind, howToType = ui.Lines, "One on each line."
	case len(field.Options) > 0:
		field.Kind = ui.Select
		if !slices.Contains(valueTexts(variable.Options), field.Value) {
			field.Options = slices.Insert(field.Options, 0, ui.Option{Value: field.Value, Label: cmp.Or(field.Value, "Choose…")})
		}
	case variable.Type == wire.TypeNumber:
		field.Kind, field.Attrs = ui.Number, templ.Attributes{"step": "any"}
	case variable.Type == wire.TypeOther:
		field.Kind, howToType = ui.Lines, "In HCL or JSON."
	case variable.Multiline || strings.ContainsAny(field.Value, "\r\n"):
		field.Kind = ui.Lines
	}
	field.Help = sentences(variable.Description, howToType, variableRules(variable))
	return field
}

func variableLabel(variable wire.Variable) string {
	return cmp.Or(variable.Label, ui.Sentence(strings.ReplaceAll(variable.Name, "_", " ")))
}

// variableRules words a variable's limits.
func variableRules(variable wire.Variable) string {
	unit := map[wire.VariableType]string{wire.TypeString: " characters", wire.TypeList: " items"}[variable.Type]
	number := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	var bounds, fixed string
	switch {
	case variable.Min != nil && variable.Max != nil:
		bounds = fmt.Sprintf("From %s to %s%s", number(variable.Min), number(variable.Max), unit)
	case variable.Min != nil:
		bounds = "At least " + number(variable.Min) + unit
	case variable.Max != nil:
		bounds = "At most " + number(variable.Max) + unit
	}
	if variable.Immutable {
		fixed = "Cannot be changed later"
	}
	return sentences(bounds, fixed)
}

func valueTexts(values []json.RawMessage) (texts []string) {
	for _, value := range values {
		texts = append(texts, wire.ValueText(value))
	}
	return texts
}
