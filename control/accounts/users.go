// Package accounts owns users and their credentials: passwords, one-time codes,
// sessions, links, logins of programs, passes to apps and API tokens. It stores none of them
// in a form that could be used. Suspending a user stops their spaces.
package accounts

import (
	"context"
	"errors"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
)

// Service is the use cases of accounts.
type Service struct {
	// PasswordsOff leaves single sign-on, and links from the server's machine, as the only ways to sign in.
	PasswordsOff bool

	db       *model.DB
	hub      *live.Hub
	attempts *attempts
	// codeAttempts is apart, so that strangers who guess passwords cannot crowd its entries out.
	codeAttempts *attempts
	grants       *model.Memo[tokenKey, grant]
}

// New returns the service.
func New(db *model.DB, hub *live.Hub) *Service {
	return &Service{
		db: db, hub: hub, attempts: newAttempts(), codeAttempts: newAttempts(),
		grants: model.NewMemo[tokenKey, grant](db, rememberedTokens, model.AccessChanged),
	}
}

// FirstAdmin returns the oldest active admin, and on a new installation makes one. That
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

// Users lists every account.
func (s *Service) Users(ctx context.Context, who model.Actor) ([]wire.User, error) {
	if err := access.RequireRead(who, access.ManageUsers); err != nil {
		return nil, err
	}
	q := s.db.Read(ctx)
	withTOTP, err := q.UsersWithTOTP()
	if err != nil {
		return nil, err
	}
	slices.Sort(withTOTP)
	users, err := q.Users()
	views := make([]wire.User, len(users))
	for i := range users {
		_, on := slices.BinarySearch(withTOTP, users[i].ID)
		views[i] = userView(&users[i], on)
	}
	return views, err
}

// User returns an account by its name or e-mail address.
func (s *Service) User(ctx context.Context, who model.Actor, username string) (wire.User, error) {
	if err := access.RequireRead(who, access.ManageUsers); err != nil {
		return wire.User{}, err
	}
	user, err := s.db.Read(ctx).UserNamed(username)
	if err != nil {
		return wire.User{}, err
	}
	return readView(s.db.Read(ctx), user)
}

// Me returns the caller's own account.
func (s *Service) Me(ctx context.Context, who model.Actor) (wire.User, error) {
	if err := access.SignedIn(who); err != nil {
		return wire.User{}, err
	}
	user, err := s.db.Read(ctx).User(who.UserID)
	if err != nil {
		return wire.User{}, err
	}
	return readView(s.db.Read(ctx), user)
}

// ownAccount returns the caller's account, if their credential may change it.
func (s *Service) ownAccount(ctx context.Context, who model.Actor) (*model.User, error) {
	if err := access.Account(who); err != nil {
		return nil, err
	}
	return s.db.Read(ctx).User(who.UserID)
}

func readView(q model.Queries, user *model.User) (wire.User, error) {
	on, err := hasTOTP(q, user.ID)
	return userView(user, on), err
}

func userView(user *model.User, hasTOTP bool) wire.User {
	return wire.User{
		ID: user.ID, Username: user.Username, Email: user.Email, Role: string(user.Role), Timezone: user.Timezone,
		HasPassword: user.PasswordHash != "", HasTOTP: hasTOTP, Suspended: user.Suspended, Service: user.Service, CreatedAt: user.CreatedAt,
	}
}
