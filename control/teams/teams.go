// Package teams owns groups and custom roles. What they allow is decided in package access.
package teams

import (
	"context"
	"slices"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// Service is the use cases of groups and roles.
type Service struct {
	DB *model.DB
}

func (s *Service) change(ctx context.Context, who model.Actor, edit func(*model.Tx) error) error {
	if err := access.Require(who, access.ManageUsers); err != nil {
		return err
	}
	return s.DB.Change(ctx, who, edit)
}

// Groups lists every group with its members.
func (s *Service) Groups(ctx context.Context, who model.Actor) ([]wire.Group, error) {
	if err := access.RequireRead(who, access.ManageUsers); err != nil {
		return nil, err
	}
	groups, err := s.DB.Read(ctx).Groups()
	views := make([]wire.Group, len(groups))
	for i, group := range groups {
		views[i] = wire.Group{Name: group.Name, Members: []string{}}
		for _, member := range group.Members {
			views[i].Members = append(views[i].Members, member.Username)
		}
		slices.Sort(views[i].Members)
	}
	return views, err
}

// CreateGroup makes a group, unless there is one of that name.
func (s *Service) CreateGroup(ctx context.Context, who model.Actor, name string) error {
	return s.change(ctx, who, func(tx *model.Tx) error {
		_, err := tx.EnsureGroup(name)
		return err
	})
}

// DeleteGroup removes a group, unless a template or a volume is meant for it.
func (s *Service) DeleteGroup(ctx context.Context, who model.Actor, name string) error {
	return s.change(ctx, who, func(tx *model.Tx) error {
		group, err := tx.GroupNamed(name)
		if err != nil {
			return err
		}
		if err := refuseIfNamed(tx.Queries, group.Name); err != nil {
			return err
		}
		return tx.RemoveGroup(group)
	})
}

// Dropping the last group from such a list would open the thing to everyone.
func refuseIfNamed(q model.Queries, group string) error {
	const named = "%s %q is meant for group %q; change that first"
	templates, err := q.Templates()
	if err != nil {
		return err
	}
	for _, template := range templates {
		if template.OnlyFor.Has(group) {
			return model.Errorf(model.ErrConflict, named, "template", template.Name, group)
		}
	}
	volumes, err := q.RestrictedVolumes()
	for _, volume := range volumes {
		if volume.OnlyFor.Has(group) {
			return model.Errorf(model.ErrConflict, named, "volume", volume.Name, group)
		}
	}
	return err
}

// AddMember puts a user in a group.
func (s *Service) AddMember(ctx context.Context, who model.Actor, group, username string) error {
	return s.move(ctx, who, group, username, (*model.Tx).Join)
}

// RemoveMember takes a user out of a group, which closes their open connections.
func (s *Service) RemoveMember(ctx context.Context, who model.Actor, group, username string) error {
	return s.move(ctx, who, group, username, (*model.Tx).Leave)
}

func (s *Service) move(ctx context.Context, who model.Actor, name, username string, move func(*model.Tx, *model.Group, string) error) error {
	return s.change(ctx, who, func(tx *model.Tx) error {
		group, err := tx.GroupNamed(name)
		if err != nil {
			return err
		}
		user, err := tx.UserNamed(username)
		if err != nil {
			return err
		}
		if err := access.Regroup(tx.Queries, who, user); err != nil {
			return err
		}
		return move(tx, group, user.ID)
	})
}
