package render

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

const (
	// madeUp is every name and ID of the space that stands for all of a template's.
	madeUp = "anyone234567yurt"
	// A render takes a few milliseconds.
	mostImageRenders = 200
)

// Images is what the spaces of a template's published version pull.
type Images struct {
	Known     []nomad.Image
	Skipped   []string // the names that hold something made up
	Namespace string
	denied    wire.Diagnostics
}

// Images renders a template with its defaults, with each preset, and with each option of each variable.
func (r *Renderer) Images(ctx context.Context, template *model.Template) (*Images, error) {
	owner := &model.User{ID: madeUp, Username: madeUp, Email: madeUp + "@example.com", Timezone: "UTC"}
	space := &model.Space{ID: madeUp, Name: madeUp, Owner: owner, Template: template, Version: template.Published}
	source, err := r.Source(ctx, space)
	if err != nil {
		return nil, err
	}
	var defaults wire.JobDefaults
	if err := r.db.Read(ctx).Setting(model.JobDefaults, &defaults); err != nil {
		return nil, err
	}
	images := &Images{}
	for i, chosen := range choicesOf(source) {
		space.Variables = source.Samples()
		maps.Copy(space.Variables, chosen)
		_, result, err := r.evaluate(ctx, source.WithoutRules(), space)
		if i > 0 && IsFault(err) {
			continue // a choice that goes only with other values
		}
		if err != nil {
			return nil, err
		}
		if i == 0 {
			r.chooseNamespace(source, space, result)
			images.Namespace, images.denied = result.Namespace, result.Denied
		}
		images.add(result.Job.Images(defaults), madeUpTexts(source, chosen))
	}
	return images, nil
}

func choicesOf(source *templates.Template) []wire.Values {
	choices := []wire.Values{{}}
	for _, preset := range source.Presets {
		choices = append(choices, preset.Values)
	}
	for _, variable := range source.Variables {
		for _, option := range variable.Options {
			if variable.Type != wire.TypeList {
				choices = append(choices, wire.Values{variable.Name: option})
			}
		}
	}
	return choices[:min(len(choices), mostImageRenders)]
}

// madeUpTexts lists what a render was given in place of what only a real space can say.
func madeUpTexts(source *templates.Template, chosen wire.Values) []string {
	texts, samples := []string{madeUp}, source.Samples()
	for _, variable := range source.Variables {
		var text string
		if variable.Required && len(variable.Options) == 0 && chosen[variable.Name] == nil && json.Unmarshal(samples[variable.Name], &text) == nil && text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (i *Images) add(found []nomad.Image, madeUpTexts []string) {
	for _, image := range found {
		if !slices.ContainsFunc(madeUpTexts, func(text string) bool { return strings.Contains(image.Name, text) }) {
			i.Known = append(i.Known, image)
		} else if name := strings.ReplaceAll(image.Name, madeUp, "…"); !slices.Contains(i.Skipped, name) {
			i.Skipped = append(i.Skipped, name)
		}
	}
}

// ImagesJob makes the job that holds a template's images, of which there must be one, and reveals the
// secrets that it needs. Those are the installation's, and must be granted to the template for tasks.
func (r *Renderer) ImagesJob(ctx context.Context, template *model.Template, images *Images, edition string) (job *nomad.ImagesJob, secrets map[string]string, err error) {
	ref := nomad.ImagesRef{TemplateID: template.ID, Namespace: images.Namespace}
	if job, err = r.nomad.NewImagesJob(ref, template.Name, edition, images.Known); err != nil {
		return nil, nil, model.Errorf(model.ErrInvalid, "%v", err)
	}
	result := &Result{Setup: Setup{Secrets: job.Secrets}, Denied: images.denied}
	if err := checkGrants(template, nil, result); err != nil {
		return nil, nil, err
	}
	if len(result.Denied) > 0 {
		return nil, nil, result.Denied
	}
	secrets, err = r.values.Reveal(ctx, nil, nomad.SecretsIn(job.Secrets))
	return job, secrets, err
}
