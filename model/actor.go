package model

import "errors"

// Actor is whoever causes a change. The zero Actor is nobody and may do nothing.
type Actor struct {
	UserID      string
	Name        string
	Role        Role
	Permissions Set    // of a custom role
	Groups      Set    // names
	Scopes      Set    // of the credential in use; empty for all
	Address     string // where the request came from, if over the network
	TokenID     string // the credential in use, if any
}

// System is Yurt itself, and whoever runs `yurt admin` on the server's machine.
var System = Actor{Name: "Yurt", Role: Admin}

// Observer records what became of spaces. It has no rights over anything else.
var Observer = Actor{Name: "Yurt"}

// ActorOf returns a user with all the rights that they have now.
func (q Queries) ActorOf(user *User) (Actor, error) {
	who := user.Actor()
	groups, err := q.GroupsOf(user.ID)
	if err != nil {
		return Actor{}, err
	}
	who.Groups = SetOf(GroupNames(groups)...)
	role, err := q.CustomRole(user.Role)
	if err == nil {
		who.Permissions = role.Permissions
	} else if !errors.Is(err, ErrNotFound) {
		return Actor{}, err
	}
	return who, nil
}

// SameRights reports whether two actors have the same role, permissions and groups. A token's scopes never change.
func (a Actor) SameRights(other Actor) bool {
	return a.Role == other.Role && a.Permissions == other.Permissions && a.Groups == other.Groups
}
