package server

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestClientAddress(t *testing.T) {
	for rule, tc := range map[string]struct{ proxies, peer, forwarded, want string }{
		"no proxy is trusted unasked":     {"", "127.0.0.1", "192.0.2.1", "127.0.0.1"},
		"a private address is no proxy":   {"10.0.0.5", "10.0.0.6", "192.0.2.1", "10.0.0.6"},
		"a proxy names the client":        {"10.0.0.5", "10.0.0.5", "192.0.2.1", "192.0.2.1"},
		"what the client sent is ignored": {"10.0.0.5", "10.0.0.5", "192.0.2.9, 192.0.2.1", "192.0.2.1"},
		"proxies can be chained":          {"10.0.0.0/24 ::1", "[::1]", "192.0.2.1, 10.0.0.7", "192.0.2.1"},
	} {
		extract, err := Config{TrustedProxies: strings.Fields(tc.proxies)}.clientAddress()
		if err != nil {
			t.Fatal(err)
		}
		if got := extract(&http.Request{RemoteAddr: tc.peer + ":1234", Header: http.Header{"X-Forwarded-For": {tc.forwarded}}}); got != tc.want {
			t.Errorf("%s: got %s, want %s", rule, got, tc.want)
		}
	}
	if _, err := (Config{TrustedProxies: []string{"proxy"}}).clientAddress(); err == nil {
		t.Error("a host name was accepted as a proxy")
	}
}

func TestBadSingleSignOnFlagsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"--no-passwords":            func(c *Config) { *c = Config{NoPasswords: true} },
		"https":                     func(c *Config) { c.OIDC.Issuer = "http://id.example.com" },
		"--oidc-client-id":          func(c *Config) { c.OIDC.ClientID = "" },
		"--oidc-client-secret-file": func(c *Config) { c.OIDC.ClientSecretFile = t.TempDir() },
		"--oidc-domains":            func(c *Config) { c.OIDC.Domains = nil },
		"--oidc-roles":              func(c *Config) { c.OIDC.Roles = []string{"admin"} },
		"double quotes":             func(c *Config) { c.OIDC.Roles = []string{"cn=admins", "dc=example=admin"} },
		"--oidc-recheck":            func(c *Config) { c.OIDC.Recheck = 0 },
	} {
		config := Config{OIDC: OIDC{Issuer: "https://id.example.com", ClientID: "yurt", Domains: []string{"*"}, Recheck: time.Minute, Grace: time.Hour}}
		spoil(&config)
		if _, err := config.singleSignOn("https://yurt.example.com"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestRootsThatNoAgentCouldReadAreRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "root.der")
	for content, want := range map[string]string{"0\x82\x01\x7f": "not UTF-8", "some text": "no PEM certificate"} {
		check(t, os.WriteFile(file, []byte(content), 0o600))
		if _, err := (Config{AgentCAFile: file}).agentDelivery("https://yurt.example.com"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}
