package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

func TestTheNextStepGoesByKind(t *testing.T) {
	for rule, tc := range map[string]struct {
		err  error
		want string
	}{
		"a missing thing has its list": {&wire.Problem{Status: http.StatusNotFound, Missing: "volume"}, "yurt volume list"},
		"a mention of a space is none": {&wire.Problem{Status: http.StatusNotFound, Detail: `space "api" is not shared with user "ben"`}, ""},
		"a cause may be wrapped":       {fmt.Errorf("signing in: %w", client.ErrUnreachable), "Check the address"},
	} {
		if got := nextStep(tc.err); !strings.Contains(got, tc.want) || tc.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", rule, got, tc.want)
		}
	}
}
