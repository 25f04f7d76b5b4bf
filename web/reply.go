package web

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/ui"
	"github.com/yurt-spaces/yurt/web/visitor"
)

const flashCookie = "yurt_flash"

// request is what a handler works with: the request, and who made it.
type request struct {
	echo.Context
	ctx context.Context
	who model.Actor
}

// A page reads what it shows and returns its view.
type page func(request) (templ.Component, error)

func handle(handler func(request) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx := c.Request().Context()
		fault := formFault(c)
		if fault == nil {
			return handler(request{c, ctx, visitor.From(ctx)})
		}
		// Only the handler knows which page its form is on. It runs as nobody, so that control
		// does nothing for it, and refuse then shows the form to the visitor with the real reason.
		if handler(request{c, ctx, model.Actor{}}) != nil {
			return fault
		}
		return nil
	}
}

// show is the handler of a page that does not change by itself.
func show(p page) echo.HandlerFunc {
	return handle(func(r request) error { return r.show(p) })
}

func (r request) show(p page) error {
	view, err := p(r)
	if err != nil {
		return err
	}
	return render(r, http.StatusOK, view)
}

// finish answers a form. Without an error it goes on to next, which announces the
// message if there is one. With an error it shows the form's page again, as it was filled in.
func (r request) finish(err error, from page, next, message string) error {
	if err != nil {
		return r.refuse(err, from)
	}
	if message != "" {
		r.SetCookie(&http.Cookie{
			Name: flashCookie, Value: url.QueryEscape(message), Path: "/", MaxAge: 30, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
	}
	return r.Redirect(http.StatusSeeOther, next)
}

// reveal answers a form that has made a secret. The form's page shows the notice
// itself, so that the secret is in no URL or cookie.
func (r request) reveal(err error, from page, notice templ.Component) error {
	if err != nil {
		return r.refuse(err, from)
	}
	view, err := from(r)
	if err != nil {
		return err
	}
	r.SetRequest(r.Request().WithContext(ui.WithNews(r.ctx, notice)))
	return render(r, http.StatusCreated, view)
}

func (r request) refuse(cause error, from page) error {
	if fault := formFault(r); fault != nil {
		cause, r.who = fault, visitor.From(r.ctx)
	}
	view, err := from(r)
	if err != nil {
		return cause
	}
	refusal := ui.Refusal{Action: r.Request().URL.Path, Typed: r.form(), Problem: problem.From(cause), List: r.narrowedList()}
	r.SetRequest(r.Request().WithContext(ui.WithRefusal(r.ctx, refusal)))
	return render(r, refusal.Problem.Status, view)
}

func render(c echo.Context, status int, view templ.Component) error {
	ctx := c.Request().Context()
	if flash, err := c.Cookie(flashCookie); err == nil {
		message, _ := url.QueryUnescape(flash.Value)
		ctx = ui.WithFlash(ctx, message)
		c.SetCookie(&http.Cookie{Name: flashCookie, Path: "/", MaxAge: -1})
	}
	var html bytes.Buffer
	if err := view.Render(ctx, &html); err != nil {
		return err
	}
	return c.HTMLBlob(status, html.Bytes())
}

// form returns the fields of the form and the query.
func (r request) form() url.Values {
	values, _ := r.FormParams() // screenForm has dealt with one that cannot be read
	return values
}

// text returns a field as it was typed.
func (r request) text(name string) string { return asTyped(r.FormValue(name)) }

// words returns the items of a field that separates them by commas or spaces.
func (r request) words(name string) []string {
	return strings.Fields(strings.ReplaceAll(r.FormValue(name), ",", " "))
}

// asTyped undoes what a browser does to each line break in a form.
func asTyped(sent string) string { return strings.ReplaceAll(sent, "\r\n", "\n") }

// number returns a field that holds a whole number: 0 if it is empty, and for
// anything else -1, which no use case takes.
func (r request) number(name string) int {
	number, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(r.FormValue(name)), "0"), 10, 32)
	if err != nil {
		return -1
	}
	return int(number)
}

// link returns a path with a query of names and values, leaving out the empty values.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
