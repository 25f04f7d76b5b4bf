package wire

// Group is a named set of users.
type Group struct {
	Name    string   `json:"name"`
	Members []string `json:"members"`
}

// Role is a named set of permissions. Each user has one.
type Role struct {
	Name        string   `json:"name"`
	BuiltIn     bool     `json:"built_in"`
	Permissions []string `json:"permissions"`
	Users       int      `json:"users" doc:"How many users have it."`
}

// RoleEdit is the whole of a custom role.
type RoleEdit struct {
	Permissions []string `json:"permissions" maxItems:"100" maxLength:"100"`
}

// Permission is a right that a role can carry.
type Permission struct {
	Name  string `json:"name"`
	Means string `json:"means"`
}

// OnlyFor says who sees a template or a shared volume.
type OnlyFor struct {
	Groups []string `json:"groups" maxItems:"1000" maxLength:"200" doc:"None means everyone."`
}

// GuestLevel is how far a space is shared.
type GuestLevel string

// The levels. Each includes the one before.
const (
	ToUse    GuestLevel = "use"
	ToManage GuestLevel = "manage"
)

// GuestKind says what a guest's name is the name of.
type GuestKind string

// The kinds of guest.
const (
	UserGuest  GuestKind = "user"
	GroupGuest GuestKind = "group"
)

// Guest is a user or a group with whom a space is shared.
type Guest struct {
	Kind  GuestKind  `json:"kind" enum:"user,group"`
	Name  string     `json:"name" maxLength:"254"`
	Level GuestLevel `json:"level" enum:"use,manage"`
}

// GuestWarning is what an owner is told when they share a space.
const GuestWarning = "A guest acts as the owner inside the space: with the owner's git key, secrets, terminals and files."
