// Package webhooks manages webhooks and empties their outboxes. It fills none: model
// does that, in the transaction of each event. An event may arrive twice, and is given up on in the end.
package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/internal/webhook"
	"github.com/yurt-spaces/yurt/model"
)

const (
	testEvent       = "webhook.test"
	shownDeliveries = 100
	longestURL      = 2000
	mostPatterns    = 50
)

var eventPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\*|[a-z_*-]{1,40}\.[a-z_*-]{1,40})$`) })

// Service is the use cases of webhooks.
type Service struct {
	DB     *model.DB
	Hub    *live.Hub
	Values *values.Service
}

func (s *Service) key(id string) webhook.Key { return s.Values.DeriveKey("webhook/" + id).Seed() }

// Create adds a webhook. The reply is the only place where its secret appears.
func (s *Service) Create(ctx context.Context, who model.Actor, request wire.NewWebhook) (wire.Webhook, error) {
	// Its receiver learns all that the audit log tells.
	if err := cmp.Or(access.Require(who, access.ManageSettings), access.Require(who, access.ReadAudit)); err != nil {
		return wire.Webhook{}, err
	}
	hook, err := checked(request)
	if err != nil {
		return wire.Webhook{}, err
	}
	if err := s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.AddWebhook(&hook) }); err != nil {
		return wire.Webhook{}, err
	}
	created := view(hook)
	created.Secret = s.key(hook.ID).Secret()
	return created, nil
}

func checked(request wire.NewWebhook) (hook model.Webhook, err error) {
	hook = model.Webhook{ID: model.NewID(), URL: strings.TrimSpace(request.URL)}
	if hook.Name, err = names.Space.Check("name", request.Name); err != nil {
		return hook, err
	}
	address, err := url.Parse(hook.URL)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" || len(hook.URL) > longestURL {
		return hook, wire.FieldErrors{"url": fmt.Sprintf("must start with https:// or http:// and a host, and take at most %d bytes", longestURL)}
	}
	if len(request.Events) > mostPatterns {
		return hook, wire.FieldErrors{"events": fmt.Sprintf("must be at most %d", mostPatterns)}
	}
	for _, typed := range request.Events {
		if !eventPattern().MatchString(names.Fold(typed)) {
			return hook, wire.FieldErrors{"events": fmt.Sprintf("must be like space.failed or user.*, which %.90q is not", typed)}
		}
		hook.Events = append(hook.Events, names.Fold(typed))
	}
	return hook, nil
}

// List returns every webhook.
func (s *Service) List(ctx context.Context, who model.Actor) ([]wire.Webhook, error) {
	if err := access.Require(who, access.ManageSettings); err != nil {
		return nil, err
	}
	hooks, err := s.DB.Read(ctx).Webhooks()
	views := make([]wire.Webhook, len(hooks))
	for i, hook := range hooks {
		views[i] = view(hook)
	}
	return views, err
}

// Delete removes a webhook, and whatever it has not yet been sent.
func (s *Service) Delete(ctx context.Context, who model.Actor, name string) error {
	if err := access.Require(who, access.ManageSettings); err != nil {
		return err
	}
	return s.DB.Change(ctx, who, func(tx *model.Tx) error { return tx.RemoveWebhook(names.Fold(name)) })
}

func find(q model.Queries, who model.Actor, name string) (*model.Webhook, error) {
	if err := access.Require(who, access.ManageSettings); err != nil {
		return nil, err
	}
	return q.WebhookNamed(names.Fold(name))
}

// Deliveries returns a webhook's latest deliveries, newest first.
func (s *Service) Deliveries(ctx context.Context, who model.Actor, name string) ([]wire.Delivery, error) {
	hook, err := find(s.DB.Read(ctx), who, name)
	if err != nil {
		return nil, err
	}
	deliveries, err := s.DB.Read(ctx).Deliveries(hook.ID, shownDeliveries)
	views := make([]wire.Delivery, len(deliveries))
	for i := range deliveries {
		views[i] = deliveryView(&deliveries[i])
	}
	return views, err
}

// Watch signals each change to any webhook or its deliveries, until ctx ends.
func (s *Service) Watch(ctx context.Context) <-chan struct{} {
	return s.Hub.Watch(ctx, live.AboutAny(model.WebhookChanged))
}

// Test sends one event ahead of those that wait, tries it once, and returns what came of it.
func (s *Service) Test(ctx context.Context, who model.Actor, name string) (wire.Delivery, error) {
	var delivery *model.Delivery
	err := s.DB.Change(ctx, who, func(tx *model.Tx) error {
		hook, err := find(tx.Queries, who, name)
		if err == nil {
			delivery, err = tx.AddDelivery(hook.ID, testEvent, map[string]string{"webhook": hook.Name, "actor": who.Name}, time.Time{})
		}
		return err
	})
	if err != nil {
		return wire.Delivery{}, err
	}
	for range s.Hub.Each(ctx, live.AboutAny(model.WebhookChanged)) {
		if delivery, err = s.DB.Read(ctx).Delivery(delivery.ID); err != nil {
			return wire.Delivery{}, err
		}
		if delivery.Attempts > 0 {
			break
		}
	}
	return deliveryView(delivery), nil
}

func view(hook model.Webhook) wire.Webhook {
	return wire.Webhook{ID: hook.ID, Name: hook.Name, URL: model.Origin(hook.URL), Events: wire.List(hook.Events), CreatedAt: hook.CreatedAt}
}

func deliveryView(d *model.Delivery) wire.Delivery {
	view := wire.Delivery{ID: d.ID, Event: d.Event, State: d.State, Attempts: d.Attempts, Outcome: d.Outcome, CreatedAt: d.CreatedAt}
	if d.State == wire.DeliveryPending {
		view.NextAttempt = d.DueAt
	}
	return view
}
