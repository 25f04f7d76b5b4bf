package access

import (
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// Scope is a part of its owner's power that a token carries. A token without scopes carries all of it.
type Scope string

// The scopes. With any of them a token can list and describe its owner's own things.
const (
	ScopeRead      Scope = "read"      // see all that the owner sees outside spaces
	ScopeSpaces    Scope = "spaces"    // create, change and delete spaces and their volumes
	ScopeConnect   Scope = "connect"   // enter spaces
	ScopeTemplates Scope = "templates" // change templates
	ScopeAdmin     Scope = "admin"     // change users, settings and shared volumes
)

// Scopes lists every scope.
var Scopes = []Scope{ScopeRead, ScopeSpaces, ScopeConnect, ScopeTemplates, ScopeAdmin}

// CheckScopes refuses names that are not scopes.
func CheckScopes(scopes []string) error {
	for _, scope := range scopes {
		if !slices.Contains(Scopes, Scope(scope)) {
			return wire.FieldErrors{"scopes": fmt.Sprintf("%.40q is not one of %v", scope, Scopes)}
		}
	}
	return nil
}

// Narrow returns who as the holder of a token with these scopes.
func Narrow(who model.Actor, scopes []string) model.Actor {
	who.Scopes = model.SetOf(scopes...)
	return who
}

func inScope(who model.Actor, scope Scope) bool {
	return who.Scopes == "" || who.Scopes.Has(string(scope))
}

// Within refuses a token that lacks a scope. An auditor only ever reads.
func Within(who model.Actor, scope Scope) error {
	if who.Role == model.Auditor && scope != ScopeRead {
		return model.Errorf(model.ErrForbidden, "an auditor changes nothing and enters nothing")
	}
	if !inScope(who, scope) {
		return model.Errorf(model.ErrForbidden, "this token lacks the scope %q", scope)
	}
	return SignedIn(who)
}

// Account refuses a change to who's own account, secrets or credentials by a token
// with scopes, which could otherwise widen itself.
func Account(who model.Actor) error {
	if who.Scopes != "" {
		return model.Errorf(model.ErrForbidden, "a token with scopes cannot change its account; use the dashboard, or a token without scopes")
	}
	return SignedIn(who)
}
