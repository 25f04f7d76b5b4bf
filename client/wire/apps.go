package wire

// Audience is who may open a port of a space in a browser.
type Audience string

// The audiences.
const (
	OwnerOnly Audience = "owner"
	SignedIn  Audience = "users"
	Anyone    Audience = "anyone"
)

// Port is a port that a space listens on, or an app that its template declares.
type Port struct {
	Port     int      `json:"port"`
	App      string   `json:"app,omitempty" doc:"Its name in the template."`
	Label    string   `json:"label,omitempty"`
	State    string   `json:"state" enum:"listening,starting,healthy,unhealthy,closed"`
	URL      string   `json:"url" doc:"Empty on a server that has no domain for apps."`
	Audience Audience `json:"audience" enum:"owner,users,anyone"`
}

// Share says who may open a port until the space next stops.
type Share struct {
	Audience Audience `json:"audience" enum:"owner,users,anyone"`
}

// AppPolicy is what admins allow of sharing.
type AppPolicy struct {
	AllowPublic bool `json:"allow_public" doc:"Owners may open a port to anyone. Turning it off makes such ports private."`
}
