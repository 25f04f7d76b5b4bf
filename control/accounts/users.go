// Package accounts owns users and their credentials: passwords, sessions, sign-in
// links and API tokens. It stores none of them in a form that could be used.
package accounts

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

// Service is the use cases of accounts.
type Service struct {
	// PasswordsOff leaves single sign-on, and links from the server's machine, as the only ways to sign in.
	PasswordsOff bool

	db       *model.DB
	hub      *live.Hub
	attempts *attempts
	tokens   *model.Memo[tokenKey, *model.Token]
	logins   *expirable.LRU[string, *pendingLogin]
}

// New returns the service.
func New(db *model.DB, hub *live.Hub) *Service {
	return &Service{db: db, hub: hub, attempts: newAttempts(),
		tokens: model.NewMemo[tokenKey, *model.Token](db, rememberedTokens, model.AccessChanged), logins: expirable.NewLRU[string, *pendingLogin](loginsTracked, nil, loginLifetime)}
}

// FirstAdmin returns the oldest admin, and on a new installation makes one. That
// one has no password, so only a link or token from the server's machine opens it.
func (s *Service) FirstAdmin(ctx context.Context) (admin *model.User, err error) {
	err = s.db.Change(ctx, model.System, func(tx *model.Tx) error {
		if admin, err = tx.FirstAdmin(); !errors.Is(err, model.ErrNotFound) {
			return err
		}
		admin = &model.User{ID: model.NewID(), Username: "admin", Role: model.Admin, Timezone: "UTC"}
		return tx.AddUser(admin)
	})
	return admin, err
}

// CreateUser adds an account.
func (s *Service) CreateUser(ctx context.Context, who model.Actor, request wire.NewUser) (wire.User, error) {
	if err := access.Require(who, access.ManageUsers); err != nil {
		return wire.User{}, err
	}
	user := &model.User{ID: model.NewID(), Role: cmp.Or(model.Role(request.Role), model.Member), Timezone: "UTC"}
	if user.Role != model.Admin && user.Role != model.Member {
		return wire.User{}, wire.FieldErrors{"role": "must be admin or member"}
	}
	var err error
	if user.Username, err = names.User.Check("username", request.Username); err != nil {
		return wire.User{}, err
	}
	if user.Email, err = names.Email("email", request.Email); err != nil {
		return wire.User{}, err
	}
	if user.PasswordHash, err = hashPassword("password", request.Password); err != nil {
		return wire.User{}, err
	}
	err = s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.AddUser(user) })
	return userView(user), err
}

// Users lists every account.
func (s *Service) Users(ctx context.Context, who model.Actor) ([]wire.User, error) {
	if err := access.Require(who, access.ManageUsers); err != nil {
		return nil, err
	}
	users, err := s.db.Read(ctx).Users()
	views := make([]wire.User, len(users))
	for i := range users {
		views[i] = userView(&users[i])
	}
	return views, err
}

// Me returns the caller's own account.
func (s *Service) Me(ctx context.Context, who model.Actor) (wire.User, error) {
	user, err := s.self(ctx, who)
	if err != nil {
		return wire.User{}, err
	}
	return userView(user), nil
}

func (s *Service) self(ctx context.Context, who model.Actor) (*model.User, error) {
	if err := access.SignedIn(who); err != nil {
		return nil, err
	}
	return s.db.Read(ctx).User(who.UserID)
}

// selfOrNamed returns the caller, or for an admin the user named.
func (s *Service) selfOrNamed(ctx context.Context, who model.Actor, username string) (*model.User, error) {
	if username == "" || names.Fold(username) == who.Name {
		return s.self(ctx, who)
	}
	if err := access.Require(who, access.ManageUsers); err != nil {
		return nil, err
	}
	return s.db.Read(ctx).UserNamed(username)
}

func userView(user *model.User) wire.User {
	return wire.User{
		ID: user.ID, Username: user.Username, Email: user.Email, Role: string(user.Role),
		Timezone: user.Timezone, HasPassword: user.PasswordHash != "", CreatedAt: user.CreatedAt,
	}
}
