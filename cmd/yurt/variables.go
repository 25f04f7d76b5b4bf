package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
)

// varFlag adds --var, and returns a function that reads it.
func varFlag(cmd *cobra.Command) func() (wire.Values, error) {
	given := cmd.Flags().StringArray("var", nil, "set a variable, as `NAME=VALUE`; may be repeated")
	completeFlag(cmd, "var", variableNames)
	return func() (wire.Values, error) {
		values := wire.Values{}
		for _, assignment := range *given {
			name, text, ok := strings.Cut(assignment, "=")
			if !ok || name == "" {
				return nil, fmt.Errorf("--var %q needs the form NAME=VALUE", assignment)
			}
			if err := setValue(values, name, text); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

// setValue stores text, which the server converts to the variable's type.
func setValue(values wire.Values, name, text string) (err error) {
	if err := exactText(wire.VariableField(name), text); err != nil {
		return err
	}
	values[name], err = json.Marshal(text)
	return err
}

// exactText refuses what JSON would silently alter, in text that the client does not check itself.
func exactText(field, text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	return wire.FieldErrors{field: wire.NotUTF8}
}

func assignments(values wire.Values) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, name+" = "+string(values[name]))
	}
	return list
}

// variableRules says in a few words what a variable takes.
func variableRules(variable wire.Variable) string {
	rules := []string{string(variable.Type)}
	if len(variable.Options) > 0 {
		rules[0] = when(variable.Type == wire.TypeList, "list of ") + joinAs(variable.Options, " | ", wire.ValueText)
	}
	if variable.Min != nil {
		rules = append(rules, fmt.Sprint("min ", *variable.Min))
	}
	if variable.Max != nil {
		rules = append(rules, fmt.Sprint("max ", *variable.Max))
	}
	if variable.Required {
		rules = append(rules, "required")
	} else if len(variable.Default) > 0 {
		rules = append(rules, "default "+string(variable.Default))
	}
	if variable.Immutable {
		rules = append(rules, "fixed once set")
	}
	return join(rules)
}

// atFault returns the variables that a problem is about, unless it is about anything else too.
func atFault(variables []wire.Variable, problem *wire.Problem) []wire.Variable {
	variables = slices.DeleteFunc(slices.Clone(variables), func(v wire.Variable) bool { return problem.Fields[wire.VariableField(v.Name)] == "" })
	if len(variables) != len(problem.Fields) {
		return nil
	}
	return variables
}
