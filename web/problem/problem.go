// Package problem turns an error into what a person is told, for pages and the API alike.
package problem

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/model"
)

var statusOf = map[error]int{
	model.ErrInvalid:     http.StatusUnprocessableEntity,
	model.ErrSignedOut:   http.StatusUnauthorized,
	model.ErrForbidden:   http.StatusForbidden,
	model.ErrNotFound:    http.StatusNotFound,
	model.ErrConflict:    http.StatusConflict,
	model.ErrStale:       http.StatusConflict,
	model.ErrTooMany:     http.StatusTooManyRequests,
	model.ErrUnavailable: http.StatusServiceUnavailable,
	context.Canceled:     http.StatusServiceUnavailable,
}

// New returns a problem with the given status.
func New(status int, detail string) *wire.Problem {
	return &wire.Problem{Status: status, Title: http.StatusText(status), Detail: detail}
}

// From describes an error. One of no known kind is logged whole and shown as a bare 500.
func From(err error) *wire.Problem {
	problem := New(http.StatusUnprocessableEntity, err.Error())
	var routing *echo.HTTPError
	switch {
	case errors.As(err, &problem), errors.As(err, &problem.Fields), errors.As(err, &problem.Diagnostics):
		return problem
	case errors.Is(err, spaces.ErrNameTaken):
		problem = New(http.StatusConflict, err.Error())
		problem.Fields = wire.FieldErrors{"name": spaces.ErrNameTaken.Error()}
		return problem
	case errors.As(err, &routing):
		return New(routing.Code, fmt.Sprint(routing.Message))
	case control.IsNomadTrouble(err):
		return New(http.StatusServiceUnavailable, err.Error())
	}
	if missing, ok := errors.AsType[model.MissingError](err); ok {
		problem = New(http.StatusNotFound, err.Error())
		problem.Missing = missing.What
		return problem
	}
	for kind, status := range statusOf {
		if errors.Is(err, kind) {
			return New(status, err.Error())
		}
	}
	slog.Error("a request failed", "error", err)
	return New(http.StatusInternalServerError, "something went wrong in Yurt; its log says what")
}
