package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"
	"github.com/dustin/go-humanize"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/problem"
)

const missing = "is required: "

// huma takes its error type and its wording from package variables.
func init() {
	huma.NewError = newProblem
	validation.MsgExpectedMaxLength, validation.MsgExpectedMinLength = wire.TooLong, "must have %d or more characters"
	validation.MsgExpectedMaxItems, validation.MsgExpectedMinItems = wire.TooMany, "must have %d or more entries"
	validation.MsgExpectedMaxProperties = wire.TooMany
	validation.MsgExpectedMinimumNumber, validation.MsgExpectedMaximumNumber = "must be at least %.0f", "must be at most %.0f"
	validation.MsgExpectedOneOf = "must be one of %s"
	validation.MsgExpectedRequiredProperty = missing + "%s"
	validation.MsgUnexpectedProperty = "is not a field of this request"
}

// newProblem rewords huma's own refusals, so that the API has one shape of error.
func newProblem(status int, message string, causes ...error) huma.StatusError {
	var limit uint64
	if _, err := fmt.Sscanf(message, "request body is too large limit=%d", &limit); err == nil {
		return problem.New(status, "the request's body may have at most "+humanize.IBytes(limit))
	}
	if message == "cannot read request body" { // huma takes the sender's fault for its own
		return problem.New(http.StatusBadRequest, fmt.Sprint("the request's body broke off: ", errors.Join(causes...)))
	}
	fields := wire.FieldErrors{}
	for _, cause := range causes {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			fields.Add(fieldFault(detail))
		}
	}
	if len(fields) == 0 {
		return problem.New(status, message)
	}
	reply := problem.New(status, fields.Error())
	reply.Fields = fields
	return reply
}

func fieldFault(detail *huma.ErrorDetail) (field, fault string) {
	field, fault = detail.Location, detail.Message
	if name, isMissing := strings.CutPrefix(fault, missing); isMissing {
		field, fault = field+"."+name, "is required"
	}
	if _, within, nested := strings.Cut(field, "."); nested {
		field = within // drop "body." or "query."
	}
	return field, fmt.Sprintf("%.300s", fault)
}

// strictJSON refuses bytes that are not UTF-8, which encoding/json would replace without a word.
var strictJSON = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(data []byte, into any) error {
		if !utf8.Valid(data) {
			return errors.New(wire.NotUTF8)
		}
		return json.Unmarshal(data, into)
	},
}

// describeMaps states the limits on the names and values of maps, for which huma has no tags.
func describeMaps(description *huma.OpenAPI, largestValue int) {
	for _, object := range description.Components.Schemas.Map() {
		for _, field := range object.Properties {
			values, isMap := field.AdditionalProperties.(*huma.Schema)
			if !isMap || field.MaxProperties == nil {
				continue
			}
			field.Extensions = map[string]any{"propertyNames": map[string]int{"maxLength": wire.LongestKey}}
			values.MaxLength, field.MaxLength = field.MaxLength, nil
			values.PrecomputeMessages()
			if values.Type == "" && values.Ref == "" { // a variable, whose template gives its type
				values.Extensions = map[string]any{"x-maxBytes": largestValue}
			}
		}
	}
}
