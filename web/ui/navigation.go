package ui

import (
	"context"
	"slices"

	"github.com/yurt-spaces/yurt/control/access"
)

type section struct {
	label, path, icon string
	needs             access.Permission // empty for everyone
}

// A sectionGroup is a part of the navigation. The first has no title.
type sectionGroup struct {
	title    string
	sections []section
}

var navigation = []sectionGroup{
	{"", []section{
		{"Spaces", "/spaces", "terminal", ""},
		{"Templates", "/templates", "layers", ""},
		{"Volumes", "/volumes", "disk", ""},
	}},
	{"Team", []section{
		{"Users", "/users", "people", access.ManageUsers},
		{"Groups and roles", "/groups", "key", access.ManageUsers},
		{"Quotas", "/quotas", "gauge", access.ManageUsers},
		{"Audit log", "/audit", "list", access.ReadAudit},
	}},
	{"System", []section{
		{"Cluster", "/cluster", "servers", access.ManageCluster},
		{"Rollouts", "/rollouts", "restart", access.ManageSpaces},
		{"Doctor", "/doctor", "pulse", access.ManageSettings},
		{"Webhooks", "/webhooks", "external", access.ManageSettings},
		{"Settings", "/settings", "sliders", access.ManageSettings},
	}},
}

func (g sectionGroup) shown(ctx context.Context) []section {
	return slices.DeleteFunc(slices.Clone(g.sections), func(s section) bool { return !s.shown(ctx) })
}

func (s section) shown(ctx context.Context) bool {
	if s.path == "/webhooks" { // their addresses are credentials, which readers do not see
		return Can(ctx, s.needs)
	}
	return s.needs == "" || CanRead(ctx, s.needs)
}

// icons holds the strokes of each icon, on a grid of 24 by 24.
var icons = map[string]string{
	"alert":    "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
	"back":     "m14 6-6 6 6 6",
	"check":    "m5 12.5 4.5 4.5L19 7.5",
	"close":    "m6 6 12 12M18 6 6 18",
	"copy":     "M9 9h11v11H9zM5 15H4V4h11v1",
	"clock":    "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7.5V12l3 2",
	"code":     "m8 7-5 5 5 5m8-10 5 5-5 5",
	"disk":     "M4 6a8 3 0 1 0 16 0A8 3 0 1 0 4 6v12a8 3 0 0 0 16 0V6M4 12a8 3 0 0 0 16 0",
	"external": "M14 4h6v6m0-6-9 9M18 14v6H4V6h6",
	"file":     "M6 3h8l4 4v14H6zM14 3v4h4",
	"folder":   "M3 5h7l2 2.5h9V19H3z",
	"pulse":    "M2.5 12h4L9 5l5 14 3-7h4.5",
	"download": "M12 4v11m-4.5-4.5L12 15l4.5-4.5M4 20h16",
	"edit":     "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
	"exit":     "M10 4H4v16h6m5-12 4 4-4 4m4-4H9",
	"gauge":    "M4 18a9 9 0 1 1 16 0M12 14l4-5",
	"key":      "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M11.5 12.5 20 4m-3 3 3 3",
	"list":     "M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5",
	"info":     "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 11v5.5M12 7.5v.2",
	"layers":   "m12 3 9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5",
	"people":   "M9 4.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7M2.5 20a6.5 5.5 0 0 1 13 0M16 4.7a3.5 3.5 0 0 1 0 6.6M18.5 15.3a5.5 5.5 0 0 1 3 4.7",
	"person":   "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4.5 21a7.5 6 0 0 1 15 0",
	"play":     "M7 4.5v15L19 12z",
	"plus":     "M12 5v14M5 12h14",
	"restart":  "M19.5 13A7.5 7.5 0 1 1 18 7.5M19 3v5h-5",
	"servers":  "M4 4h16v7H4zM4 13h16v7H4zM7.5 7.5h.5M7.5 16.5h.5",
	"sliders":  "M4 7h9m4 0h3M4 17h3m4 0h9M15 4.5v5M9 14.5v5",
	"stop":     "M6 6h12v12H6z",
	"terminal": "M3 4.5h18v15H3zM7 9.5l3 2.5-3 2.5M13 15h4",
	"trash":    "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
	"upload":   "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 20h16",
}
