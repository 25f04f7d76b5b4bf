package templates_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheReferencesExamples(t *testing.T) {
	page, err := os.ReadFile("../docs/templates.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		files := one(example[1])
		if !strings.Contains(example[1], `job "`) {
			files["job.hcl"] = jobWith("")
		}
		if out, findings := check(t, files); out == nil {
			t.Errorf("%v\nin the example:\n%s", findings, example[1])
		}
	}
}
