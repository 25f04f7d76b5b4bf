package main

import (
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for saved, want := range map[string]string{"é=1": "é=1", "\ufeffé=1": "é=1", "\xff\xfe\xe9\x00=\x001\x00": "é=1", "\xe9=1": ""} {
		got, err := readText(&console.Console{In: strings.NewReader(saved)}, "-")
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%q reads as %q, with the error %v", saved, got, err)
		}
	}
}
