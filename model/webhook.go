package model

import (
	"context"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Webhook is an address that events are posted to.
type Webhook struct {
	ID        string
	Name      string
	URL       string
	Events    []string `gorm:"serializer:json"` // patterns; none stands for all
	CreatedAt time.Time
}

// Delivery is one event in a webhook's outbox, and afterwards in its log.
type Delivery struct {
	ID        string // sorts by time
	WebhookID string
	Event     string
	Body      string
	State     wire.DeliveryState
	Attempts  int
	Outcome   string
	DueAt     time.Time
	CreatedAt time.Time
}

// Origin is the part of a webhook's URL that may be shown. The rest is often a credential.
func Origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

func (w *Webhook) wants(event string) bool {
	return len(w.Events) == 0 || slices.ContainsFunc(w.Events, func(pattern string) bool {
		matched, _ := path.Match(pattern, event) // patterns are checked before they are stored
		return matched
	})
}

// Webhooks lists every webhook by name.
func (q Queries) Webhooks() ([]Webhook, error) { return all[Webhook](q.db.Order("name")) }

// WebhookNamed finds a webhook by name.
func (q Queries) WebhookNamed(name string) (*Webhook, error) {
	return one[Webhook](q.db.Where("name = ?", name), "webhook", name)
}

// AddWebhook stores a new webhook.
func (tx *Tx) AddWebhook(webhook *Webhook) error {
	tx.announce(Changed{Subject: WebhookChanged})
	return conflict(tx.db.Create(webhook).Error, "there is already a webhook named %q", webhook.Name)
}

// RemoveWebhook removes a webhook, with its deliveries.
func (tx *Tx) RemoveWebhook(name string) error {
	tx.announce(Changed{Subject: WebhookChanged})
	return removed(tx.db.Where("name = ?", name).Delete(&Webhook{}), "webhook", name)
}

func (tx *Tx) subscribers() ([]Webhook, error) {
	if tx.trail.webhooks == nil {
		webhooks, err := tx.Webhooks()
		if err != nil {
			return nil, err
		}
		tx.trail.webhooks = &webhooks
	}
	return *tx.trail.webhooks, nil
}

// publish puts an event in the outbox of each webhook that wants it.
func (tx *Tx) publish(event string, data any) error {
	webhooks, err := tx.subscribers()
	for _, webhook := range webhooks {
		if err == nil && webhook.wants(event) {
			_, err = tx.AddDelivery(webhook.ID, event, data, Now())
		}
	}
	return err
}

// AddDelivery puts an event in one webhook's outbox. The earliest due goes first.
func (tx *Tx) AddDelivery(webhookID, event string, data any, due time.Time) (*Delivery, error) {
	body, err := json.Marshal(wire.WebhookEvent[any]{Type: event, Timestamp: Now(), Data: data})
	if err != nil {
		return nil, err
	}
	tx.announce(Changed{Subject: WebhookChanged, ID: webhookID})
	delivery := &Delivery{ID: orderedID(), WebhookID: webhookID, Event: event, Body: string(body), State: wire.DeliveryPending, DueAt: due}
	return delivery, tx.db.Create(delivery).Error
}

// SaveDelivery stores what came of an attempt, unless the delivery is gone.
func (tx *Tx) SaveDelivery(delivery *Delivery) error {
	tx.announce(Changed{Subject: WebhookChanged, ID: delivery.WebhookID})
	return tx.db.Select("state", "attempts", "outcome", "due_at").Updates(delivery).Error
}

// Delivery finds a delivery by ID.
func (q Queries) Delivery(id string) (*Delivery, error) {
	return one[Delivery](q.db.Where("id = ?", id), "delivery", id)
}

// NextDelivery finds the pending delivery of a webhook that is due first.
func (q Queries) NextDelivery(webhookID string) (*Delivery, error) {
	query := q.db.Where("webhook_id = ? AND state = ?", webhookID, wire.DeliveryPending).Order("due_at, id")
	return one[Delivery](query, "pending delivery of webhook", webhookID)
}

// Deliveries lists a webhook's latest deliveries, newest first.
func (q Queries) Deliveries(webhookID string, limit int) ([]Delivery, error) {
	return all[Delivery](q.db.Omit("body").Where("webhook_id = ?", webhookID).Order("id DESC").Limit(limit))
}

// PruneDeliveries removes the deliveries from before a time.
func (db *DB) PruneDeliveries(ctx context.Context, before time.Time) error {
	return db.prune(ctx, &Delivery{}, before)
}
