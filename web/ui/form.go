package ui

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/yurt-spaces/yurt/client/wire"
)

// ListParam is the query parameter for Refusal.List.
const ListParam = "list"

// Refusal is a form that was sent and refused. The Form with the same action shows
// what was typed, and each message beside its field. Without one, the layout says why.
type Refusal struct {
	Action  string
	Typed   url.Values
	Problem *wire.Problem
	List    string // the address of the page of a list that it came from, which its next try passes on as ListParam

	placed map[string]bool // the fields whose message has been drawn
	fields int             // how many fields of its form have been drawn
	told   bool
}

type (
	refusalKey struct{}
	actionKey  struct{}
	dialogKey  struct{}
)

// WithRefusal has a page show a refusal.
func WithRefusal(ctx context.Context, refusal Refusal) context.Context {
	refusal.placed = map[string]bool{}
	return context.WithValue(ctx, refusalKey{}, &refusal)
}

func refusalOf(ctx context.Context) *Refusal {
	refusal, _ := ctx.Value(refusalKey{}).(*Refusal)
	return refusal
}

// formOf returns the action of the form being drawn, and its refusal if it has one.
func formOf(ctx context.Context) (string, *Refusal) {
	action, _ := ctx.Value(actionKey{}).(string)
	if refusal := refusalOf(ctx); refusal != nil && refusal.Action == action {
		return action, refusal
	}
	return action, nil
}

// tell returns, once, the messages that no field has shown.
func (r *Refusal) tell() (messages []string) {
	if r == nil || r.told {
		return nil
	}
	r.told = true
	switch {
	case len(r.Problem.Diagnostics) > 0:
		return []string{"Nothing was saved, because the template has errors."}
	case len(r.Problem.Fields) == 0:
		return []string{Sentence(r.Problem.Detail)}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Problem.Fields)) {
		if !r.placed[name] {
			messages = append(messages, name+": "+r.Problem.Fields[name])
		}
	}
	return messages
}

// Form posts its children, which are fields and buttons, to a path.
func Form(action string, attrs templ.Attributes) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		address := action
		if refusal := refusalOf(ctx); refusal != nil && refusal.Action == action && refusal.List != "" {
			address += "?" + ListParam + "=" + url.QueryEscape(refusal.List)
		}
		frame := childrenFirst(func(fields templ.Component) templ.Component { return form(address, attrs, fields) })
		return frame.Render(context.WithValue(ctx, actionKey{}, action), w)
	})
}

// ownRefusal returns the refusal that the form being drawn should tell. A dialog without
// fields has nothing to correct, so it stays closed and leaves the telling to the layout.
func ownRefusal(ctx context.Context) *Refusal {
	if _, refusal := formOf(ctx); refusal != nil && (ctx.Value(dialogKey{}) == nil || refusal.fields > 0) {
		return refusal
	}
	return nil
}

// Dialog is a button that opens its children over the page. The ID is unique in the page.
// It is open from the start if it holds the fields of a form that was refused.
func Dialog(id, title string, opener Button) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		refusal := cmp.Or(refusalOf(ctx), &Refusal{})
		before := refusal.fields
		return childrenFirst(func(content templ.Component) templ.Component {
			return dialog(id, title, opener, refusal.fields > before, content)
		}).Render(context.WithValue(ctx, dialogKey{}, true), w)
	})
}

// Kind is the control that a Field has. Any other value is the type of an <input>.
type Kind string

// The kinds of field.
const (
	Text     Kind = "text"
	Email    Kind = "email"
	Number   Kind = "number"
	Password Kind = "password"
	Lines    Kind = "lines"
	Select   Kind = "select"
	Switch   Kind = "switch" // sends "true" when on, and nothing when off
	Checks   Kind = "checks" // sends each chosen option
)

// Option is one choice of a Select or of Checks.
type Option struct{ Value, Label string }

// Field is one labelled control of a Form.
type Field struct {
	Name, Label, Help string
	Kind              Kind // Text unless given
	Value             string
	Chosen            []string // for Checks
	Options           []Option
	Required          bool
	Secret            bool // never sent back to the browser, as with a Password
	Attrs             templ.Attributes
}

// placedField is a Field within its form.
type placedField struct {
	Field
	id, fault string
}

func (f Field) place(ctx context.Context) placedField {
	action, refusal := formOf(ctx)
	placed := placedField{Field: f, id: "field" + action + "/" + f.Name}
	if refusal == nil {
		return placed
	}
	refusal.fields++
	if !f.Secret && f.Kind != Password {
		placed.Value, placed.Chosen = refusal.Typed.Get(f.Name), refusal.Typed[f.Name]
	}
	if fault := refusal.Problem.Fields[f.Name]; fault != "" {
		refusal.placed[f.Name] = true
		// Yurt's messages go on from the field's name. A template's own are whole sentences.
		if first, _ := utf8.DecodeRuneInString(fault); unicode.IsLower(first) {
			fault = strings.TrimSuffix(f.Label+" "+fault, ".") + "."
		}
		placed.fault = fault
	}
	return placed
}

func (f placedField) attributes() templ.Attributes {
	attrs := templ.Attributes{"id": f.id, "name": f.Name, "required": f.Required, "aria-describedby": f.id + "/notes"}
	if f.Kind != Select && f.Kind != Switch {
		attrs["autocomplete"], attrs["autocapitalize"], attrs["spellcheck"] = "off", "none", "false"
	}
	maps.Copy(attrs, f.Attrs)
	if f.fault != "" {
		attrs["aria-invalid"] = "true"
	}
	return attrs
}
