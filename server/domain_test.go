package server

import (
	"net/url"
	"testing"
)

func TestAppsDomain(t *testing.T) {
	for rule, tc := range map[string]struct{ url, flag, want string }{
		"loopback needs no set-up":             {"http://127.0.0.1:7420", "", "localhost:7420"},
		"so does localhost":                    {"http://localhost:7420", "", "localhost:7420"},
		"elsewhere there is no default":        {"https://yurt.example.com", "", ""},
		"a wildcard and capitals are accepted": {"https://yurt.example.com", "*.Apps.example.com", "apps.example.com"},
		"the scheme's own port is left out":    {"https://yurt.example.com:8443", "apps.example.com:443", "apps.example.com"},
		"a sibling needs TLS":                  {"http://yurt.example.com", "apps.example.com", "refused"},
		"another site does not":                {"http://yurt.example.com:81", "example.net", "example.net:81"},
		"a URL is no domain":                   {"https://yurt.example.com", "https://apps.example.com", "refused"},
	} {
		dashboard, _ := url.Parse(tc.url)
		domain, err := Config{AppsDomain: tc.flag}.appsDomain(dashboard)
		if err != nil {
			domain.Host = "refused"
		}
		if domain.Host != tc.want {
			t.Errorf("%s: %q at %s gave %q (%v), want %q", rule, tc.flag, tc.url, domain.Host, err, tc.want)
		}
	}
}
