package wire

import (
	"encoding/json"
	"time"
)

// File is one file of a template.
type File struct {
	Path    string `json:"path" maxLength:"4096" doc:"Relative, with forward slashes."`
	Content string `json:"content,omitempty" maxLength:"8388608" anyText:"true"`
	Base64  []byte `json:"base64,omitempty" maxLength:"12582912" doc:"In place of content, for a file that may not be UTF-8."`
}

// Import asks for a new version of a template.
type Import struct {
	Files   []File `json:"files" maxItems:"5000"`
	Message string `json:"message,omitempty" maxLength:"1000"`
	Draft   bool   `json:"draft,omitempty" doc:"Keep the version for admins to try, and publish it later."`
}

// Imported is the outcome of an import that had no fault.
type Imported struct {
	Template  Template    `json:"template"`
	Unchanged bool        `json:"unchanged" doc:"These files were already there, so no version was made."`
	Warnings  Diagnostics `json:"warnings"`
}

// Trial asks what would be submitted for some files, or for a stored template.
type Trial struct {
	Files     []File `json:"files,omitempty" maxItems:"5000"`
	Template  string `json:"template,omitempty" maxLength:"100" doc:"A stored template. With files, only its globals and grants are used."`
	Version   int    `json:"version,omitempty" minimum:"0" maximum:"2147483647"`
	Variables Values `json:"variables,omitempty" maxProperties:"1000" doc:"In place of the sample values."`
}

// Preview is what a template gives for a sample space.
type Preview struct {
	Diagnostics Diagnostics     `json:"diagnostics"`
	Variables   []Variable      `json:"variables"`
	Risks       []Risk          `json:"risks"`
	Job         json.RawMessage `json:"job,omitempty" doc:"In Nomad's JSON form. Absent if the template could not be rendered."`
	Volumes     []any           `json:"volumes" doc:"In Nomad's JSON form, without secrets."`
}

// Version is one entry of a template's history.
type Version struct {
	Number    int       `json:"number"`
	Author    string    `json:"author"`
	Message   string    `json:"message"`
	Draft     bool      `json:"draft"`
	Published bool      `json:"published" doc:"New spaces get this version."`
	CreatedAt time.Time `json:"created_at"`
}

// Starter is a template that comes with Yurt.
type Starter struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Installed   bool   `json:"installed" doc:"A template of this name exists."`
}
