package webhooks

import (
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

func TestADeliveryIsGivenUpAfterADay(t *testing.T) {
	start := model.Now()
	delivery := model.Delivery{State: wire.DeliveryPending, DueAt: start}
	for delivery.State == wire.DeliveryPending {
		countAttempt(&delivery, false, delivery.DueAt)
	}
	if took := delivery.DueAt.Sub(start); delivery.State != wire.DeliveryFailed || delivery.Attempts != 8 || took.Truncate(time.Hour) != 24*time.Hour {
		t.Errorf("%s after %d attempts in %s", delivery.State, delivery.Attempts, took)
	}
}
