package gateway

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/control/apps"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/web/visitor"
)

const (
	// tokenHeader carries an API token, and leaves Authorization to the app.
	tokenHeader = "Yurt-Token"
	passCookie  = "yurt_app"
)

func (a *Apps) passCookie() *http.Cookie { return visitor.Cookie(passCookie, a.domain.Scheme) }

// identify returns who is behind a request to an app: the zero Actor if it shows no good credential.
func (a *Apps) identify(r *http.Request, address apps.Address) (model.Actor, error) {
	if token := r.Header.Get(tokenHeader); token != "" {
		return a.control.Accounts.Authenticate(r.Context(), model.APIToken, token)
	}
	if token, ours := ownBearer(r); ours {
		return a.control.Accounts.Authenticate(r.Context(), model.APIToken, token)
	}
	cookie, missing := r.Cookie(a.passCookie().Name)
	if missing == nil && !a.fromElsewhere(r, address) {
		if who, err := a.control.Accounts.PassHolder(r.Context(), cookie.Value, address.String()); !errors.Is(err, model.ErrSignedOut) {
			return who, err
		}
	}
	return model.Actor{}, nil
}

func ownBearer(r *http.Request) (token string, ours bool) {
	token, found := visitor.Bearer(r)
	return token, found && strings.HasPrefix(token, accounts.SecretPrefix)
}

// fromElsewhere reports whether another origin's page made a request, other than by
// a link. Apps under one domain are one site, so SameSite does not keep them apart.
func (a *Apps) fromElsewhere(r *http.Request, address apps.Address) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin", "none":
		return false
	case "": // a WebSocket, or a page without TLS
		origin := r.Header.Get("Origin")
		return origin != "" && origin != a.domain.Origin(address)
	}
	return r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document"
}

// isOwnCookie reports whether a NAME=VALUE pair is one of Yurt's credentials.
func isOwnCookie(pair string) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(pair, "= \t"), "=") // a browser sends "=a=b" back as "a=b"
	name = strings.TrimPrefix(strings.TrimSpace(name), visitor.HostPrefix)
	return name == passCookie || name == visitor.SessionCookie
}

// dropCredentials takes Yurt's own out of a request. It cuts cookies as text, since parsing would alter odd ones.
func dropCredentials(r *http.Request) {
	r.Header.Del(tokenHeader)
	if _, ours := ownBearer(r); ours {
		r.Header.Del("Authorization")
	}
	lines := r.Header.Values("Cookie")
	r.Header.Del("Cookie")
	for _, line := range lines {
		if kept := slices.DeleteFunc(strings.Split(line, ";"), isOwnCookie); len(kept) > 0 {
			r.Header.Add("Cookie", strings.TrimSpace(strings.Join(kept, ";")))
		}
	}
}
