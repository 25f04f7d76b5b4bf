package e2e

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

const providerPassword = "at the provider"

// provider is ZITADEL's OpenID provider on loopback, over a directory that a test edits.
type provider struct {
	URL     string
	Down    atomic.Bool
	Refused atomic.Int64 // requests that came while it was down

	*storage.Storage
	clients map[string]*storage.Client
	people  sync.Map // by subject
}

type employee struct {
	Name, Email string
	Groups      []string
	NoRefresh   bool
}

func startProvider(t *testing.T) *provider {
	p := &provider{clients: map[string]*storage.Client{}}
	p.Storage = storage.NewStorageWithClients(p, p.clients)
	server := httptest.NewUnstartedServer(nil)
	p.URL = "http://" + server.Listener.Addr().String()
	routes := exampleop.SetupServer(p.URL, p, slog.New(slog.DiscardHandler), false)
	routes.Get("/favicon.ico", func(http.ResponseWriter, *http.Request) {}) // Chromium would log its absence as an error
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Down.Load() {
			p.Refused.Add(1)
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		routes.ServeHTTP(w, r)
	})
	server.Start()
	t.Cleanup(server.Close)
	return p
}

// Register makes a server a client. Call it before the first sign-in.
func (p *provider) Register(s *yurtServer, secret string) {
	p.clients["yurt"] = storage.WebClient("yurt", secret, s.URL+"/signin/sso/callback")
}

func (p *provider) Set(subject string, e employee) { p.people.Store(subject, e) }
func (p *provider) Remove(subject string)          { p.people.Delete(subject) }

func (p *provider) find(subject string) (employee, bool) {
	stored, _ := p.people.Load(subject)
	e, found := stored.(employee)
	return e, found
}

func (p *provider) ExampleClientID() string { return "service" }

// GetUserByUsername takes the subject, which people type at this provider.
func (p *provider) GetUserByUsername(subject string) *storage.User { return p.GetUserByID(subject) }

func (p *provider) GetUserByID(subject string) *storage.User {
	e, found := p.find(subject)
	if !found {
		return nil
	}
	return &storage.User{ID: subject, Username: e.Name, Password: providerPassword, Email: e.Email, EmailVerified: true}
}

func (p *provider) SetUserinfoFromRequest(ctx context.Context, info *oidc.UserInfo, request op.IDTokenRequest, scopes []string) error {
	e, _ := p.find(request.GetSubject())
	info.AppendClaims("groups", e.Groups)
	return p.Storage.SetUserinfoFromRequest(ctx, info, request, scopes)
}

func (p *provider) TokenRequestByRefreshToken(ctx context.Context, token string) (op.RefreshTokenRequest, error) {
	request, err := p.Storage.TokenRequestByRefreshToken(ctx, token)
	if err == nil && p.GetUserByID(request.GetSubject()) == nil {
		return nil, errors.New("the user was removed")
	}
	return request, err
}

func (p *provider) AuthRequestByCode(ctx context.Context, code string) (op.AuthRequest, error) {
	request, err := p.Storage.AuthRequestByCode(ctx, code)
	if err != nil {
		return nil, err
	}
	if request.GetCodeChallenge() == nil || request.GetNonce() == "" {
		return nil, errors.New("this provider requires PKCE and a nonce")
	}
	if e, _ := p.find(request.GetSubject()); e.NoRefresh {
		request.(*storage.AuthRequest).Scopes = slices.DeleteFunc(request.GetScopes(), func(scope string) bool { return scope == oidc.ScopeOfflineAccess })
	}
	return request, nil
}
