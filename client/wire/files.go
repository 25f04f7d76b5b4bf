package wire

import "time"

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
