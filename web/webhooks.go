package web

import (
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/ui"
)

var deliveryTones = map[wire.DeliveryState]ui.Tone{wire.DeliveryPending: ui.Warn, wire.Delivered: ui.Good, wire.DeliveryFailed: ui.Danger}

func (d dashboard) webhookRoutes(g *echo.Group) {
	g.GET("/webhooks", show(d.webhooksPage))
	g.POST("/webhooks", handle(d.createWebhook))
	g.GET("/webhooks/:name", d.live(d.deliveriesPage, anyChange(d.Webhooks.Watch)))
	g.POST("/webhooks/:name/test", handle(func(r request) error {
		_, err := d.Webhooks.Test(r.ctx, r.who, r.Param("name"))
		return r.finish(err, d.webhooksPage, webhookURL(r.Param("name")), "")
	}))
	g.POST("/webhooks/:name/delete", handle(func(r request) error {
		return r.finish(d.Webhooks.Delete(r.ctx, r.who, r.Param("name")), d.webhooksPage, r.backTo("/webhooks"), "The webhook is deleted.")
	}))
}

func webhookURL(name string) string { return "/webhooks/" + url.PathEscape(name) }

var webhookListing = listing[wire.Webhook]{
	noun: "webhook", hint: "name, receiver or events", sort: "name", perPage: 20,
	words: func(h wire.Webhook) []string { return []string{h.Name, h.URL, h.Subscription()} },
	columns: []column[wire.Webhook]{
		by("Name", func(h wire.Webhook) string { return h.Name }),
		by("Receiver", func(h wire.Webhook) string { return h.URL }),
		{label: "Events"},
		{},
	},
}

func (d dashboard) webhooksPage(r request) (templ.Component, error) {
	hooks, err := d.Webhooks.List(r.ctx, r.who)
	return webhooksView(webhookListing.of(r, "/webhooks", hooks)), err
}

func (d dashboard) createWebhook(r request) error {
	created, err := d.Webhooks.Create(r.ctx, r.who, wire.NewWebhook{Name: r.FormValue("name"), URL: r.FormValue("url"), Events: r.words("events")})
	return r.reveal(err, d.webhooksPage, webhookNotice(created))
}

func (d dashboard) deliveriesPage(r request) (templ.Component, error) {
	deliveries, err := d.Webhooks.Deliveries(r.ctx, r.who, r.Param("name"))
	return deliveriesView(r.Param("name"), deliveries), err
}
