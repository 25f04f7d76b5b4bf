package server

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/web/problem"
)

func TestPlainHTTPBeyondLoopbackMustBeAskedFor(t *testing.T) {
	proxies := []string{"10.0.0.5"}
	for rule, tc := range map[string]struct {
		Config
		allowed bool
	}{
		"loopback needs nothing":       {Config{Listen: "127.0.0.1:7420"}, true},
		"nor does IPv6's":              {Config{Listen: "[::1]:7420"}, true},
		"no host means every address":  {Config{Listen: ":7420"}, false},
		"so does the zero address":     {Config{Listen: "0.0.0.0:7420"}, false},
		"a private address is no less": {Config{Listen: "10.0.0.2:7420"}, false},
		"an https URL is no proxy":     {Config{Listen: ":7420", URL: "https://yurt.example.com"}, false},
		"nor is it on loopback":        {Config{Listen: "127.0.0.1:7420", URL: "https://yurt.example.com"}, false},
		"a proxy must do TLS":          {Config{Listen: ":7420", URL: "http://yurt.example.com", TrustedProxies: proxies}, false},
		"a proxy that does will do":    {Config{Listen: ":7420", URL: "https://yurt.example.com", TrustedProxies: proxies}, true},
		"TLS will do":                  {Config{Listen: ":7420", TLSCerts: []string{"cert.pem"}}, true},
		"so will asking":               {Config{Listen: ":7420", InsecureHTTP: true}, true},
	} {
		if _, err := tc.listenAddress(); (err == nil) != tc.allowed || err != nil && !strings.Contains(err.Error(), "--insecure-http") {
			t.Errorf("%s: got %v", rule, err)
		}
	}
}

func TestBadTLSFlagsAreNamed(t *testing.T) {
	_, unpaired := loadCertificates([]string{"cert.pem"}, nil)
	_, absent := loadCertificates([]string{"absent.pem"}, []string{"key.pem"})
	_, plain := Config{TLSCerts: []string{"cert.pem"}, URL: "http://yurt.example.com"}.publicURL(&net.TCPAddr{})
	for want, err := range map[string]error{"--tls-key": unpaired, "absent.pem": absent, "https://": plain} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestAClientThatLeavesDuringItsReplyIsNoFailure(t *testing.T) {
	s, failed := &server{metrics: newMetrics(nil, nil)}, make(chan error)
	endless := httptest.NewServer(s.observe(t.Context(), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.Copy(w, rand.Reader)
		failed <- err
	})))
	defer endless.Close()
	reply, err := http.Get(endless.URL)
	if err != nil {
		t.Fatal(err)
	}
	reply.Body.Close()
	if err := <-failed; problem.From(err).Status == http.StatusInternalServerError {
		t.Errorf("%v counts as Yurt's fault", err)
	}
}

// BenchmarkObserve shows what metrics and the request log add to a request.
func BenchmarkObserve(b *testing.B) {
	router := func(middleware ...echo.MiddlewareFunc) http.Handler {
		e := newRouter(nil)
		e.GET("/spaces/:space", func(c echo.Context) error { return c.NoContent(http.StatusOK) }, middleware...)
		return e
	}
	s := &server{metrics: newMetrics(nil, nil)}
	for name, handler := range map[string]http.Handler{"bare": router(), "observed": s.observe(context.Background(), router(nameRoute))} {
		b.Run(name, func(b *testing.B) {
			request, reply := httptest.NewRequest(http.MethodGet, "/spaces/api", nil), httptest.NewRecorder()
			for b.Loop() {
				handler.ServeHTTP(reply, request)
			}
		})
	}
}
