package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/web/stream"
	"github.com/yurt-spaces/yurt/web/ui"
)

var deliveryTones = map[wire.DeliveryState]ui.Tone{wire.DeliveryPending: ui.Warn, wire.Delivered: ui.Good, wire.DeliveryFailed: ui.Danger}

func (d dashboard) webhookRoutes(g *echo.Group) {
	g.GET("/webhooks", show(d.webhooksPage))
	g.POST("/webhooks", handle(d.createWebhook))
	g.GET("/webhooks/:name", d.live(d.deliveriesPage, func(r request, _ stream.Events) (<-chan struct{}, error) {
		return d.Webhooks.Watch(r.ctx), nil
	}))
	g.POST("/webhooks/:name/test", handle(func(r request) error {
		_, err := d.Webhooks.Test(r.ctx, r.who, r.Param("name"))
		return r.finish(err, d.webhooksPage, webhookURL(r.Param("name")), "")
	}))
	g.POST("/webhooks/:name/delete", handle(func(r request) error {
		return r.finish(d.Webhooks.Delete(r.ctx, r.who, r.Param("name")), d.webhooksPage, "/webhooks", "The webhook is deleted.")
	}))
}

func webhookURL(name string) string { return "/webhooks/" + url.PathEscape(name) }

func (d dashboard) webhooksPage(r request) (templ.Component, error) {
	hooks, err := d.Webhooks.List(r.ctx, r.who)
	return webhooksView(hooks, wire.Webhook{}), err
}

// createWebhook answers with the page itself, so that the secret is in no URL or cookie.
func (d dashboard) createWebhook(r request) error {
	events := strings.Fields(strings.ReplaceAll(r.FormValue("events"), ",", " "))
	created, err := d.Webhooks.Create(r.ctx, r.who, wire.NewWebhook{Name: r.FormValue("name"), URL: r.FormValue("url"), Events: events})
	if err != nil {
		return r.refuse(err, d.webhooksPage)
	}
	hooks, err := d.Webhooks.List(r.ctx, r.who)
	if err != nil {
		return err
	}
	return render(r, http.StatusCreated, webhooksView(hooks, created))
}

func (d dashboard) deliveriesPage(r request) (templ.Component, error) {
	deliveries, err := d.Webhooks.Deliveries(r.ctx, r.who, r.Param("name"))
	return deliveriesView(r.Param("name"), deliveries), err
}
