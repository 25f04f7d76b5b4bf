package server

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad/local"
)

// Admin works on a server's data folder and database directly, whether or not the server runs.
// Whoever can read those is trusted with everything.
type Admin struct {
	DataDir  string
	Database string // a postgres:// URL; default: SQLite, in DataDir
}

// location finds the installation's database, so that a mistyped name does not make a new one.
func (a Admin) location(ctx context.Context) (string, error) {
	if a.Database != "" {
		if err := requirePostgres("--database", a.Database); err != nil {
			return "", err
		}
		return a.Database, model.RequireInstallation(ctx, a.Database)
	}
	path := dataDir(a.DataDir).database()
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not a Yurt server's --data-dir, or that server has a --database: %w", a.DataDir, err)
	}
	return path, nil
}

func requirePostgres(flag, url string) error {
	if !model.IsPostgres(url) {
		return fmt.Errorf("%s must look like postgres://USER:PASSWORD@HOST/NAME", flag)
	}
	return nil
}

func (a Admin) with(ctx context.Context, use func(*model.DB, *accounts.Service, *model.User) (string, error)) (string, error) {
	location, err := a.location(ctx)
	if err != nil {
		return "", err
	}
	if err := model.RequireCurrent(ctx, location); err != nil {
		return "", err
	}
	db, err := model.Open(ctx, location)
	if err != nil {
		return "", err
	}
	defer db.Close()
	service := accounts.New(db, &live.Hub{})
	admin, err := service.FirstAdmin(ctx)
	if err != nil {
		return "", err
	}
	return use(db, service, admin)
}

// Token returns a new API token of the first admin.
func (a Admin) Token(ctx context.Context) (string, error) {
	return a.with(ctx, func(_ *model.DB, service *accounts.Service, admin *model.User) (string, error) {
		token, err := service.CreateToken(ctx, model.System, wire.NewToken{Name: "yurt admin token", User: admin.Username})
		return token.Secret, err
	})
}

// Link returns a one-time sign-in link for the user named, or with "" for the first admin.
func (a Admin) Link(ctx context.Context, username string) (string, error) {
	return a.link(ctx, username, (*accounts.Service).NewLink)
}

// Recover is Link that also reinstates the user, and ends their password, one-time codes and sign-ins.
func (a Admin) Recover(ctx context.Context, username string) (string, error) {
	return a.link(ctx, username, (*accounts.Service).Recover)
}

type linkMaker func(service *accounts.Service, ctx context.Context, username, serverURL string) (wire.SignInLink, error)

func (a Admin) link(ctx context.Context, username string, makeLink linkMaker) (string, error) {
	return a.with(ctx, func(db *model.DB, service *accounts.Service, admin *model.User) (string, error) {
		var serverURL string
		if err := db.Read(ctx).Setting(model.ServerURL, &serverURL); err != nil {
			return "", err
		}
		link, err := makeLink(service, ctx, cmp.Or(username, admin.Username), serverURL)
		return link.URL, err
	})
}

// Nomad returns the address and the management token of local mode's Nomad.
func (a Admin) Nomad() (address, token string, err error) {
	return local.Env(dataDir(a.DataDir).nomad())
}
