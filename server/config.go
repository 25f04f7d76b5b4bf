package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Config is how a server is set up. `yurt server` fills it from its flags.
type Config struct {
	DataDir  string
	Database string // a postgres:// URL; default: SQLite, in DataDir
	Peers    Peers
	Listen   string
	URL      string // where people reach the server; default: the listener's address
	// AppsDomain is the parent of apps' host names; default: localhost, if URL is on loopback.
	AppsDomain string
	// TrustedProxies are the addresses and ranges whose X-Forwarded-For counts.
	TrustedProxies []string
	// TLSCerts and TLSKeys are PEM files, in pairs.
	TLSCerts, TLSKeys []string
	// InsecureHTTP allows a listener beyond loopback with neither TLS nor a proxy.
	InsecureHTTP bool

	// MetricsListen is an address that serves the metrics to anyone who can reach it.
	MetricsListen string
	// ShutdownDelay is how long a server that is told to stop still takes requests,
	// and ShutdownTimeout how long those in flight then get.
	ShutdownDelay, ShutdownTimeout time.Duration
	// Unattended says that the output goes to a log, where no sign-in link belongs.
	Unattended bool

	OIDC        OIDC
	NoPasswords bool

	// Local runs a private Nomad, in place of the one that NOMAD_ADDR names.
	Local       bool
	LocalDriver string // default: the best that the machine allows

	Namespace         string
	AllowedNamespaces []string
	AgentURL          string // where spaces reach the server; default: URL
	AgentCAFile       string
}

func (c Config) namespaces() []string {
	namespaces := []string{cmp.Or(strings.TrimSpace(c.Namespace), "default")}
	for _, namespace := range c.AllowedNamespaces {
		if namespace = strings.TrimSpace(namespace); namespace != "" && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

// listenAddress resolves --listen, and refuses one on which credentials would cross a network in the clear.
func (c Config) listenAddress() (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen must look like 127.0.0.1:7420: %w", err)
	}
	behindProxy := strings.HasPrefix(strings.ToLower(c.URL), "https://")
	switch {
	case len(c.TLSCerts) > 0, c.InsecureHTTP, behindProxy && len(c.TrustedProxies) > 0, !behindProxy && address.IP.IsLoopback():
		return address, nil
	case address.IP.IsLoopback():
		return nil, errors.New(`--url is https, so a proxy is in front. Unless Yurt knows it, everyone has its address, and shares one limit on wrong passwords. Add one of:
  --trusted-proxies 127.0.0.1  to believe its X-Forwarded-For
  --insecure-http              to go on regardless`)
	}
	return nil, fmt.Errorf(`--listen %s reaches beyond this machine, where passwords and terminals would travel unencrypted. Add one of:
  --tls-cert FILE --tls-key FILE                to serve TLS
  --url https://HOST --trusted-proxies ADDRESS  if a proxy in front does that
  --insecure-http                               to serve plain HTTP regardless`, c.Listen)
}

func (c Config) publicURL(listener net.Addr) (*url.URL, error) {
	scheme := "http"
	if len(c.TLSCerts) > 0 {
		scheme = "https"
	}
	if c.URL != "" {
		origin, err := parseOrigin("--url", c.URL)
		if err == nil && scheme == "https" && origin.Scheme != scheme {
			return nil, fmt.Errorf("with --tls-cert, --url must start with https://; got %q", c.URL)
		}
		return origin, err
	}
	address := *listener.(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return &url.URL{Scheme: scheme, Host: address.String()}, nil
}

func parseOrigin(flag, text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || parsed.Host == "" || parsed.Path != "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%s must look like https://yurt.example.com, with no path; got %q", flag, text)
	}
	return &url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host)}, nil
}
