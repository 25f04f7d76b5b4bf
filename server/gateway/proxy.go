package gateway

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/yurt-spaces/yurt/control/apps"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/problem"
)

const (
	dialTimeout = 15 * time.Second
	bufferSize  = 128 << 10
)

// dialKey holds the apps.Dial of an admitted request.
type dialKey struct{}

// newTransport pools connections by host, which is an apps.Address, so none serves two spaces or ports.
func newTransport() *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			conn, err := ctx.Value(dialKey{}).(apps.Dial)(ctx)
			if err != nil {
				return nil, err
			}
			return bulkConn{conn}, nil
		},
		DisableCompression:     true,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: http.DefaultMaxHeaderBytes,
	}
}

// A visitor who leaves, or an app that breaks off, is nothing for the server's log.
var silent = log.New(io.Discard, "", 0)

func (a *Apps) proxy(w http.ResponseWriter, r *http.Request, address apps.Address) {
	beforeReply := fullDuplex(w, r)
	w.Header()["Content-Type"] = nil // or Go would guess one that the app left out
	proxy := httputil.ReverseProxy{
		Transport: a.transport, BufferPool: buffers{}, ErrorLog: silent, FlushInterval: -1,
		Rewrite: func(request *httputil.ProxyRequest) {
			out := request.Out
			out.URL.Scheme, out.URL.Host, out.URL.RawQuery = "http", address.String(), request.In.URL.RawQuery
			request.SetXForwarded()
			out.Header.Set("X-Forwarded-Proto", a.domain.Scheme)
			dropCredentials(out)
		},
		ModifyResponse: func(reply *http.Response) error {
			beforeReply()
			reply.Header["Set-Cookie"] = slices.DeleteFunc(reply.Header["Set-Cookie"], isOwnCookie)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if !errors.Is(err, model.ErrUnavailable) {
				err = problem.New(http.StatusBadGateway, "the app closed the connection, or does not speak plain HTTP")
			}
			beforeReply()
			a.refuse(w, r, err)
		},
	}
	proxy.ServeHTTP(w, r)
}

// fullDuplex lets an app answer while it still reads. Call the result before replying: in that
// mode net/http cannot serve another request after a body left unread, so the connection must end.
func fullDuplex(w http.ResponseWriter, r *http.Request) (beforeReply func()) {
	if r.ContentLength == 0 || http.NewResponseController(w).EnableFullDuplex() != nil {
		return func() {}
	}
	body := &watchedBody{ReadCloser: r.Body}
	r.Body = body
	return func() {
		if !body.ended.Load() {
			w.Header().Set("Connection", "close")
		}
	}
}

type watchedBody struct {
	io.ReadCloser
	ended atomic.Bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		b.ended.Store(true)
	}
	return n, err
}

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

type buffers struct{}

func (buffers) Get() []byte       { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(buffer []byte) { bufferPool.Put((*[bufferSize]byte)(buffer)) }

// bulkConn sends request bodies in larger pieces than io.Copy would.
type bulkConn struct{ net.Conn }

func (c bulkConn) ReadFrom(body io.Reader) (int64, error) {
	buffer := buffers{}.Get()
	defer buffers{}.Put(buffer)
	return io.CopyBuffer(c.Conn, body, buffer)
}
