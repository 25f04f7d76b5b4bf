package spaces

import "github.com/yurt-spaces/yurt/model"

// Memos spare the database the two reads that dashboards and scripts repeat most.
// They hold records, not replies: who may see one is decided at every call.
type Memos struct {
	spaces *model.Memo[spaceKey, *model.Space]
	pages  *model.SpacePages
}

type spaceKey struct{ asker, ref string }

// NewMemos returns empty memos. Call it before the database's first change.
func NewMemos(db *model.DB) Memos {
	return Memos{model.NewMemo[spaceKey, *model.Space](db, 1024, model.PartsOfSpaces...), model.NewSpacePages(db)}
}
