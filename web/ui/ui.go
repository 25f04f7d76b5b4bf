// Package ui holds the dashboard's layout and the components that its pages share.
// It draws what it is given, and calls no use case.
package ui

import (
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// Page describes a page to the layout.
type Page struct {
	Title   string
	Section string   // the path of its entry in the navigation
	Live    string   // the URL whose events update its Live regions; empty for a still page
	Assets  []string // scripts and styles besides those of every page
	Fill    bool     // it takes the whole window, as a terminal does
}

// Link is an entry of Tabs, or the way back in a Header.
type Link struct {
	Label, URL string
	Current    bool
}

// Tone is the colour of a badge, a notice or a button.
type Tone string

// The tones.
const (
	Plain   Tone = "plain"
	Primary Tone = "primary"
	Good    Tone = "good"
	Warn    Tone = "warn"
	Danger  Tone = "danger"
)

// Can reports whether the visitor has a permission, to decide what to show.
func Can(ctx context.Context, permission access.Permission) bool {
	return access.Can(visitor.From(ctx), permission)
}

// CanRead reports whether the visitor may look at what a permission changes.
func CanRead(ctx context.Context, permission access.Permission) bool {
	return access.CanRead(visitor.From(ctx), permission)
}

// CanCreate reports whether the visitor may have spaces at all, which an auditor may not.
func CanCreate(ctx context.Context) bool {
	return access.Within(visitor.From(ctx), access.ScopeSpaces) == nil
}

// Sentence starts a message with a capital.
func Sentence(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

type flashKey struct{}

// WithFlash has the layout announce what the previous request achieved.
func WithFlash(ctx context.Context, message string) context.Context {
	return context.WithValue(ctx, flashKey{}, message)
}

func flashOf(ctx context.Context) string {
	message, _ := ctx.Value(flashKey{}).(string)
	return message
}

type newsKey struct{}

// WithNews has a page show a notice where it has News.
func WithNews(ctx context.Context, notice templ.Component) context.Context {
	return context.WithValue(ctx, newsKey{}, notice)
}

// News is the notice that WithNews was given, if any.
func News(ctx context.Context) templ.Component {
	if notice, found := ctx.Value(newsKey{}).(templ.Component); found {
		return notice
	}
	return templ.NopComponent
}

// Layout frames a page for someone who is signed in.
func Layout(page Page) templ.Component {
	return childrenFirst(func(body templ.Component) templ.Component { return layout(page, body) })
}

// childrenFirst draws the children before their frame, so that the frame can
// show the part of a refusal that they had no place for.
func childrenFirst(frame func(children templ.Component) templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		children := templ.GetChildren(ctx)
		ctx = templ.ClearChildren(ctx)
		html, err := templ.ToGoHTML(ctx, children)
		return frame(templ.Raw(html, err)).Render(ctx, w)
	})
}
