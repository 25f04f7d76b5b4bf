package main

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Checking types from source takes a tenth of the time that compiling everything twice more does.
func TestTypeChecksForOtherSystems(t *testing.T) {
	for _, target := range [][]string{{"GOOS=darwin", "GOARCH=arm64"}, {"GOOS=windows", "GOARCH=amd64"}} {
		loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Env: append(append(os.Environ(), "CGO_ENABLED=0"), target...)}, ".")
		if err != nil {
			t.Fatal(err)
		}
		for pkg := range packages.Postorder(loaded) {
			for _, err := range pkg.Errors {
				t.Errorf("%s: %v", target, err)
			}
		}
	}
}
