package spaces

import "github.com/yurt-spaces/yurt/model"

// Memos spare the database the two reads that dashboards and scripts repeat most.
// They hold records, not replies: who may see one is decided at every call.
type Memos struct {
	spaces *model.Memo[spaceKey, *model.Space]
	pages  *model.Memo[model.SpaceFilter, []model.Space]
}

type spaceKey struct{ asker, ref string }

// NewMemos returns empty memos. Call it before the database's first change.
func NewMemos(db *model.DB) Memos {
	shown := []model.Subject{model.SpaceChanged, model.VolumeChanged, model.TemplateChanged, model.AccessChanged, model.ProfileChanged}
	return Memos{model.NewMemo[spaceKey, *model.Space](db, 1024, shown...), model.NewMemo[model.SpaceFilter, []model.Space](db, 16, shown...)}
}
