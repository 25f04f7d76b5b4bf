package sso

import (
	"errors"
	"slices"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/internal/oidc"
	"github.com/yurt-spaces/yurt/model"
)

func (s *Service) followGroups(tx *model.Tx, user *model.User, claims oidc.Claims) error {
	if s.GroupsClaim == "" {
		return nil
	}
	wanted := s.groupsOf(claims)
	held, err := tx.GroupsOf(user.ID)
	if err != nil || slices.Equal(model.GroupNames(held), wanted) {
		return err
	}
	return tx.SetGroups(user.ID, wanted)
}

func (s *Service) followRole(tx *model.Tx, user *model.User, claims oidc.Claims) error {
	if len(s.Roles) == 0 {
		return nil
	}
	changed := *user
	changed.Role = s.roleOf(claims)
	if err := access.MayGrant(tx.Queries, model.System, changed.Role); err != nil {
		s.Log.Warn("single sign-on cannot give a role, and gives member instead", "role", changed.Role, "error", err)
		changed.Role = model.Member
	}
	if changed.Role == user.Role {
		return nil
	}
	err := tx.SaveUser(&changed)
	if errors.Is(err, model.ErrConflict) { // the last admin stays one
		return nil
	}
	if err != nil {
		return err
	}
	*user = changed
	return accounts.AfterPromotion(tx, user)
}
