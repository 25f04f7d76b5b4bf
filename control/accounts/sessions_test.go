package accounts

import (
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/model"
)

func TestUseDoesNotProlongASession(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	user := must(f.db.Read(ctx).User(f.join("ana", model.Member).UserID))(t)
	session := newCredential(user, model.Session, "")
	if session.ExpiresAt == nil {
		t.Fatal("a session never ends")
	}
	session.ExpiresAt = new(model.Now().Add(time.Second))
	want(t, "storing it", f.db.Change(ctx, model.System, func(tx *model.Tx) error { return tx.AddToken(&session.Token) }), nil)
	for ; time.Now().Before(*session.ExpiresAt); time.Sleep(20 * time.Millisecond) {
		if _, err := f.Authenticate(ctx, model.Session, session.Secret); err != nil && time.Now().Before(*session.ExpiresAt) {
			t.Fatalf("before its end: %v", err)
		}
	}
	want(t, "after its end", errOf(f.Authenticate(ctx, model.Session, session.Secret)), model.ErrSignedOut)
}
