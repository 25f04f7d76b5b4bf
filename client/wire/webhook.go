package wire

import (
	"cmp"
	"strings"
	"time"
)

// NewWebhook asks for a webhook.
type NewWebhook struct {
	Name   string   `json:"name" maxLength:"100"`
	URL    string   `json:"url" maxLength:"2000"`
	Events []string `json:"events,omitempty" maxItems:"50" maxLength:"100" doc:"Types such as space.failed, or patterns such as user.*. Default: all."`
}

// Webhook is an address that events are posted to.
type Webhook struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	URL       string    `json:"url" doc:"Only its scheme and host, since the rest is often a credential."`
	Events    []string  `json:"events"`
	Secret    string    `json:"secret,omitempty" doc:"What signs its deliveries. Only the reply that creates it has this."`
	CreatedAt time.Time `json:"created_at"`
}

// Subscription says which events the webhook gets.
func (w Webhook) Subscription() string { return cmp.Or(strings.Join(w.Events, ", "), "all") }

// DeliveryState is how far a delivery has got.
type DeliveryState string

// The states of a delivery.
const (
	DeliveryPending DeliveryState = "pending"
	Delivered       DeliveryState = "delivered"
	DeliveryFailed  DeliveryState = "failed"
)

// Delivery is one event on its way to one webhook.
type Delivery struct {
	ID          string        `json:"id" doc:"The header webhook-id, the same at every attempt."`
	Event       string        `json:"event"`
	State       DeliveryState `json:"state" enum:"pending,delivered,failed"`
	Attempts    int           `json:"attempts"`
	Outcome     string        `json:"outcome" doc:"What came of the last attempt."`
	NextAttempt time.Time     `json:"next_attempt,omitzero"`
	CreatedAt   time.Time     `json:"created_at"`
}

// WebhookEvent is the body of a delivery. Its data is an AuditEntry or a SpaceState.
type WebhookEvent[T any] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      T         `json:"data"`
}

// SpaceState is the data of an event such as space.running.
type SpaceState struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Owner    string `json:"owner"`
	Template string `json:"template"`
	State    string `json:"state"`
	Reason   string `json:"reason"`
}
