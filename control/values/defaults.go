package values

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// JobDefaults returns what applies to every template's job.
func (s *Service) JobDefaults(ctx context.Context, who model.Actor) (defaults wire.JobDefaults, err error) {
	if err := access.RequireRead(who, access.ManageSettings); err != nil {
		return defaults, err
	}
	err = s.db.Read(ctx).Setting(model.JobDefaults, &defaults)
	return defaults, err
}

// SetJobDefaults replaces the job defaults. Spaces get them at their next start.
func (s *Service) SetJobDefaults(ctx context.Context, who model.Actor, defaults wire.JobDefaults) error {
	if err := access.Require(who, access.ManageSettings); err != nil {
		return err
	}
	faults := wire.FieldErrors{}
	for field, entries := range map[string]map[string]string{"env": defaults.Env, "meta": defaults.Meta} {
		for name, value := range entries {
			if name == "" || strings.ContainsAny(name, "= \t\r\n\x00") || len(name)+len(value) > longestValue {
				faults[field] = fmt.Sprintf("%.80q needs a name without spaces or =, and at most %d KiB of text", name, longestValue>>10)
			}
		}
	}
	for i, constraint := range defaults.Constraints {
		if constraint.Attribute == "" && constraint.Operator == "" {
			faults["constraints"] = fmt.Sprintf("constraint %d needs an attribute, such as ${node.class}", i+1)
		}
	}
	if err := cmp.Or(faults.OrNil(), wire.Check(defaults)); err != nil {
		return err
	}
	return s.db.Change(ctx, who, func(tx *model.Tx) error { return tx.SetSetting(model.JobDefaults, defaults) })
}
