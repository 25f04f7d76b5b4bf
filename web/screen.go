package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/problem"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// ScreenAddress refuses a path or a query that is not text. SQLite would store it, and PostgreSQL cannot.
func ScreenAddress(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		faults := wire.FieldErrors{}
		for _, name := range c.ParamNames() {
			faults.Add(name, wire.TextFault(c.Param(name)))
		}
		// Left unsaid, a filter that cannot be read would select everything.
		query, err := url.ParseQuery(c.Request().URL.RawQuery)
		if err != nil {
			return problem.New(http.StatusBadRequest, "the address's query cannot be read: "+err.Error())
		}
		for name, values := range query {
			for _, value := range values {
				if name == "path" { // a file's name need not be UTF-8, and is not stored
					value = strings.ToValidUTF8(value, "")
				}
				faults.Add(name, wire.TextFault(value))
			}
		}
		if len(faults) > 0 {
			return faults
		}
		return next(c)
	}
}

// Pages give their filters the API's names, and so its limits.
var queryLimits = wire.QueryLimits(wire.SpaceQuery{}, wire.AuditQuery{}, wire.LogQuery{}, wire.NewNode{})

func screenQuery(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		for name := range c.QueryParams() {
			if limit, stated := queryLimits[name]; stated && utf8.RuneCountInString(c.QueryParam(name)) > limit {
				return wire.FieldErrors{name: fmt.Sprintf(wire.TooLong, limit)}
			}
		}
		return next(c)
	}
}

const formFaultKey = "form fault"

// formFault is why the request's form must be refused, whatever it asks for; or nil.
func formFault(c echo.Context) error {
	fault, _ := c.Get(formFaultKey).(error)
	return fault
}

// screenForm reads a form of up to so many bytes, and notes its fault for formFault.
// One that cannot be read would otherwise pass for one whose fields were all emptied.
func screenForm(largest int64) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if request := c.Request(); request.Method == http.MethodPost {
				request.Body = http.MaxBytesReader(c.Response(), request.Body, largest)
				form, err := c.FormParams()
				c.Set(formFaultKey, faultOfForm(form, err))
			}
			return next(c)
		}
	}
}

func faultOfForm(form url.Values, unread error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](unread); ok {
		return problem.New(http.StatusRequestEntityTooLarge, "this form may carry at most "+humanize.IBytes(uint64(tooLarge.Limit)))
	} else if unread != nil {
		return problem.New(http.StatusBadRequest, "the form cannot be read: "+unread.Error())
	}
	faults := wire.FieldErrors{}
	for name, values := range form {
		// A template judges its own files and variables, and says where the NUL is.
		judged := name == "content" || name == "pasted" || strings.HasPrefix(name, wire.VariableField(""))
		for _, value := range values {
			if fault := wire.TextFault(value); fault != wire.HoldsNUL || !judged {
				faults.Add(name, fault)
			}
		}
	}
	return faults.OrNil()
}

// refuseSignIn answers a faulty form at once, since these handlers act for nobody as it is.
func (d dashboard) refuseSignIn(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if fault := formFault(c); fault != nil {
			ctx := c.Request().Context()
			return request{c, ctx, visitor.From(ctx)}.refuse(fault, d.signInPage)
		}
		return next(c)
	}
}
