package sso

import (
	"errors"
	"testing"

	"github.com/yurt-spaces/yurt/internal/oidc"
	"github.com/yurt-spaces/yurt/internal/pgtest"
	"github.com/yurt-spaces/yurt/model"
)

func TestARoleFromTheProviderEndsEarlierLinks(t *testing.T) {
	db, err := model.Open(t.Context(), pgtest.Location(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	s := &Service{Settings: Settings{RolesClaim: "roles", Roles: []RoleRule{{"ops", model.Admin}}}}
	ana := &model.User{ID: model.NewID(), Username: "ana", Role: model.Member}
	link := &model.Token{ID: model.NewID(), UserID: ana.ID, Kind: model.SignInLink, Hash: "hash"}
	err = db.Change(t.Context(), model.System, func(tx *model.Tx) error {
		return errors.Join(tx.AddUser(ana), tx.AddToken(link), s.followRole(tx, ana, oidc.Claims{"roles": []any{"ops"}}))
	})
	if err != nil || ana.Role != model.Admin {
		t.Fatalf("got the role %q and %v, want admin", ana.Role, err)
	}
	if _, err := db.Read(t.Context()).Token(link.ID); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("looking up the link: got %v, want ErrNotFound", err)
	}
}
