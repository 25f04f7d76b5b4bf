package web

import (
	"cmp"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
)

// newToken reads the form of a tokensCard.
func (r request) newToken() wire.NewToken {
	return wire.NewToken{Name: r.FormValue("name"), User: r.Param("user"), Scopes: r.form()["scopes"], ExpiresIn: r.FormValue("expires_in")}
}

var tokenListing = listing[wire.Token]{
	noun: "token", hint: "name or scopes", sort: "name", perPage: 20,
	words: func(t wire.Token) []string { return append([]string{t.Name}, t.Scopes...) },
	columns: []column[wire.Token]{
		by("Name", func(t wire.Token) string { return t.Name }),
		byTime("Last used", func(t wire.Token) time.Time { return *cmp.Or(t.LastUsedAt, &time.Time{}) }),
		byTime("Expires", func(t wire.Token) time.Time { return *cmp.Or(t.ExpiresAt, &endOfTime) }),
		{},
	},
}

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// tokens lists a user's, or with "" the visitor's, for the page at base.
func (d dashboard) tokens(r request, base, username string) (listed[wire.Token], error) {
	tokens, err := d.Accounts.Tokens(r.ctx, r.who, username)
	return tokenListing.of(r, base+"#tokens-list", tokens), err
}
