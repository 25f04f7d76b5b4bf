// Package quotas sets and shows limits. It does not enforce them: model does, in the
// transaction of each write that raises someone's use.
package quotas

import (
	"context"
	"math"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/names"
	"github.com/yurt-spaces/yurt/model"
)

// Service is the use cases of quotas.
type Service struct {
	DB *model.DB
}

// Of returns what a user may have, and has. An empty name is the caller.
func (s *Service) Of(ctx context.Context, who model.Actor, name string) (wire.Quota, error) {
	err := access.SignedIn(who)
	if name = names.Fold(name); name == "" {
		name = who.Name
	} else if name != who.Name {
		err = access.RequireRead(who, access.ManageUsers)
	}
	if err != nil {
		return wire.Quota{}, err
	}
	user, err := s.DB.Read(ctx).UserNamed(name)
	if err != nil {
		return wire.Quota{}, err
	}
	return s.DB.Read(ctx).QuotaOf(user)
}

// Rules lists the limits that are set.
func (s *Service) Rules(ctx context.Context, who model.Actor) ([]wire.QuotaRule, error) {
	if err := access.RequireRead(who, access.ManageUsers); err != nil {
		return nil, err
	}
	return s.DB.Read(ctx).QuotaRules()
}

// Set replaces a rule, or removes it if it has no limits. Whoever is then over a limit keeps what they have.
func (s *Service) Set(ctx context.Context, who model.Actor, rule wire.QuotaRule) error {
	if err := access.Require(who, access.ManageUsers); err != nil {
		return err
	}
	faults := wire.FieldErrors{}
	for _, resource := range wire.Resources {
		if limit := *resource.Limit(&rule.Limits); limit != nil && (*limit < 0 || *limit > math.MaxInt32) {
			faults["limits."+resource.Name] = "must be from 0 to 2147483647"
		}
	}
	if len(faults) > 0 {
		return faults
	}
	return s.DB.Change(ctx, who, func(tx *model.Tx) error {
		record, err := recordOf(tx.Queries, who, rule)
		if err != nil {
			return err
		}
		return tx.SetQuotaRule(record)
	})
}

func recordOf(q model.Queries, who model.Actor, rule wire.QuotaRule) (*model.QuotaRule, error) {
	record, name := &model.QuotaRule{Limits: rule.Limits}, names.Fold(rule.Name)
	switch {
	case rule.Kind == wire.DefaultQuota && name != "":
		return nil, wire.FieldErrors{"name": "must be empty for the default"}
	case rule.Kind == wire.DefaultQuota:
	case name == "":
		return nil, wire.FieldErrors{"name": "is required"}
	case rule.Kind == wire.UserQuota:
		user, err := q.UserNamed(name)
		if err != nil {
			return nil, err
		}
		record.UserID = &user.ID
		return record, access.Outranks(q, who, user)
	case rule.Kind == wire.GroupQuota:
		group, err := q.GroupNamed(name)
		if err != nil {
			return nil, err
		}
		record.GroupID = &group.ID
	default:
		return nil, wire.FieldErrors{"kind": "must be user, group or default"}
	}
	return record, nil
}
