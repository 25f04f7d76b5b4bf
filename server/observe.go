package server

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

// appRoute stands for every request to an app, whose paths are the app's own business.
const appRoute = "app"

// exchange is the reply to one request, as the log, the metrics and a shutdown need to know it.
type exchange struct {
	http.ResponseWriter
	route  string
	status int

	request context.Context // net/http ends it when a write fails
	streams context.Context // ends when a shutdown begins
	cancel  context.CancelFunc
	forget  func() bool // set only for a stream
}

// observe counts and logs each request, and ends those that turn out to be streams when streams ends.
// It records the route's pattern and never the path or the query, which may hold a secret.
func (s *server) observe(streams context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		ctx, cancel := context.WithCancel(r.Context())
		reply := &exchange{ResponseWriter: w, route: appRoute, request: ctx, streams: streams, cancel: cancel}
		defer func() { // also for a reply that is broken off
			cancel()
			if reply.forget != nil {
				reply.forget()
			}
			took, method, status := time.Since(began), knownMethod(r.Method), cmp.Or(reply.status, http.StatusOK)
			s.metrics.count(method, reply.route, status)
			if reply.forget == nil && status != http.StatusSwitchingProtocols {
				s.metrics.time(reply.route, took)
			}
			if slog.Default().Enabled(ctx, slog.LevelDebug) {
				slog.Debug("request", "method", method, "route", reply.route, "status", status, "seconds", took.Seconds(), "client", s.clientAddress(r))
			}
		}()
		next.ServeHTTP(reply, r.WithContext(ctx))
		if reply.forget != nil && streams.Err() != nil {
			panic(http.ErrAbortHandler) // a tidy end would tell the client that it has had everything
		}
	})
}

// nameRoute tells observe which route took a request.
func nameRoute(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Writer.(*exchange).route = cmp.Or(c.Path(), "/*")
		return next(c)
	}
}

// knownMethod keeps a client from making up label values.
func knownMethod(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions:
		return method
	}
	return "other"
}

func (e *exchange) WriteHeader(status int) {
	if e.status == 0 && status >= http.StatusOK {
		e.status = status
		// Yurt's own streams ask proxies not to hold them back; an app's may not.
		if header := e.Header(); header.Get("X-Accel-Buffering") == "no" || header.Get("Content-Type") == "text/event-stream" {
			e.forget = context.AfterFunc(e.streams, e.cancel)
		}
	}
	e.ResponseWriter.WriteHeader(status)
}

// Write fails as a cancelled request does, since a client that leaves is no fault to log.
func (e *exchange) Write(body []byte) (int, error) {
	n, err := e.ResponseWriter.Write(body)
	if err != nil && e.request.Err() != nil {
		err = fmt.Errorf("%w: %w", context.Canceled, err)
	}
	return n, err
}

func (e *exchange) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffer, err := http.NewResponseController(e.ResponseWriter).Hijack()
	if err == nil {
		e.status = http.StatusSwitchingProtocols
	}
	return conn, buffer, err
}

func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }
