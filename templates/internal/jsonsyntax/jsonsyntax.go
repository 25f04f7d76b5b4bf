// Package jsonsyntax rewrites a job in HCL's JSON syntax as native HCL, so that
// the rest of the language has one syntax to read. Nomad's API JSON is another
// format, and needs no conversion.
package jsonsyntax

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// JSON does not say which objects are blocks, so these lists stand in for Nomad's schema.
var (
	// labelled blocks take a name.
	labelled = []string{"job", "group", "task", "volume", "port", "device", "dynamic", "variable", "secret", "region", "app", "parameter", "preset"}
	// freeForm blocks hold only attributes, whatever their values look like.
	freeForm = []string{"config", "env", "meta", "canary_meta", "locals", "variables", "options", "headers", "header", "tagged_addresses", "policy", "parameters", "secrets", "context", "segments"}
	// values are attributes even when they are objects.
	values = []string{"default", "for_each", "values"}
)

// member is one property of an object. JSON syntax gives order and repeated keys a meaning.
type member struct {
	key   string
	value any
}

type object []member

// IsJob reports whether text is JSON of the form {"job": {"NAME": {…}}}.
func IsJob(text string) bool {
	var top map[string]json.RawMessage
	if json.Unmarshal([]byte(text), &top) != nil {
		return false
	}
	job := top["job"]
	return bytes.IndexAny(job, "{[") == 0 && (bytes.Contains(job, []byte(`"group"`)) || bytes.Contains(job, []byte(`"task"`)))
}

// Convert rewrites a file for which IsJob holds.
func Convert(f *source.File, r *source.Report) string {
	decoder := json.NewDecoder(strings.NewReader(f.Text))
	decoder.UseNumber()
	root, err := read(decoder, 0)
	if err != nil {
		r.Fault(f.At(int(decoder.InputOffset())), "", "%v", err)
		return ""
	}
	var w writer
	top, _ := root.(object)
	w.body(top, "")
	return source.Format(w.String())
}

func read(decoder *json.Decoder, depth int) (any, error) {
	token, err := decoder.Token()
	if _, opens := token.(json.Delim); !opens || err != nil {
		return token, err
	}
	if depth >= source.MaxDepth {
		return nil, fmt.Errorf("%s: the limit is %d levels", source.TooComplex, source.MaxDepth)
	}
	items := []any{}
	for decoder.More() {
		item, err := read(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil || token == json.Delim('[') {
		return items, err
	}
	members := object{}
	for pair := range slices.Chunk(items, 2) {
		members = append(members, member{pair[0].(string), pair[1]})
	}
	return members, nil
}

// objects lists the occurrences of a block, or is nil when value is not one.
func objects(value any) (all []object) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	for _, item := range list {
		o, ok := item.(object)
		if !ok {
			return nil
		}
		all = append(all, o)
	}
	return all
}

type writer struct{ strings.Builder }

func (w *writer) body(members object, parent string) {
	// Nomad reads these with no context, where JSON strings are not templates.
	plain := parent == "variable" || parent == "variables"
	for _, m := range members {
		text, isText := m.value.(string)
		switch blocks := objects(m.value); {
		case m.key == "//":
		case isText && (parent == "variable" && m.key == "type" || parent == "dynamic" && m.key == "iterator"):
			fmt.Fprintf(w, "%s = %s\n", m.key, text)
		case blocks == nil || slices.Contains(freeForm, parent) || slices.Contains(values, m.key):
			fmt.Fprintf(w, "%s = %s\n", source.Key(m.key), expression(m.value, plain))
		default:
			for _, b := range blocks {
				w.block(m.key, b, parent)
			}
		}
	}
}

func (w *writer) block(kind string, members object, parent string) {
	switch {
	case slices.Contains(labelled, kind) || kind == "scaling" && parent == "task":
		for _, named := range members {
			for _, b := range objects(named.value) {
				fmt.Fprintf(w, "%s %s {\n", kind, source.Quote(named.key))
				w.body(b, kind)
				w.WriteString("}\n")
			}
		}
	case slices.ContainsFunc(members, func(m member) bool { return m.key != "//" && !hclsyntax.ValidIdentifier(m.key) }):
		fmt.Fprintf(w, "%s = %s\n", kind, expression(members, false))
	default:
		fmt.Fprintf(w, "%s {\n", source.Key(kind))
		w.body(members, kind)
		w.WriteString("}\n")
	}
}

func expression(value any, plain bool) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		if plain {
			return source.Quote(v)
		}
		return template(v)
	case []any:
		for _, item := range v {
			parts = append(parts, expression(item, plain))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case object:
		for _, m := range v {
			parts = append(parts, expression(m.key, plain)+" = "+expression(m.value, plain)+"\n")
		}
		return "{\n" + strings.Join(parts, "") + "}"
	}
	return fmt.Sprint(value)
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\x00", `\u0000`)

// template quotes a template's literal text and leaves its ${…} and %{…} as they are.
func template(text string) string {
	tokens, _ := hclsyntax.LexTemplate([]byte(text), "", hcl.InitialPos)
	var out strings.Builder
	next := 0
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenStringLit {
			out.WriteString(text[next:token.Range.Start.Byte] + escaper.Replace(string(token.Bytes)))
			next = token.Range.End.Byte
		}
	}
	return `"` + out.String() + text[next:] + `"`
}
