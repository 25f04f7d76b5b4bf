package wire

import "time"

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

// Sample is what a space used at one moment. Sizes are bytes.
type Sample struct {
	Time   time.Time `json:"time"`
	CPU    float64   `json:"cpu" doc:"Cores in use."`
	Memory int64     `json:"memory"`
	Disk   int64     `json:"disk"`
}

// Limits is what a space may use. Sizes are bytes, and zero is unknown.
type Limits struct {
	Cores  int   `json:"cores" doc:"Set if the job reserves whole cores."`
	MHz    int   `json:"mhz" doc:"Otherwise, its share of a busy node. It may use more of an idle one."`
	Memory int64 `json:"memory"`
	Disk   int64 `json:"disk"`
}

// Usage is what a running space uses, against its limits.
type Usage struct {
	Now     Sample   `json:"now"`
	Limits  Limits   `json:"limits"`
	History []Sample `json:"history" doc:"The last ten minutes, oldest first."`
}

// Folder is the contents of a folder in a space.
type Folder struct {
	Path    string  `json:"path" doc:"Absolute."`
	Entries []Entry `json:"entries" doc:"Folders first, then by name."`
}

// Entry is one name in a Folder.
type Entry struct {
	Name     string    `json:"name"`
	Kind     EntryKind `json:"kind" enum:"folder,file,link,other"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// EntryKind is what sort of thing an Entry is.
type EntryKind string

// The kinds of entry.
const (
	FolderEntry EntryKind = "folder"
	FileEntry   EntryKind = "file"
	LinkEntry   EntryKind = "link"
	OtherEntry  EntryKind = "other"
)

// NewLogin asks to sign a program in through the browser.
type NewLogin struct {
	Name string `json:"name" maxLength:"100" doc:"The name of the token, such as the machine's."`
}

// Login waits for a person to approve it in the dashboard.
type Login struct {
	Code   string `json:"code" doc:"The dashboard shows the same one."`
	URL    string `json:"url" doc:"Where to approve it."`
	Secret string `json:"secret" doc:"Collects the token."`
}

// LoginClaim collects the token of a Login.
type LoginClaim struct {
	Code   string `json:"code" maxLength:"100"`
	Secret string `json:"secret" maxLength:"100"`
}
