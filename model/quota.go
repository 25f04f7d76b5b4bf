package model

import (
	"cmp"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/yurt-spaces/yurt/client/wire"
)

// QuotaRule is the limits of a user, of each member of a group, or, with neither, the default.
type QuotaRule struct {
	Holder          string `gorm:"primaryKey"`
	UserID, GroupID *string
	Limits          wire.QuotaLimits `gorm:"serializer:json"`

	User  *User
	Group *Group
}

// View is the rule as people see it.
func (r QuotaRule) View() wire.QuotaRule {
	switch {
	case r.UserID != nil:
		return wire.QuotaRule{Kind: wire.UserQuota, Name: r.User.Username, Limits: r.Limits}
	case r.GroupID != nil:
		return wire.QuotaRule{Kind: wire.GroupQuota, Name: r.Group.Name, Limits: r.Limits}
	}
	return wire.QuotaRule{Kind: wire.DefaultQuota, Limits: r.Limits}
}

// precedence orders the kinds of rule: a later one overrides an earlier one.
var precedence = []string{wire.DefaultQuota, wire.GroupQuota, wire.UserQuota}

func rulesInOrder(query *gorm.DB) ([]wire.QuotaRule, error) {
	records, err := all[QuotaRule](query.Joins("User").Joins("Group"))
	rules := make([]wire.QuotaRule, len(records))
	for i, record := range records {
		rules[i] = record.View()
	}
	slices.SortFunc(rules, func(a, b wire.QuotaRule) int {
		return cmp.Or(slices.Index(precedence, a.Kind)-slices.Index(precedence, b.Kind), strings.Compare(a.Name, b.Name))
	})
	return rules, err
}

// QuotaRules lists the default, then the rules of groups, then those of users.
func (q Queries) QuotaRules() ([]wire.QuotaRule, error) { return rulesInOrder(q.db) }

// SetQuotaRule replaces a rule. One without limits is removed.
func (tx *Tx) SetQuotaRule(rule *QuotaRule) error {
	rule.Holder = *cmp.Or(rule.UserID, rule.GroupID, new(""))
	if rule.Limits == (wire.QuotaLimits{}) {
		return tx.db.Where("holder = ?", rule.Holder).Delete(&QuotaRule{}).Error
	}
	return tx.db.Omit(clause.Associations).Clauses(clause.OnConflict{UpdateAll: true}).Create(rule).Error
}

// limitsOf gives each limit by the user's own rule, or else the highest among their groups, or else the default.
func (q Queries) limitsOf(userID string) (wire.Quota, error) {
	rules, err := rulesInOrder(q.db.Where("holder IN ('', ?) OR holder IN (SELECT group_id FROM memberships WHERE user_id = ?)", userID, userID))
	quota := wire.Quota{SetBy: map[string]string{}}
	for _, resource := range wire.Resources {
		limit, kind := resource.Limit(&quota.Limits), ""
		for _, rule := range rules {
			if set := *resource.Limit(&rule.Limits); set != nil && (rule.Kind != kind || *set > **limit) {
				*limit, kind, quota.SetBy[resource.Name] = set, rule.Kind, rule.Holder()
			}
		}
	}
	return quota, err
}

// QuotaOf returns what a user may have, and has.
func (q Queries) QuotaOf(user *User) (wire.Quota, error) {
	quota, err := q.limitsOf(user.ID)
	if err != nil {
		return quota, err
	}
	quota.User = user.Username
	return quota, q.db.Raw(`
		SELECT count(*) AS spaces, count(r.space_id) AS running,
			coalesce(sum(r.held_cpu), 0) AS cpu, coalesce(sum(r.held_memory), 0) AS memory,
			(SELECT coalesce(sum((wanted_size - 1) / 1048576 + 1), 0) FROM volumes WHERE owner_id = ? AND wanted_size > 0
				AND NOT (erasing AND nomad_id = '')) AS storage
		FROM spaces LEFT JOIN reservations r ON r.space_id = spaces.id AND r.held
		WHERE spaces.owner_id = ?`, user.ID, user.ID).Scan(&quota.Used).Error
}

// ErrOverQuota is the kind of a refusal for want of quota.
var ErrOverQuota = Errorf(ErrForbidden, "over quota")

// admit refuses what would take an owner past a limit. It belongs in the transaction
// of the write, and before it: writers take turns, so no two can spend the same room.
func (q Queries) admit(ownerID *string, more wire.Amounts) error {
	if ownerID == nil || !slices.ContainsFunc(wire.Resources, func(r wire.Resource) bool { return r.Of(more) > 0 }) {
		return nil
	}
	owner, err := q.User(*ownerID)
	if err != nil {
		return err
	}
	quota, err := q.QuotaOf(owner)
	if err != nil {
		return err
	}
	if excess := quota.Excess(more); len(excess) > 0 {
		return Errorf(ErrOverQuota, "the quota of %s does not allow this. %s", owner.Username, strings.Join(excess, ". "))
	}
	return nil
}

// Storage is what the volume counts for in its owner's quota, in whole MiB.
func (v Volume) Storage() int {
	if v.WantedSize <= 0 {
		return 0
	}
	return int((v.WantedSize-1)>>20 + 1)
}

// BeforeSave is called by GORM, so that no way of adding, growing or handing over a volume escapes the quota.
func (v *Volume) BeforeSave(db *gorm.DB) error {
	var old Volume
	if err := db.Select("wanted_size").Where("id = ? AND owner_id = ?", v.ID, v.OwnerID).Find(&old).Error; err != nil {
		return err
	}
	return Queries{db}.admit(v.OwnerID, wire.Amounts{Storage: v.Storage() - old.Storage()})
}
