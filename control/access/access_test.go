package access

import (
	"errors"
	"testing"

	"github.com/yurt-spaces/yurt/model"
)

func TestEachScopeOpensOnlyItsOwnPart(t *testing.T) {
	admin := model.Actor{UserID: "ana", Role: model.Admin}
	own := &model.Space{OwnerID: &admin.UserID}
	attempts := map[Scope]func(model.Actor) error{
		ScopeRead:      func(who model.Actor) error { return Require(who, ReadAudit) },
		ScopeSpaces:    func(who model.Actor) error { return Space(who, own, Dispose, "") },
		ScopeConnect:   func(who model.Actor) error { return Space(who, own, Enter, "") },
		ScopeTemplates: func(who model.Actor) error { return Require(who, ManageTemplates) },
		ScopeAdmin:     func(who model.Actor) error { return Require(who, ManageUsers) },
	}
	for _, held := range Scopes {
		token := Narrow(admin, []string{string(held)})
		for _, needed := range Scopes {
			if err := attempts[needed](token); (err == nil) != (held == needed) {
				t.Errorf("a token with %s, doing what needs %s: got %v", held, needed, err)
			}
		}
		if err := Space(token, own, See, ""); err != nil {
			t.Errorf("a token with %s cannot see its owner's space: %v", held, err)
		}
		if !errors.Is(Account(token), model.ErrForbidden) || !errors.Is(MayHandOut(token, every()), model.ErrForbidden) {
			t.Errorf("a token with %s can widen itself", held)
		}
	}
}

func TestAScopeAddsNothingToARole(t *testing.T) {
	for _, role := range []model.Role{model.Member, model.Author, model.Auditor} {
		if Can(Narrow(model.Actor{Role: role}, []string{string(ScopeAdmin)}), ManageUsers) {
			t.Errorf("the role %s can manage users with the scope admin", role)
		}
	}
}
