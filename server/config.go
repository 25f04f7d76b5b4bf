package server

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Config is how a server is set up. Each field is a flag of `yurt server`.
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
	namespaces := []string{cmp.Or(c.Namespace, "default")}
	for _, namespace := range c.AllowedNamespaces {
		if namespace = strings.TrimSpace(namespace); namespace != "" && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

func (c Config) publicURL(listener net.Addr) (*url.URL, error) {
	if c.URL != "" {
		return parseOrigin("--url", c.URL)
	}
	address := *listener.(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return &url.URL{Scheme: "http", Host: address.String()}, nil
}

func parseOrigin(flag, text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || parsed.Host == "" || parsed.Path != "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%s must look like https://yurt.example.com, with no path; got %q", flag, text)
	}
	return &url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host)}, nil
}

// findProgram looks beside the running program, then on PATH.
func findProgram(name, remedy string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is neither beside %s nor on PATH; %s", name, self, remedy)
}
