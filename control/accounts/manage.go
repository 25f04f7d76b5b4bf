package accounts

import (
	"cmp"
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

// CreateUser adds an account with a password, or a service account.
func (s *Service) CreateUser(ctx context.Context, who model.Actor, request wire.NewUser) (wire.User, error) {
	user, err := s.newUser(ctx, who, request)
	switch {
	case err != nil:
	case user.Service && request.Password != "":
		err = wire.FieldErrors{"password": "must be empty for a service account"}
	case !user.Service && s.PasswordsOff:
		err = errPasswordsOff
	case !user.Service:
		user.PasswordHash, err = hashPassword("password", request.Password)
	}
	if err != nil {
		return wire.User{}, err
	}
	err = s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.AddUser(user) })
	return userView(user, false), err
}

// newUser checks all of a request but its password.
func (s *Service) newUser(ctx context.Context, who model.Actor, request wire.NewUser) (user *model.User, err error) {
	if err := access.Require(who, access.ManageUsers); err != nil {
		return nil, err
	}
	user = &model.User{ID: model.NewID(), Role: cmp.Or(model.Role(names.Fold(request.Role)), model.Member), Timezone: "UTC", Service: request.Service}
	if user.Username, err = names.User.Check("username", request.Username); err != nil {
		return nil, err
	}
	if err := setEmail(user, request.Email); err != nil {
		return nil, err
	}
	return user, access.MayGrant(s.db.Read(ctx), who, user.Role)
}

func setEmail(user *model.User, address string) (err error) {
	if user.Service && address == "" {
		user.Email = ""
		return nil
	}
	user.Email, err = names.Email("email", address)
	return err
}

// managed finds a user who holds no power that who lacks.
func managed(q model.Queries, who model.Actor, username string) (*model.User, error) {
	if err := access.Require(who, access.ManageUsers); err != nil {
		return nil, err
	}
	user, err := q.UserNamed(username)
	if err != nil {
		return nil, err
	}
	return user, access.Outranks(q, who, user)
}

// MayManage refuses a user whose account who may not change.
func (s *Service) MayManage(ctx context.Context, who model.Actor, username string) error {
	_, err := managed(s.db.Read(ctx), who, username)
	return err
}

// GrantableRoles lists the roles that who holds all the power of, the built-in ones first.
func (s *Service) GrantableRoles(ctx context.Context, who model.Actor) (grantable []string, err error) {
	if err := access.RequireRead(who, access.ManageUsers); err != nil {
		return nil, err
	}
	q := s.db.Read(ctx)
	roles, err := access.Roles(q)
	for _, role := range roles {
		if access.MayGrant(q, who, role) == nil {
			grantable = append(grantable, string(role))
		}
	}
	return grantable, err
}

func (s *Service) manage(ctx context.Context, who model.Actor, username string, change func(*model.Tx, *model.User) error) error {
	return s.db.Change(ctx, who, func(tx *model.Tx) error {
		user, err := managed(tx.Queries, who, username)
		if err != nil {
			return err
		}
		return change(tx, user)
	})
}

// EditUser changes a user's e-mail address or role, or suspends or reinstates them.
func (s *Service) EditUser(ctx context.Context, who model.Actor, username string, edit wire.UserEdit) (view wire.User, err error) {
	err = s.manage(ctx, who, username, func(tx *model.Tx, user *model.User) error {
		if edit.Email != nil && *edit.Email != user.Email {
			if err := setEmail(user, *edit.Email); err != nil {
				return err
			}
		}
		if edit.Role != nil {
			if err := setRole(tx, user, model.Role(names.Fold(*edit.Role))); err != nil {
				return err
			}
		}
		if err := save(tx, user, edit.Suspended); err != nil {
			return err
		}
		view, err = readView(tx.Queries, user)
		return err
	})
	return view, err
}

func setRole(tx *model.Tx, user *model.User, role model.Role) error {
	if role == user.Role {
		return nil
	}
	if err := access.MayGrant(tx.Queries, tx.Actor, role); err != nil {
		return err
	}
	user.Role = role
	return AfterPromotion(tx, user)
}

func save(tx *model.Tx, user *model.User, suspended *bool) error {
	switch {
	case suspended == nil:
		return tx.SaveUser(user)
	case *suspended:
		return Suspend(tx, user)
	}
	return Reinstate(tx, user)
}

// DeleteUser removes an account that owns no space or volume, with its tokens, secrets and profile.
func (s *Service) DeleteUser(ctx context.Context, who model.Actor, username string) error {
	return s.manage(ctx, who, username, (*model.Tx).RemoveUser)
}
