// Package access is the one place that decides who may do what. It reads only
// what it is given, and the other control packages ask it before they act.
package access

import (
	"github.com/yurt-spaces/yurt/model"
)

// Permission is a right over more than one's own things.
type Permission string

// The permissions. Each reads as the end of "you may not ...".
const (
	ManageTemplates     Permission = "manage templates"
	ManageUsers         Permission = "manage users"
	ManageSpaces        Permission = "manage other people's spaces"
	ManageSettings      Permission = "change the installation's settings"
	ManageSharedVolumes Permission = "manage shared volumes"
	AdoptVolumes        Permission = "adopt volumes that Nomad has"
	ReadAudit           Permission = "read the audit log"
	CreateForOthers     Permission = "create spaces for other people"
	RunRiskyJobs        Permission = "run jobs that reach beyond their space"
)

// Can reports whether who has a permission.
func Can(who model.Actor, _ Permission) bool { return who.Role == model.Admin }

// SignedIn refuses nobody, the zero Actor.
func SignedIn(who model.Actor) error {
	if who.Role == "" {
		return model.Errorf(model.ErrSignedOut, "sign in first")
	}
	return nil
}

// Require refuses whoever lacks a permission.
func Require(who model.Actor, permission Permission) error {
	if err := SignedIn(who); err != nil {
		return err
	}
	if !Can(who, permission) {
		return model.Errorf(model.ErrForbidden, "you may not %s; ask an admin", permission)
	}
	return nil
}

// Action is something done to a space.
type Action int

// The actions on a space.
const (
	See    Action = iota // its state and timeline
	Manage               // start, stop, delete, read its tasks' logs
	Enter                // run anything in it, or read its files
)

// Sees reports whether who may know of the spaces of the user with this ID.
func Sees(who model.Actor, ownerID string) bool {
	return ownerID != "" && ownerID == who.UserID || Can(who, ManageSpaces)
}

// Space refuses an action on a space. Whoever may not see it gets the answer for
// a missing one, under the name by which they asked.
func Space(who model.Actor, space *model.Space, action Action, askedAs string) error {
	switch {
	case space.OwnedBy(who.UserID):
		return nil
	case !Can(who, ManageSpaces):
		return model.NotFound("space", askedAs)
	case action == Enter:
		return model.Errorf(model.ErrForbidden, "only its owner may enter space %q", space.Name)
	}
	return nil
}

// Volume refuses an action on a volume, as Space does. Everyone may see a shared one.
func Volume(who model.Actor, volume *model.Volume, action Action, askedAs string) error {
	switch {
	case volume.OwnerID == nil && action != See:
		return Require(who, ManageSharedVolumes)
	case volume.OwnerID != nil && !Sees(who, *volume.OwnerID):
		return model.NotFound("volume", askedAs)
	}
	return nil
}

// Template hides a template that has only drafts from those who cannot publish it.
func Template(who model.Actor, template *model.Template) error {
	if template.Published == 0 && !Can(who, ManageTemplates) {
		return model.NotFound("template", template.Name)
	}
	return SignedIn(who)
}
