package nomad

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Outline writes each setting of the job on a line of its own, with its whole path,
// so that a comparison of two jobs by lines reads well.
func (j *Job) Outline() string {
	var tree any
	encoded, _ := j.Encode() // it was decoded from JSON
	_ = json.Unmarshal(encoded, &tree)
	var text strings.Builder
	outline(&text, "", tree)
	return text.String()
}

func outline(text *strings.Builder, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			outline(text, strings.TrimPrefix(path+"."+key, "."), value[key])
		}
	case []any:
		for i, element := range value {
			label := any(i)
			if block, _ := element.(map[string]any); block["Name"] != nil {
				label = block["Name"]
			}
			outline(text, fmt.Sprintf("%s[%v]", path, label), element)
		}
	default:
		if value != nil && value != "" && value != false && value != 0.0 {
			encoded, _ := json.Marshal(value)
			fmt.Fprintf(text, "%s = %s\n", path, encoded)
		}
	}
}
