package live

import (
	"testing"

	"github.com/yurt-spaces/yurt/model"
)

func TestUsageReachesOnlyThoseWhoWatchThatSpace(t *testing.T) {
	var hub Hub
	anything := func(model.Changed) bool { return true }
	same, other, plain := hub.WatchWithUsage(t.Context(), "a", anything), hub.WatchWithUsage(t.Context(), "b", anything), hub.Watch(t.Context(), anything)
	hub.Publish(model.Changed{Subject: model.UsageChanged, ID: "a"})
	if len(same) != 1 || len(other) != 0 || len(plain) != 0 {
		t.Errorf("the signals are %d for that space, %d for another and %d for a plain watcher", len(same), len(other), len(plain))
	}
	hub.Publish(model.Changed{Subject: model.SpaceChanged, ID: "a"})
	if len(other) != 1 {
		t.Error("a watcher of usage missed another change that concerns it")
	}
}
