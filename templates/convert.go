package templates

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// Values are held as encoding/json decodes them, with json.Number for numbers.
// They cannot be cty values, which normalise every string.

var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.`)

// decode reads JSON, refusing what encoding/json would silently replace.
func decode(raw []byte) (any, error) {
	if !utf8.Valid(raw) {
		return nil, errors.New("is not valid UTF-8")
	}
	if !json.Valid(raw) {
		return nil, errors.New("is not valid JSON")
	}
	for _, escape := range jsonEscape.FindAllSubmatch(raw, -1) {
		if escape[1] != nil {
			return nil, errors.New("holds half of a surrogate pair, which is not text")
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return value, err
}

// encode writes a decoded value, which cannot fail.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// encodeASCII escapes all that is not ASCII. HCL scans JSON by grapheme
// cluster, so some characters would swallow the quote that follows them.
func encodeASCII(value any) string {
	var out strings.Builder
	for _, r := range string(encode(value)) {
		if r < utf8.RuneSelf {
			out.WriteByte(byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// encodeAs converts a value from the template's own text.
func encodeAs(value cty.Value, t cty.Type) (json.RawMessage, error) {
	plain, err := fromCty(value)
	if err == nil {
		plain, err = conform(plain, t, 0)
	}
	return encode(plain), err
}

func fromCty(value cty.Value) (any, error) {
	switch t := value.Type(); {
	case value.IsNull() || !value.IsKnown():
		return nil, nil
	case t == cty.String:
		return value.AsString(), nil
	case t == cty.Bool:
		return value.True(), nil
	case t == cty.Number:
		// Writing out 1e999999999 would take minutes.
		const maxExponent = 400
		number := value.AsBigFloat()
		if exponent := number.MantExp(nil); number.IsInf() || exponent > maxExponent || exponent < -maxExponent {
			return nil, errors.New("is out of range")
		}
		return json.Number(number.Text('f', -1)), nil
	}
	list, object := []any{}, map[string]any{}
	isObject := value.Type().IsObjectType() || value.Type().IsMapType()
	for key, element := range value.Elements() {
		plain, err := fromCty(element)
		if err != nil {
			return nil, err
		}
		if list = append(list, plain); isObject {
			object[key.AsString()] = plain
		}
	}
	if isObject {
		return object, nil
	}
	return list, nil
}

// parseCollection reads a list or map that was typed as text, in JSON or HCL.
func parseCollection(text string) (any, error) {
	if json.Valid([]byte(text)) {
		return decode([]byte(text))
	}
	malformed := errors.New(`must be written like ["a", "b"] or { key = "value" }`)
	const longestHCL = 4 << 10 // its parser is slow on some long strings
	if len(text) > longestHCL {
		return nil, errors.New("must be written as JSON at this length")
	}
	if source.CheckNesting(text) != nil {
		return nil, errTooDeep
	}
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() || !isConstant(expr) {
		return nil, malformed
	}
	if !norm.NFC.IsNormalString(text) {
		return nil, errors.New("must be written as JSON, because HCL would alter its text")
	}
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		return nil, malformed
	}
	return fromCty(value)
}

// isConstant reports whether an expression computes nothing: a value is data, never a program.
func isConstant(expr hclsyntax.Expression) bool {
	constant := true
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch n := node.(type) {
		case *hclsyntax.TemplateExpr:
			_, plain := literal(n)
			constant = constant && plain
		case *hclsyntax.ObjectConsKeyExpr:
			_, quoted := literal(n.Wrapped)
			constant = constant && (quoted || hcl.ExprAsKeyword(n.Wrapped) != "")
		case *hclsyntax.LiteralValueExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr, *hclsyntax.UnaryOpExpr:
		default:
			constant = false
		}
		return nil
	})
	return constant
}

var errTooDeep = fmt.Errorf("nests more than %d levels deep", source.MaxDepth)

// conform converts a value to a type by HCL's rules, leaving strings untouched.
func conform(value any, t cty.Type, depth int) (any, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil
	case []any:
		return conformList(v, t, depth+1)
	case map[string]any:
		return conformObject(v, t, depth+1)
	}
	text := fmt.Sprint(value)
	_, isNumber := value.(json.Number)
	switch {
	case t == cty.String:
		return text, nil
	case t == cty.Number || isNumber && t == cty.DynamicPseudoType:
		return parseNumber(text)
	case t == cty.DynamicPseudoType:
		return value, nil
	case t == cty.Bool && (text == "true" || text == "1"):
		return true, nil
	case t == cty.Bool && (text == "false" || text == "0"):
		return false, nil
	}
	return nil, mustBe(t)
}

func parseNumber(text string) (any, error) {
	const maxDigits = 150 // what HCL's numbers hold exactly
	if len(text) > maxDigits {
		return nil, fmt.Errorf("must be a number of at most %d digits", maxDigits)
	}
	number, err := cty.ParseNumberVal(strings.TrimSpace(text))
	if err != nil {
		return nil, mustBe(cty.Number)
	}
	return fromCty(number)
}

func mustBe(t cty.Type) error {
	switch {
	case t == cty.Bool:
		return errors.New("must be true or false")
	case t.IsObjectType():
		return fmt.Errorf("must be an object with the keys %s", strings.Join(sortedKeys(t.AttributeTypes()), ", "))
	case t.IsTupleType():
		return errors.New("must be a list of length " + strconv.Itoa(t.Length()))
	}
	return errors.New("must be a " + t.FriendlyName())
}

func conformList(list []any, t cty.Type, depth int) (any, error) {
	if depth > source.MaxDepth {
		return nil, errTooDeep
	}
	elementType := func(int) cty.Type { return t }
	switch {
	case t.IsListType() || t.IsSetType():
		elementType = func(int) cty.Type { return t.ElementType() }
	case t.IsTupleType() && t.Length() == len(list):
		elementType = t.TupleElementType
	case t != cty.DynamicPseudoType:
		return nil, mustBe(t)
	}
	out := make([]any, len(list))
	for i, element := range list {
		var err error
		if out[i], err = conform(element, elementType(i), depth); err != nil {
			return nil, within(fmt.Sprintf("item %d", i+1), err)
		}
	}
	return out, nil
}

func conformObject(object map[string]any, t cty.Type, depth int) (any, error) {
	if depth > source.MaxDepth {
		return nil, errTooDeep
	}
	elementType := func(string) cty.Type { return t }
	keys := sortedKeys(object)
	switch {
	case t.IsMapType():
		elementType = func(string) cty.Type { return t.ElementType() }
	case t.IsObjectType() && slices.Equal(keys, sortedKeys(t.AttributeTypes())):
		elementType = t.AttributeType
	case t != cty.DynamicPseudoType:
		return nil, mustBe(t)
	}
	out := make(map[string]any, len(object))
	for _, key := range keys {
		var err error
		if out[key], err = conform(object[key], elementType(key), depth); err != nil {
			return nil, within(fmt.Sprintf("key %q", key), err)
		}
	}
	return out, nil
}

func within(part string, err error) error {
	if errors.Is(err, errTooDeep) {
		return err
	}
	return fmt.Errorf("is wrong at %s, which %w", part, err)
}

// texts lists every string in a value, keys included.
func texts(value any) []string {
	var all []string
	switch v := value.(type) {
	case string:
		all = append(all, v)
	case []any:
		for _, element := range v {
			all = append(all, texts(element)...)
		}
	case map[string]any:
		for _, key := range sortedKeys(v) {
			all = append(append(all, key), texts(v[key])...)
		}
	}
	return all
}
