package teams

import (
	"context"
	"errors"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

// Roles lists the built-in roles, and then the custom ones.
func (s *Service) Roles(ctx context.Context, who model.Actor) ([]wire.Role, error) {
	if err := access.RequireRead(who, access.ManageUsers); err != nil {
		return nil, err
	}
	q := s.DB.Read(ctx)
	roles, err := access.Roles(q)
	if err != nil {
		return nil, err
	}
	views := make([]wire.Role, len(roles))
	for i, role := range roles {
		permissions, err := access.PermissionsOf(q, role)
		if err != nil {
			return nil, err
		}
		holders, err := q.UsersWithRole(role)
		if err != nil {
			return nil, err
		}
		views[i] = wire.Role{Name: string(role), BuiltIn: i < len(access.BuiltIn), Permissions: permissions.Names(), Users: len(holders)}
	}
	return views, nil
}

// SetRole makes or replaces a custom role. The caller must hold all that it had and all that it gets.
func (s *Service) SetRole(ctx context.Context, who model.Actor, typed string, edit wire.RoleEdit) error {
	return s.change(ctx, who, func(tx *model.Tx) error {
		name, err := names.User.Check("name", typed)
		if err != nil {
			return err
		}
		old, err := findRole(tx.Queries, who, name)
		if err != nil && !errors.Is(err, model.ErrNotFound) {
			return err
		}
		role := &model.CustomRole{Name: model.Role(name), Permissions: model.SetOf(edit.Permissions...)}
		if err := access.MayHandOut(who, role.Permissions); err != nil {
			return err
		}
		if err := tx.SaveRole(role); err != nil || old == nil {
			return err
		}
		return promoteIfWider(tx, old, role)
	})
}

func promoteIfWider(tx *model.Tx, old, role *model.CustomRole) error {
	if !slices.ContainsFunc(role.Permissions.Names(), func(name string) bool { return !old.Permissions.Has(name) }) {
		return nil
	}
	holders, err := tx.UsersWithRole(role.Name)
	for _, holder := range holders {
		if err := accounts.AfterPromotion(tx, &holder); err != nil {
			return err
		}
	}
	return err
}

// DeleteRole removes a custom role that nobody has.
func (s *Service) DeleteRole(ctx context.Context, who model.Actor, name string) error {
	return s.change(ctx, who, func(tx *model.Tx) error {
		role, err := findRole(tx.Queries, who, names.Fold(name))
		if err != nil {
			return err
		}
		return tx.RemoveRole(role)
	})
}

// findRole returns a role that who may change.
func findRole(q model.Queries, who model.Actor, name string) (*model.CustomRole, error) {
	if slices.Contains(access.BuiltIn, model.Role(name)) {
		return nil, model.Errorf(model.ErrConflict, "role %q is built in and never changes; choose another name", name)
	}
	role, err := q.CustomRole(model.Role(name))
	if err != nil {
		return nil, err
	}
	return role, access.MayHandOut(who, role.Permissions)
}
