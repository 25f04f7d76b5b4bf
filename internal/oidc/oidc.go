// Package oidc talks to an OpenID Connect provider: the code flow with PKCE, and
// refresh tokens. It checks what the provider says, and knows nothing of accounts.
package oidc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// ErrRevoked is the provider's word that a refresh token is no longer good.
// Any other error is no evidence about the person.
var ErrRevoked = errors.New("the provider has revoked the sign-in")

var httpClient = &http.Client{Timeout: 10 * time.Second}

// Config names a provider, and Yurt as its client.
type Config struct {
	Issuer, ClientID, ClientSecret, RedirectURL string

	Scopes []string          // besides openid
	Params map[string]string // added to the request to sign in
}

// Client is safe for concurrent use. It first contacts the provider when it needs to.
type Client struct {
	Config
	provider atomic.Pointer[oidc.Provider]
}

// Attempt holds the random values that tie the steps of one sign-in together.
type Attempt struct{ State, Nonce, Verifier string }

// NewAttempt returns values that were never used.
func NewAttempt() Attempt {
	return Attempt{oauth2.GenerateVerifier(), oauth2.GenerateVerifier(), oauth2.GenerateVerifier()}
}

// Grant is the provider's word for a person.
type Grant struct {
	Subject      string
	Claims       Claims // nil after a refresh that brought no ID token
	RefreshToken string // empty if the provider gives none
}

func (c *Client) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := c.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, httpClient), c.Issuer); err != nil {
			return nil, nil, err
		}
		c.provider.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: c.ClientID, ClientSecret: c.ClientSecret, RedirectURL: c.RedirectURL,
		Endpoint: provider.Endpoint(), Scopes: append([]string{oidc.ScopeOpenID}, c.Scopes...),
	}, nil
}

// SignInURL returns the provider's page for an attempt.
func (c *Client) SignInURL(ctx context.Context, attempt Attempt) (string, error) {
	_, config, err := c.discover(ctx)
	if err != nil {
		return "", err
	}
	var options []oauth2.AuthCodeOption
	for name, value := range c.Params {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	return config.AuthCodeURL(attempt.State, append(options, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier))...), nil
}

// Redeem trades the code that ends an attempt for a grant. The caller has compared the state.
func (c *Client) Redeem(ctx context.Context, attempt Attempt, code string) (Grant, error) {
	ctx = oidc.ClientContext(ctx, httpClient)
	provider, config, err := c.discover(ctx)
	if err != nil {
		return Grant{}, err
	}
	token, err := config.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Grant{}, err
	}
	id, claims, err := c.identify(ctx, provider, token)
	if err != nil {
		return Grant{}, err
	}
	if id.Nonce != attempt.Nonce {
		return Grant{}, errors.New("the ID token is for another sign-in")
	}
	return Grant{Subject: id.Subject, Claims: claims, RefreshToken: token.RefreshToken}, nil
}

// Refresh asks whether the provider still vouches for a subject. The refresh token may be
// spent even if Refresh fails: the grant always holds the one to use next.
func (c *Client) Refresh(ctx context.Context, subject, refreshToken string) (Grant, error) {
	ctx = oidc.ClientContext(ctx, httpClient)
	grant := Grant{Subject: subject, RefreshToken: refreshToken}
	provider, config, err := c.discover(ctx)
	if err != nil {
		return grant, err
	}
	token, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
		return grant, ErrRevoked
	}
	if err != nil {
		return grant, err
	}
	if grant.RefreshToken = token.RefreshToken; rawIDToken(token) == "" {
		return grant, nil
	}
	id, claims, err := c.identify(ctx, provider, token)
	if err != nil {
		return grant, err
	}
	if id.Subject != subject {
		return grant, errors.New("the ID token is for another subject")
	}
	grant.Claims = claims
	return grant, nil
}

func rawIDToken(token *oauth2.Token) string {
	raw, _ := token.Extra("id_token").(string)
	return raw
}

// identify verifies the ID token and adds the user info to its claims: providers differ in which holds what.
func (c *Client) identify(ctx context.Context, provider *oidc.Provider, token *oauth2.Token) (*oidc.IDToken, Claims, error) {
	id, err := provider.Verifier(&oidc.Config{ClientID: c.ClientID}).Verify(ctx, rawIDToken(token))
	if err != nil {
		return nil, nil, err
	}
	if id.Subject == "" {
		return nil, nil, errors.New("the ID token names no subject")
	}
	var claims Claims
	if err := id.Claims(&claims); err != nil || provider.UserInfoEndpoint() == "" {
		return id, claims, err
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, nil, fmt.Errorf("reading the user info: %w", err)
	}
	if info.Subject != id.Subject {
		return nil, nil, errors.New("the user info is for another subject")
	}
	if info.Email != "" && info.Email != claims.Text("email") {
		delete(claims, "email_verified") // it spoke of the other address
	}
	err = info.Claims(&claims)
	return id, claims, err
}
