package templates

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Values become environment variables, and Linux refuses to start a process
// with one over 128 KiB or with too much in all.
const (
	// MaxValueBytes is the size of the largest value.
	MaxValueBytes = 64 << 10
	// MaxValuesBytes is the size of all of a space's values together.
	MaxValuesBytes = 512 << 10
)

var errTooLarge = fmt.Errorf("is larger than the limit of %d KiB", MaxValueBytes>>10)

// Resolve applies defaults, converts each value to its variable's type and
// checks its limits. Text converts as with Nomad's -var, so "2048" is a number.
// Resolving a result again changes nothing. The error is a wire.FieldErrors.
func (t *Template) Resolve(given wire.Values) (wire.Values, error) {
	values, err := t.resolve(given)
	if err != nil {
		return nil, err
	}
	resolved := make(wire.Values, len(values))
	for name, value := range values {
		resolved[name] = encode(value)
	}
	return resolved, nil
}

func (t *Template) resolve(given wire.Values) (map[string]any, error) {
	refused := wire.FieldErrors{}
	for name := range given {
		if t.variables[name] == nil {
			refused[wire.VariableField(name)] = strings.TrimSpace("is not a variable of this template. " + suggest(name, sortedKeys(t.variables)))
		}
	}
	values, total := make(map[string]any, len(t.Variables)), 0
	for _, field := range t.Variables {
		value, err := t.variables[field.Name].accept(given[field.Name])
		if total += len(envText(value)); err == nil && total > MaxValuesBytes {
			err = fmt.Errorf("takes the values past the limit of %d KiB in all", MaxValuesBytes>>10)
		}
		if err != nil {
			refused[wire.VariableField(field.Name)] = err.Error()
		}
		values[field.Name] = value
	}
	return values, refused.OrNil()
}

// accept converts and checks one value. A missing or null one means the default.
func (v *variable) accept(raw json.RawMessage) (any, error) {
	const longestEscape = len(`\u0000`)
	if len(raw) > MaxValueBytes*longestEscape+2 {
		return nil, errTooLarge
	}
	if len(raw) == 0 || string(bytes.TrimSpace(raw)) == "null" {
		if v.Required {
			return nil, errors.New("is required")
		}
		raw = v.Default
	}
	value, err := decode(raw)
	if text, isText := value.(string); isText && v.takesCollection(text) {
		value, err = parseCollection(text)
	}
	if err == nil {
		value, err = conform(value, v.ctyType, 0)
	}
	switch {
	case err != nil:
		return nil, err
	case len(envText(value)) > MaxValueBytes:
		return nil, errTooLarge
	case slices.ContainsFunc(texts(value), func(s string) bool { return strings.Contains(s, "\x00") }):
		return nil, errors.New("cannot contain a NUL character")
	case value == nil && v.Required:
		return nil, errors.New("is required")
	case value == nil:
		return nil, nil
	}
	return value, errors.Join(v.checkOptions(value), v.checkBounds(value))
}

// takesCollection reports whether text stands for a list or a map rather than for itself.
func (v *variable) takesCollection(text string) bool {
	if v.ctyType == cty.DynamicPseudoType {
		return v.Type == wire.TypeOther && strings.IndexAny(strings.TrimSpace(text), "[{") == 0
	}
	return !v.ctyType.IsPrimitiveType()
}

func (v *variable) checkOptions(value any) error {
	if len(v.Options) == 0 {
		return nil
	}
	chosen, rule := []any{value}, "must be one of "
	if v.Type == wire.TypeList {
		chosen, rule = value.([]any), "may hold only "
	}
	allowed := make([]string, len(v.Options))
	for i, option := range v.Options {
		allowed[i] = string(option)
	}
	for _, choice := range chosen {
		if !slices.Contains(allowed, string(encode(choice))) {
			return errors.New(rule + strings.Join(allowed, ", "))
		}
	}
	return nil
}

func (v *variable) checkBounds(value any) error {
	var size float64
	var rule string
	switch x := value.(type) {
	case json.Number:
		size, _ = x.Float64()
		rule = "must be %s %s"
	case string:
		size, rule = float64(utf8.RuneCountInString(x)), "must have %s %s characters"
	case []any:
		size, rule = float64(len(x)), "must have %s %s items"
	default:
		return nil
	}
	if v.Min != nil && size < *v.Min {
		return fmt.Errorf(rule, "at least", encode(*v.Min))
	}
	if v.Max != nil && size > *v.Max {
		return fmt.Errorf(rule, "at most", encode(*v.Max))
	}
	return nil
}

// envText is a value as a script reads it: a string as it is, nothing for null, and JSON for the rest.
func envText(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return string(encode(value))
}
