package access

import (
	"errors"
	"fmt"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// Permission is a right over more than one's own things. Custom roles store its name.
type Permission string

// The permissions.
const (
	ReadEverything      Permission = "everything.read"
	ReadAudit           Permission = "audit.read"
	ManageSpaces        Permission = "spaces.manage"
	EnterSpaces         Permission = "spaces.enter"
	CreateForOthers     Permission = "spaces.create-for-others"
	RunRiskyJobs        Permission = "spaces.run-risky"
	ManageTemplates     Permission = "templates.manage"
	ManageSharedVolumes Permission = "volumes.manage-shared"
	AdoptVolumes        Permission = "volumes.adopt"
	ManageUsers         Permission = "users.manage"
	ManageSettings      Permission = "settings.manage"
	ManageCluster       Permission = "cluster.manage"
)

var permissions = map[Permission]struct {
	means string // reads as the end of "you may not ..."
	scope Scope  // what a token needs to use it
}{
	ReadEverything:      {"see everything outside spaces", ScopeRead},
	ReadAudit:           {"read the audit log", ScopeRead},
	ManageSpaces:        {"manage other people's spaces", ScopeSpaces},
	EnterSpaces:         {"enter other people's spaces", ScopeConnect},
	CreateForOthers:     {"create spaces for other people", ScopeSpaces},
	RunRiskyJobs:        {"run jobs that reach beyond their space", ScopeSpaces},
	ManageTemplates:     {"manage templates", ScopeTemplates},
	ManageSharedVolumes: {"manage shared volumes", ScopeAdmin},
	AdoptVolumes:        {"adopt volumes that Nomad has", ScopeAdmin},
	ManageUsers:         {"manage users, groups, roles and quotas", ScopeAdmin},
	ManageSettings:      {"manage the installation's settings", ScopeAdmin},
	ManageCluster:       {"manage the cluster's nodes, pools and images", ScopeAdmin},
}

// Permissions describes every permission, by name.
func Permissions() (all []wire.Permission) {
	for _, name := range every().Names() {
		all = append(all, wire.Permission{Name: name, Means: permissions[Permission(name)].means})
	}
	return all
}

func every(except ...Permission) model.Set {
	var names []Permission
	for name := range permissions {
		if !slices.Contains(except, name) {
			names = append(names, name)
		}
	}
	return model.SetOf(names...)
}

// BuiltIn lists the roles that every installation has, weakest first.
var BuiltIn = []model.Role{model.Member, model.Author, model.Auditor, model.Admin}

// Roles lists the built-in roles, and then the custom ones.
func Roles(q model.Queries) ([]model.Role, error) {
	custom, err := q.CustomRoles()
	roles := slices.Clone(BuiltIn)
	for _, role := range custom {
		roles = append(roles, role.Name)
	}
	return roles, err
}

var builtIn = map[model.Role]model.Set{
	model.Member:  "",
	model.Author:  model.SetOf(ManageTemplates),
	model.Auditor: model.SetOf(ReadEverything, ReadAudit),
	model.Admin:   every(EnterSpaces),
}

// holds reports whether who's role has a permission, whatever their token's scopes.
func holds(who model.Actor, permission Permission) bool {
	return builtIn[who.Role].Has(string(permission)) || who.Permissions.Has(string(permission))
}

// Can reports whether who has a permission, and a credential that may use it.
func Can(who model.Actor, permission Permission) bool {
	return holds(who, permission) && inScope(who, permissions[permission].scope)
}

// CanRead reports whether who may look at what a permission changes.
func CanRead(who model.Actor, permission Permission) bool {
	return Can(who, permission) || Can(who, ReadEverything) || holds(who, permission) && inScope(who, ScopeRead)
}

// Require refuses whoever lacks a permission.
func Require(who model.Actor, permission Permission) error {
	if err := SignedIn(who); err != nil {
		return err
	}
	if !holds(who, permission) {
		return model.Errorf(model.ErrForbidden, "you may not %s; ask an admin", permissions[permission].means)
	}
	return Within(who, permissions[permission].scope)
}

// RequireRead is Require for a call that changes nothing, which auditors and read-only tokens may make too.
func RequireRead(who model.Actor, permission Permission) error {
	if CanRead(who, permission) {
		return nil
	}
	return Require(who, permission)
}

// PermissionsOf returns what a role carries.
func PermissionsOf(q model.Queries, role model.Role) (model.Set, error) {
	if set, found := builtIn[role]; found {
		return set, nil
	}
	custom, err := q.CustomRole(role)
	if errors.Is(err, model.ErrNotFound) {
		return "", wire.FieldErrors{"role": fmt.Sprintf("there is no role %.40q; `yurt role list` shows them", role)}
	}
	if err != nil {
		return "", err
	}
	return custom.Permissions, nil
}

// MayHandOut refuses whoever lacks one of the permissions. An admin may also hand out
// EnterSpaces, which nobody could come by otherwise.
func MayHandOut(who model.Actor, set model.Set) error {
	for _, name := range set.Names() {
		permission, known := permissions[Permission(name)]
		switch {
		case !known:
			return wire.FieldErrors{"permissions": fmt.Sprintf("there is no permission %.40q; `yurt role permissions` shows them", name)}
		case who.Role != model.Admin && !holds(who, Permission(name)):
			return model.Errorf(model.ErrForbidden, "that takes someone who may %s, which you may not", permission.means)
		}
		if err := Within(who, permission.scope); err != nil {
			return err
		}
	}
	return SignedIn(who)
}

// MayGrant refuses a role that does not exist, or that has power which who lacks.
func MayGrant(q model.Queries, who model.Actor, role model.Role) error {
	set, err := PermissionsOf(q, role)
	if err != nil {
		return err
	}
	if role == model.Admin && who.Role != model.Admin {
		set = every() // all that an admin can hand out
	}
	return MayHandOut(who, set)
}

// Outranks refuses to let who act on the account of a user with power that who lacks.
func Outranks(q model.Queries, who model.Actor, user *model.User) error {
	return MayGrant(q, who, user.Role)
}

// Regroup refuses to let who change a user's groups. Only an admin may change their own,
// since a group opens the spaces that are shared with it.
func Regroup(q model.Queries, who model.Actor, user *model.User) error {
	if user.ID == who.UserID && who.Role != model.Admin {
		return model.Errorf(model.ErrForbidden, "you may not change your own groups; ask an admin")
	}
	return Outranks(q, who, user)
}
