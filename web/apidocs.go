package web

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/problem"
)

const referencePath = "/api/v1/docs"

// MountReference adds the pages that explain an API to its group.
func MountReference(group *echo.Group, description *huma.OpenAPI) {
	ref := apiReference{description}
	group.GET("/docs", show(func(request) (templ.Component, error) { return referenceIndex(ref.topics()), nil }), asPage, requireSignIn)
	group.GET("/docs/:topic", show(func(r request) (templ.Component, error) {
		name := r.Param("topic")
		operations := ref.topics()[name]
		if operations == nil {
			return nil, model.NotFound("part of the API called", name)
		}
		return referenceTopic(name, operations, ref.typesOf(operations)), nil
	}), asPage, requireSignIn)
}

// asPage shows errors as the dashboard does, where the address would have them sent as JSON.
func asPage(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := next(c); err != nil {
			return ShowProblem(c, problem.From(err))
		}
		return nil
	}
}

type apiReference struct{ *huma.OpenAPI }

// topics returns the operations by tag, in the order of their paths.
func (ref apiReference) topics() map[string][]*huma.Operation {
	topics := map[string][]*huma.Operation{}
	for _, address := range slices.Sorted(maps.Keys(ref.Paths)) {
		item := ref.Paths[address]
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op != nil {
				topics[op.Tags[0]] = append(topics[op.Tags[0]], op)
			}
		}
	}
	return topics
}

// typesOf returns, by name, the objects that the operations take and give, and those within them.
func (ref apiReference) typesOf(operations []*huma.Operation) map[string]*huma.Schema {
	types := map[string]*huma.Schema{}
	var add func(*huma.Schema)
	add = func(schema *huma.Schema) {
		_, inner := shapeOf(schema)
		if name := path.Base(inner.Ref); inner.Ref != "" && types[name] == nil {
			types[name] = ref.Components.Schemas.SchemaFromRef(inner.Ref)
			for _, field := range types[name].Properties {
				add(field)
			}
		}
	}
	for _, op := range operations {
		for _, part := range payloadsOf(op) {
			if part.schema != nil {
				add(part.schema)
			}
		}
	}
	return types
}

// shapeOf unwraps lists and maps. It returns words for them, such as "list of ", and what they hold.
func shapeOf(schema *huma.Schema) (wrapping string, inner *huma.Schema) {
	if values, isMap := schema.AdditionalProperties.(*huma.Schema); isMap {
		wrapping, inner = shapeOf(values)
		return "map of " + wrapping, inner
	}
	if schema.Items != nil {
		wrapping, inner = shapeOf(schema.Items)
		return "list of " + wrapping, inner
	}
	return "", schema
}

// A payload is the body of a request or of one kind of reply.
type payload struct {
	label, mediaType, note string
	schema                 *huma.Schema // nil without content
}

func payloadsOf(op *huma.Operation) (payloads []payload) {
	add := func(label, note string, content map[string]*huma.MediaType) {
		part := payload{label: label, note: note}
		for mediaType, media := range content { // there is one at most
			part.mediaType, part.schema = mediaType, media.Schema
		}
		payloads = append(payloads, part)
	}
	if body := op.RequestBody; body != nil {
		add("Body", cmp.Or(body.Description, "At most "+humanize.IBytes(uint64(op.MaxBodyBytes))+"."), body.Content)
	}
	for _, status := range slices.Sorted(maps.Keys(op.Responses)) {
		reply := op.Responses[status]
		add(strings.Replace("Reply "+status, "Reply default", "Refusal", 1), reply.Description, reply.Content)
	}
	return payloads
}

// An entry is a parameter of an operation, or a field of an object.
type entry struct {
	name, place string
	required    bool
	schema      *huma.Schema
}

func parametersOf(op *huma.Operation) (entries []entry) {
	for _, parameter := range op.Parameters {
		entries = append(entries, entry{parameter.Name, parameter.In, parameter.Required, parameter.Schema})
	}
	return entries
}

func fieldsOf(object *huma.Schema) (entries []entry) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		entries = append(entries, entry{name: name, required: slices.Contains(object.Required, name), schema: object.Properties[name]})
	}
	return entries
}

// rulesOf words the limits that a schema states.
func rulesOf(schema *huma.Schema) string {
	var rules []string
	wrapping, inner := shapeOf(schema)
	if most := cmp.Or(schema.MaxItems, schema.MaxProperties); most != nil {
		rules = append(rules, "At most "+humanize.Comma(int64(*most))+" entries")
	}
	if inner.MaxLength != nil {
		rule := "At most " + humanize.Comma(int64(*inner.MaxLength)) + " characters"
		if wrapping != "" {
			rule += " each"
		}
		rules = append(rules, rule)
	}
	if inner.Minimum != nil && inner.Maximum != nil {
		rules = append(rules, "From "+humanize.Commaf(*inner.Minimum)+" to "+humanize.Commaf(*inner.Maximum))
	}
	if len(inner.Enum) > 0 {
		choices := make([]string, len(inner.Enum))
		for i, choice := range inner.Enum {
			choices[i] = fmt.Sprint(choice)
		}
		rules = append(rules, "One of: "+strings.Join(choices, ", "))
	}
	if schema.Default != nil {
		rules = append(rules, fmt.Sprint("Default: ", schema.Default))
	}
	return sentences(rules...)
}

func topicTitle(name string) string { return strings.ReplaceAll(name, "-", " ") }
