package model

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
