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
