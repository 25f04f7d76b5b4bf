package client

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestARedirectIsNoSuccess(t *testing.T) {
	yurt := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer yurt.Close()
	proxy := httptest.NewServer(http.RedirectHandler(yurt.URL, http.StatusMovedPermanently))
	defer proxy.Close()
	c := Client{URL: proxy.URL}
	if err := c.do(t.Context(), http.MethodDelete, "/users/ana", nil); err == nil || !strings.Contains(err.Error(), "redirects to "+yurt.URL) {
		t.Errorf("got %v, want the redirect named", err)
	}
}
