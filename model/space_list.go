package model

import (
	"database/sql"
	"strings"

	"gorm.io/gorm"

	"github.com/yurt-spaces/yurt/client/wire"
)

// SpaceFilter selects a page of spaces, ordered by name and ID. Empty fields select all that have an owner.
type SpaceFilter struct {
	ID                 string
	WithUnowned        bool // also those in warm pools
	OwnerID            string
	OpenTo             string // a user's ID: theirs, and those shared with them
	Owner, Template    string // names
	Node, NodePool     string // names, of where they run or last ran
	State              wire.State
	Outdated, Unused   bool
	Search             string // words, each of them part of the name of the space, its owner or its template
	AfterName, AfterID string
	Limit              int
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Spaces lists the spaces that match a filter.
func (q Queries) Spaces(filter SpaceFilter) ([]Space, error) {
	return all[Space](q.matching(q.manySpaces(), filter))
}

// Most of a page shares a few owners and templates, which a join would decode once for each row.
func (q Queries) manySpaces() *gorm.DB { return q.withParts().Preload("Owner").Preload("Template") }

func (q Queries) matching(query *gorm.DB, filter SpaceFilter) *gorm.DB {
	query = query.Order("spaces.name, spaces.id")
	for _, match := range [][2]string{
		{"spaces.id = ?", filter.ID},
		{"spaces.owner_id = ?", filter.OwnerID},
		{"spaces.owner_id = (SELECT id FROM users WHERE username = ?)", filter.Owner},
		{"spaces.template_id = (SELECT id FROM templates WHERE name = ?)", filter.Template},
		{"spaces.node = ?", filter.Node},
		{"spaces.node_pool = ?", filter.NodePool},
		{"spaces.state = ?", string(filter.State)},
	} {
		if match[1] != "" {
			query = query.Where(match[0], match[1])
		}
	}
	if !filter.WithUnowned {
		query = query.Where("spaces.owner_id IS NOT NULL")
	}
	if filter.OpenTo != "" {
		query = query.Where("spaces.owner_id = ? OR spaces.id IN (?)", filter.OpenTo, q.guestSpaces(filter.OpenTo))
	}
	if filter.Outdated {
		query = query.Where("(SELECT published FROM templates WHERE id = spaces.template_id) NOT IN (0, spaces.version)")
	}
	if filter.Unused {
		query = query.Where("spaces.id IN (SELECT space_id FROM schedules WHERE unused)")
	}
	for word := range strings.FieldsSeq(filter.Search) {
		query = query.Where(`(spaces.name LIKE @part ESCAPE '\'
			OR spaces.owner_id IN (SELECT id FROM users WHERE username LIKE @part ESCAPE '\')
			OR spaces.template_id IN (SELECT id FROM templates WHERE name LIKE @part ESCAPE '\'))`,
			sql.Named("part", "%"+likeEscaper.Replace(word)+"%"))
	}
	if filter.AfterID != "" {
		query = query.Where("(spaces.name, spaces.id) > (?, ?)", filter.AfterName, filter.AfterID)
	}
	if filter.Limit > 0 {
		query = query.Limit(filter.Limit)
	}
	return query
}

// SpaceOrder sorts spaces, and leaves out the first Skip of them. Ties go by name.
type SpaceOrder struct {
	By         string // "name", "state", "template" or "last-used"
	Descending bool
	Skip       int
}

var spaceSortKeys = map[string]string{
	"name":      "spaces.name",
	"state":     "spaces.state",
	"template":  "(SELECT name FROM templates WHERE id = spaces.template_id)",
	"last-used": `"Schedule".last_used_at`,
}

// SpacesInOrder is Spaces in another order.
func (q Queries) SpacesInOrder(filter SpaceFilter, order SpaceOrder) ([]Space, error) {
	key, known := spaceSortKeys[order.By]
	if !known {
		return nil, Errorf(ErrInvalid, "spaces cannot be sorted by %.40q", order.By)
	}
	if order.Descending {
		key += " DESC"
	}
	return all[Space](q.matching(q.manySpaces().Order(key).Offset(order.Skip), filter))
}

// SpaceStates lists every space with only its ID, OwnerID, Namespace, Wanted and State filled in.
func (q Queries) SpaceStates() ([]Space, error) {
	return all[Space](q.db.Select("id", "owner_id", "namespace", "wanted", "state"))
}

// SpacesPerTemplate counts one user's spaces, or with "" everyone's, by template ID.
func (q Queries) SpacesPerTemplate(ownerID string) (map[string]int, error) {
	type count struct {
		TemplateID string
		Spaces     int
	}
	query := q.db.Model(&Space{}).Select("template_id, count(*) AS spaces").Where("owner_id IS NOT NULL").Group("template_id")
	if ownerID != "" {
		query = query.Where("owner_id = ?", ownerID)
	}
	rows, err := all[count](query)
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.TemplateID] = row.Spaces
	}
	return counts, err
}
