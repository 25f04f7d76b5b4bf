package web

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/ui"
)

func (d dashboard) quotaRoutes(g *echo.Group) {
	g.GET("/quota", show(func(r request) (templ.Component, error) {
		quota, err := d.Quotas.Of(r.ctx, r.who, r.QueryParam("user"))
		return quotaView(quota), err
	}))
	g.GET("/quotas", show(d.quotaRulesPage))
	g.POST("/quotas", handle(func(r request) error {
		return r.finish(d.setQuota(r), d.quotaRulesPage, r.backTo("/quotas"), "The limits are saved.")
	}))
}

var quotaListing = listing[wire.QuotaRule]{
	noun: "quota", hint: "user or group", sort: "for",
	words:   func(rule wire.QuotaRule) []string { return []string{rule.Holder()} },
	columns: []column[wire.QuotaRule]{by("For", func(rule wire.QuotaRule) string { return rule.Kind + rule.Name }), {label: "Limits"}, {}},
}

// quotaRulesPage fills its form with the rule that the link names.
func (d dashboard) quotaRulesPage(r request) (templ.Component, error) {
	rules, err := d.Quotas.Rules(r.ctx, r.who)
	edited := wire.QuotaRule{Kind: r.QueryParam("kind"), Name: r.QueryParam("name")}
	if at := slices.IndexFunc(rules, func(rule wire.QuotaRule) bool { return rule.Holder() == edited.Holder() }); at >= 0 {
		edited = rules[at]
	}
	return quotaRulesView(quotaListing.of(r, "/quotas", rules), edited), err
}

func (d dashboard) setQuota(r request) error {
	rule, faults := wire.QuotaRule{Kind: r.FormValue("kind"), Name: r.FormValue("name")}, wire.FieldErrors{}
	for _, resource := range wire.Resources {
		limit, err := resource.Parse(r.FormValue(resource.Name))
		fault, _ := errors.AsType[wire.FieldErrors](err)
		maps.Copy(faults, fault)
		*resource.Limit(&rule.Limits) = limit
	}
	if len(faults) > 0 {
		return faults
	}
	return d.Quotas.Set(r.ctx, r.who, rule)
}

var quotaKinds = []ui.Option{
	{Value: wire.UserQuota, Label: "One user"}, {Value: wire.GroupQuota, Label: "Each member of a group"}, {Value: wire.DefaultQuota, Label: "Everyone, by default"},
}

// roomText and limitsText need no column heading, which a table does not show on a phone.
func roomText(quota wire.Quota, resource wire.Resource) string {
	if limit := resource.LimitText(quota.Limits); limit != "" {
		return quota.LeftText(resource) + " left of " + limit
	}
	return "no limit"
}

func limitsText(limits wire.QuotaLimits) string {
	var parts []string
	for _, resource := range wire.Resources {
		if limit := resource.LimitText(limits); limit != "" {
			parts = append(parts, resource.Label+": "+limit)
		}
	}
	return strings.Join(parts, " · ")
}
