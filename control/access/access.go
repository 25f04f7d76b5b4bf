// Package access is the one place that decides who may do what. The other control
// packages ask it before they act. It changes nothing.
package access

import (
	"cmp"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// SignedIn refuses nobody, the zero Actor.
func SignedIn(who model.Actor) error {
	if who.Role == "" {
		return model.Errorf(model.ErrSignedOut, "sign in first")
	}
	return nil
}

// Action is something done to a space or a volume.
type Action int

// The actions.
const (
	See     Action = iota // its state and timeline
	Inspect               // read its tasks' logs
	Manage                // start, stop, update, rename, schedule
	Dispose               // delete it, or end what its owner shared
	Enter                 // run anything in it, or read its files
	Invite                // let others in
)

// SeesAll reports whether who may know of everyone's spaces and volumes.
func SeesAll(who model.Actor) bool { return CanRead(who, ManageSpaces) || Can(who, EnterSpaces) }

// Sees reports whether who may know of all the spaces of the user with this ID.
func Sees(who model.Actor, ownerID string) bool {
	return ownerID != "" && ownerID == who.UserID || SeesAll(who)
}

// guestLevel returns how far a space is shared with who, or "".
func guestLevel(who model.Actor, space *model.Space) (level wire.GuestLevel) {
	for _, guest := range space.Guests {
		if level != wire.ToManage && guest.Includes(who) {
			level = guest.Level
		}
	}
	return level
}

// Space refuses an action on a space. Whoever may not see it gets the answer for
// a missing one, under the name by which they asked. Nobody sees a warm space.
func Space(who model.Actor, space *model.Space, action Action, askedAs string) error {
	owner, level := space.OwnedBy(who.UserID), guestLevel(who, space)
	if space.OwnerID == nil || !owner && level == "" && !SeesAll(who) {
		return model.NotFound("space", askedAs)
	}
	refuse := func(what string) error {
		return model.Errorf(model.ErrForbidden, "you may not %s space %q; ask its owner", what, space.Name)
	}
	manager := owner || holds(who, ManageSpaces)
	switch {
	case action == Inspect && !manager && level == "":
		return refuse("read the logs of")
	case action == Manage && !manager && level != wire.ToManage:
		return refuse("change")
	case action == Dispose && !manager:
		return refuse("delete or unshare")
	case action == Enter && !owner && level == "" && !holds(who, EnterSpaces):
		return model.Errorf(model.ErrForbidden, "only its owner and their guests may enter space %q", space.Name)
	case action == Invite && !owner:
		return refuse("share")
	}
	return withinAction(who, action)
}

func withinAction(who model.Actor, action Action) error {
	switch action {
	case Manage, Dispose:
		return Within(who, ScopeSpaces)
	case Enter, Invite:
		return Within(who, ScopeConnect)
	default:
		return nil
	}
}

// admitted reports whether who is among those for whom a template or a shared volume is meant.
func admitted(who model.Actor, onlyFor model.Set) bool {
	return onlyFor == "" || onlyFor.Meets(who.Groups)
}

// MayMount reports whether the spaces of who may mount a shared volume.
func MayMount(who model.Actor, volume *model.Volume) bool {
	return admitted(who, volume.OnlyFor) || holds(who, ManageSharedVolumes)
}

// Volume refuses an action on a volume, as Space does.
func Volume(who model.Actor, volume *model.Volume, action Action, askedAs string) error {
	shared, ownerID := volume.Scope == wire.Shared, ""
	if volume.OwnerID != nil {
		ownerID = *volume.OwnerID
	}
	switch {
	case volume.Unclaimed(), shared && !MayMount(who, volume) && !Can(who, ReadEverything), !shared && !Sees(who, ownerID):
		return model.NotFound("volume", askedAs)
	case action == See:
		return nil
	case shared:
		return Require(who, ManageSharedVolumes)
	case !volume.Stray() && ownerID == who.UserID:
		return Within(who, ScopeSpaces)
	}
	return Require(who, ManageSpaces)
}

// Template hides a template that has only drafts, or is meant for other groups, from those who do not manage templates.
func Template(who model.Actor, template *model.Template) error {
	if (template.Published == 0 || !admitted(who, template.OnlyFor)) && !holds(who, ManageTemplates) && !Can(who, ReadEverything) {
		return model.NotFound("template", template.Name)
	}
	return SignedIn(who)
}

// UseTemplate refuses a new space from a template that who may only look at.
func UseTemplate(who model.Actor, template *model.Template, published int) error {
	if !holds(who, ManageTemplates) && (published == 0 || !admitted(who, template.OnlyFor)) {
		return model.Errorf(model.ErrForbidden, "you may look at template %q, but it is not meant for you to use", template.Name)
	}
	return nil
}

// Rewrite refuses a change to what a template runs by someone who lacks the power that
// admins have lent it, since its next version would wield that power.
func Rewrite(who model.Actor, template *model.Template) error {
	switch {
	case len(template.AcceptedRisks) > 0 && !holds(who, RunRiskyJobs):
		return model.Errorf(model.ErrForbidden, "template %q may reach beyond its spaces, so only those who may run such jobs can change it; ask an admin", template.Name)
	case len(template.SecretGrants) > 0 && !holds(who, ManageSettings):
		return model.Errorf(model.ErrForbidden, "template %q is granted secrets, so only those who may grant them can change it; ask an admin", template.Name)
	}
	return nil
}

// Vouch refuses to let who publish or open a job with risks that they may not run themselves.
func Vouch(who model.Actor) error {
	if !holds(who, RunRiskyJobs) {
		return model.Errorf(model.ErrForbidden, "only those who may run jobs that reach beyond their space can publish or open one; save a draft, and ask an admin")
	}
	return nil
}

// Transfer refuses to let who give a space away. Its new owner can enter it, so that takes
// someone who could let them.
func Transfer(who model.Actor) error {
	return cmp.Or(Require(who, ManageSpaces), MayHandOut(who, model.SetOf(EnterSpaces)))
}
