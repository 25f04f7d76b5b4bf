package main

import "testing"

func TestACopyIntoItselfIsRecognised(t *testing.T) {
	for rule, tc := range map[string]struct {
		from, to string
		want     bool
	}{
		"a folder inside the source":        {"api:src", "api:src/old", true},
		"the source itself":                 {"api:src", "api:src/", true},
		"the home holds every folder in it": {"api:", "api:backup", true},
		"the root holds everything":         {"api:/", "api:/tmp/all", true},
		"a longer name is another folder":   {"api:src", "api:src2", false},
		"a folder above the source":         {"api:src/a", "api:", false},
		"a folder beside the home":          {"api:~", "api:../backup", false},
	} {
		_, from := splitPlace(tc.from)
		_, to := splitPlace(tc.to)
		if got := within(from, to); got != tc.want {
			t.Errorf("%s: within(%q, %q) = %t", rule, from, to, got)
		}
	}
}
