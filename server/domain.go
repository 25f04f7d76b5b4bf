package server

import (
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/yurt-spaces/yurt/control/apps"
)

var domainName = regexp.MustCompile(`^([a-z0-9][a-z0-9-]*\.)*[a-z][a-z0-9-]*(:\d+)?$`)

// appsDomain says where apps are served. They share the dashboard's scheme and, unless told otherwise, its port.
func (c Config) appsDomain(dashboard *url.URL) (apps.Domain, error) {
	host := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(c.AppsDomain)), "*.")
	switch {
	case host == "" && !onPlainLoopback(dashboard):
		return apps.Domain{}, nil
	case host == "":
		host = "localhost"
	case !domainName.MatchString(host):
		return apps.Domain{}, fmt.Errorf("--apps-domain must look like apps.example.com; got %q", c.AppsDomain)
	}
	name, _, hasPort := strings.Cut(host, ":")
	if site := siteOf("app." + name); dashboard.Scheme == "http" && site == siteOf(dashboard.Hostname()) {
		return apps.Domain{}, fmt.Errorf("without TLS, an app under %s could set the dashboard's cookies; use an https --url, or an --apps-domain outside %s", name, site)
	}
	if !hasPort && dashboard.Port() != "" {
		host += ":" + dashboard.Port()
	}
	// A browser leaves the scheme's own port out of an origin.
	host = strings.TrimSuffix(host, map[string]string{"http": ":80", "https": ":443"}[dashboard.Scheme])
	return apps.Domain{Scheme: dashboard.Scheme, Host: host}, nil
}

// siteOf is the widest domain for which a host can set a cookie.
func siteOf(host string) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

func onPlainLoopback(dashboard *url.URL) bool {
	host := dashboard.Hostname()
	return dashboard.Scheme == "http" && (strings.HasSuffix("."+host, ".localhost") || net.ParseIP(host).IsLoopback())
}
