package model

// Actor is whoever causes a change. The zero Actor is nobody and may do nothing.
type Actor struct {
	UserID  string
	Name    string
	Role    Role
	Address string // where the request came from, if over the network
	TokenID string // the credential in use, if any
}

// System is Yurt itself, and whoever runs `yurt admin` on the server's machine.
var System = Actor{Name: "Yurt", Role: Admin}

// Observer records what became of spaces. It has no rights over anything else.
var Observer = Actor{Name: "Yurt"}
