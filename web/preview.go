package web

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"

	"github.com/a-h/templ"

	"github.com/yurt-spaces/yurt/client/wire"
)

func (d dashboard) previewTab(r request, template wire.Template) (templ.Component, error) {
	preview, err := d.Catalog.Check(r.ctx, r.who, wire.Trial{Template: template.Name, Version: template.Version})
	return previewView(template, preview), err
}

// readableJSON indents a value, without the unset fields that make up most of Nomad's JSON.
func readableJSON(value any) (string, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return "", err
	}
	dropNulls(tree)
	// A volume's own fields are never null, and most are only set by Nomad.
	if fields, ok := tree.(map[string]any); ok {
		maps.DeleteFunc(fields, func(_ string, field any) bool { return field == "" || field == false || field == json.Number("0") })
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(tree)
	return text.String(), err
}

func dropNulls(tree any) {
	switch node := tree.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(_ string, child any) bool {
			dropNulls(child)
			return child == nil
		})
	case []any:
		for _, child := range node {
			dropNulls(child)
		}
	}
}
