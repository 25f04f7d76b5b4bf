package web

import "testing"

func TestBrowserName(t *testing.T) {
	for header, want := range map[string]string{
		"Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0":                                                        "Firefox 140 on Linux",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0": "Edge 140 on Windows",
		"curl/8.5.0": "curl/8.5.0",
		"":           "",
	} {
		if got := browserName(header); got != want {
			t.Errorf("browserName(%q) = %q, want %q", header, got, want)
		}
	}
}
