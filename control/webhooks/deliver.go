package webhooks

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/internal/webhook"
	"github.com/yurt-spaces/yurt/model"
)

const (
	// Another process, such as `yurt admin`, announces nothing here.
	lookAgain      = 30 * time.Second
	deliveryLife   = 7 * 24 * time.Hour
	longestOutcome = 300
)

// backOff is the wait after each failed attempt. When it runs out, the delivery has failed.
var backOff = []time.Duration{2 * time.Second, 30 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 8 * time.Hour, 14 * time.Hour}

// Run keeps a courier for each webhook, so that no receiver holds up another, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	couriers := map[string]context.CancelFunc{}
	cameOrWent := s.Hub.Watch(ctx, live.About(model.WebhookChanged, ""))
	for ctx.Err() == nil {
		hooks, err := s.DB.Read(ctx).Webhooks()
		if err == nil {
			couriers = s.staff(ctx, &running, couriers, hooks)
			err = s.DB.PruneDeliveries(ctx, model.Now().Add(-deliveryLife))
		}
		rest(ctx, err, cameOrWent, time.Hour)
	}
}

// staff starts the couriers that hooks lack, stops the others, and returns those that run.
func (s *Service) staff(ctx context.Context, running *sync.WaitGroup, before map[string]context.CancelFunc, hooks []model.Webhook) map[string]context.CancelFunc {
	after := map[string]context.CancelFunc{}
	for _, hook := range hooks {
		if after[hook.ID] = before[hook.ID]; after[hook.ID] == nil {
			own, stop := context.WithCancel(ctx)
			after[hook.ID] = stop
			running.Go(func() { s.courier(own, hook) })
		}
	}
	for id, stop := range before {
		if after[id] == nil {
			stop()
		}
	}
	return after
}

func (s *Service) courier(ctx context.Context, hook model.Webhook) {
	changed := s.Hub.Watch(ctx, live.About(model.WebhookChanged, hook.ID))
	for ctx.Err() == nil {
		wait, err := s.deliverNext(ctx, hook)
		rest(ctx, err, changed, min(wait, lookAgain))
	}
}

// rest waits for a signal, or for as long as given. After an error it comes back soon, but not at once.
func rest(ctx context.Context, err error, signal <-chan struct{}, wait time.Duration) {
	if err != nil && ctx.Err() == nil {
		slog.Error("delivering webhooks", "error", err)
		wait = lookAgain
	}
	select {
	case <-signal:
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// deliverNext makes one attempt if one is due, and otherwise says how long there is to wait.
func (s *Service) deliverNext(ctx context.Context, hook model.Webhook) (time.Duration, error) {
	delivery, err := s.DB.Read(ctx).NextDelivery(hook.ID)
	if errors.Is(err, model.ErrNotFound) {
		return lookAgain, nil
	}
	if err != nil {
		return 0, err
	}
	if wait := time.Until(delivery.DueAt); wait > 0 {
		return wait, nil
	}
	outcome, accepted := webhook.Post(ctx, hook.URL, s.key(hook.ID), delivery.ID, delivery.Body)
	delivery.Outcome = plain.Text(outcome, longestOutcome)
	countAttempt(delivery, accepted, model.Now())
	return 0, s.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.SaveDelivery(delivery) })
}

func countAttempt(delivery *model.Delivery, accepted bool, now time.Time) {
	delivery.Attempts++
	switch {
	case accepted:
		delivery.State = wire.Delivered
	case delivery.Attempts > len(backOff), delivery.Event == testEvent:
		delivery.State = wire.DeliveryFailed
	default:
		delivery.DueAt = now.Add(backOff[delivery.Attempts-1])
	}
}
