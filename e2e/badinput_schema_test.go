package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/server/api"
)

// inputSchema is what the OpenAPI description says of a value in a request.
type inputSchema struct {
	Ref                                string `json:"$ref"`
	Type                               any
	ContentEncoding                    string
	Enum                               []any
	Required                           []string
	Properties                         map[string]*inputSchema
	Items, PropertyNames               *inputSchema
	AdditionalProperties               json.RawMessage
	MaxLength, MaxItems, MaxProperties *int
	Minimum, Maximum                   *int64
	MaxBytes                           *int `json:"x-maxBytes"`
}

func (s *inputSchema) is(kind string) bool { return strings.Contains(fmt.Sprint(s.Type), kind) }

// An apiInput is one place in a request that takes a value.
type apiInput struct {
	in       string // path, query, header or body
	steps    []any  // the names, and in a body the list positions, that lead to it
	required bool
	*inputSchema
}

// name is what a refusal calls the input.
func (i apiInput) name() (name string) {
	for _, step := range i.steps {
		if _, position := step.(int); position {
			name += "[0]"
		} else {
			name += fmt.Sprint(".", step)
		}
	}
	return strings.TrimPrefix(name, ".")
}

type operation struct {
	method, path string
	inputs       []apiInput // a JSON body is one of them, with no steps
}

func (o operation) String() string { return o.method + " " + o.path }

// describedOperations reads the API's own description.
func describedOperations(t *testing.T) (operations []operation) {
	e, served := echo.New(), httptest.NewRecorder()
	api.Mount(e, e.Group(api.Prefix), &control.Control{})
	e.ServeHTTP(served, httptest.NewRequest(http.MethodGet, api.Prefix+"/openapi.json", nil))
	var description struct {
		Paths map[string]map[string]struct {
			Parameters []struct {
				Name, In string
				Schema   *inputSchema
			}
			RequestBody struct {
				Content map[string]struct{ Schema *inputSchema }
			}
		}
		Components struct{ Schemas map[string]*inputSchema }
	}
	check(t, json.Unmarshal(served.Body.Bytes(), &description))
	for _, path := range slices.Sorted(maps.Keys(description.Paths)) {
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			described, exists := description.Paths[path][strings.ToLower(method)]
			if !exists {
				continue
			}
			op := operation{method: method, path: path}
			for _, parameter := range described.Parameters {
				op.inputs = append(op.inputs, apiInput{in: parameter.In, steps: []any{parameter.Name}, inputSchema: parameter.Schema})
			}
			if body := described.RequestBody.Content["application/json"].Schema; body != nil {
				op.inputs = append(op.inputs, inputsWithin(description.Components.Schemas, apiInput{in: "body", inputSchema: body})...)
			}
			operations = append(operations, op)
		}
	}
	return operations
}

// inputsWithin returns an input and all those inside it. Of a map it takes the entry "note".
func inputsWithin(schemas map[string]*inputSchema, outer apiInput) []apiInput {
	if name, refers := strings.CutPrefix(outer.Ref, "#/components/schemas/"); refers {
		outer.inputSchema = schemas[name]
	}
	inputs := []apiInput{outer}
	add := func(step any, schema *inputSchema, required bool) {
		inputs = append(inputs, inputsWithin(schemas, apiInput{"body", append(slices.Clone(outer.steps), step), required, schema})...)
	}
	for _, name := range slices.Sorted(maps.Keys(outer.Properties)) {
		add(name, outer.Properties[name], slices.Contains(outer.Required, name))
	}
	if outer.Items != nil {
		add(0, outer.Items, false)
	}
	if values := new(inputSchema); json.Unmarshal(outer.AdditionalProperties, values) == nil {
		add("note", values, false)
	}
	return inputs
}

func (s *inputSchema) isMap() bool {
	return s.is("object") && string(s.AdditionalProperties) != "false"
}

func TestEveryInputOfTheAPIStatesItsLimit(t *testing.T) {
	t.Parallel()
	inputs := 0
	for _, op := range describedOperations(t) {
		for _, in := range op.inputs {
			inputs++
			for tags, lacking := range map[string]bool{
				"maxLength or enum":   in.is("string") && in.MaxLength == nil && in.Enum == nil,
				"maxItems":            in.is("array") && in.MaxItems == nil,
				"maxProperties":       in.isMap() && (in.MaxProperties == nil || in.PropertyNames == nil),
				"minimum and maximum": (in.is("integer") || in.is("number")) && (in.Minimum == nil || in.Maximum == nil),
				"a type":              in.Type == nil && in.MaxBytes == nil,
			} {
				if lacking {
					t.Errorf("%s: %s in the %s needs %s", op, in.name(), in.in, tags)
				}
			}
		}
	}
	if t.Logf("%d inputs", inputs); inputs == 0 {
		t.Error("the description has no inputs")
	}
}
