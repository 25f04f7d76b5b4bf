package render

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// A list of templates reads every summary in turn, so a cache that holds fewer than all of them never hits.
const keptSummaries = 10_000

// Summary is what a version of a template declares. It holds no file, so that many can be kept.
type Summary struct {
	Description          string
	Variables            []wire.Variable
	Presets              []wire.Preset
	Secrets, Cold, Fixed []string
}

// Summary describes a stored version.
func (r *Renderer) Summary(ctx context.Context, version *model.TemplateVersion) (Summary, error) {
	if summary, found := r.summaries.Get(version.ID); found {
		return summary, nil
	}
	source, err := r.Load(ctx, version)
	if err != nil {
		return Summary{}, err
	}
	summary := Summary{source.Description, source.Variables, source.Presets, source.Secrets, source.Cold, source.Fixed}
	r.summaries.Add(version.ID, summary)
	return summary, nil
}
