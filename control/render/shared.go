package render

import (
	"context"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

// VolumeSpec evaluates the text of one volume's spec, which may use globals and global secrets.
func (r *Renderer) VolumeSpec(ctx context.Context, name, text string) (templates.Volume, error) {
	source, found := templates.LoadSpec(name, text)
	if source == nil {
		return templates.Volume{}, found
	}
	rendered, result, err := r.evaluate(ctx, source, &model.Space{Template: &model.Template{}})
	switch {
	case err != nil:
		return templates.Volume{}, err
	case len(result.Denied) > 0:
		return templates.Volume{}, result.Denied
	case len(rendered.Volumes) != 1:
		return templates.Volume{}, wire.FieldErrors{"spec": "must be one Nomad volume spec, or one volume block"}
	}
	spec := rendered.Volumes[0]
	if err := checkSecretsPlace(spec); err != nil {
		return spec, wire.FieldErrors{"spec": err.Error()}
	}
	_, err = r.values.Reveal(ctx, nil, nomad.SecretsIn(spec.Secrets))
	return spec, err
}
