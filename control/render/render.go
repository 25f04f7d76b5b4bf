// Package render makes one space's job and volume specs from a template version,
// and holds each result to what its owner may run. It submits nothing.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/values"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
	"github.com/yurt-spaces/yurt/templates"
)

const loadedTemplates = 256

// Renderer renders spaces.
type Renderer struct {
	db        *model.DB
	nomad     *nomad.Client
	values    *values.Service
	serverURL string
	loaded    *lru.Cache[string, *templates.Template] // by version ID; versions never change
	summaries *lru.Cache[string, Summary]
}

// New returns a renderer. The server's URL is what templates read as server.url.
func New(db *model.DB, cluster *nomad.Client, values *values.Service, serverURL string) *Renderer {
	loaded, _ := lru.New[string, *templates.Template](loadedTemplates) // fails only for a size below 1
	summaries, _ := lru.New[string, Summary](keptSummaries)
	return &Renderer{db: db, nomad: cluster, values: values, serverURL: serverURL, loaded: loaded, summaries: summaries}
}

// Load returns a stored version, ready to render.
func (r *Renderer) Load(ctx context.Context, version *model.TemplateVersion) (*templates.Template, error) {
	if source, found := r.loaded.Get(version.ID); found {
		return source, nil
	}
	files, err := r.db.Read(ctx).VersionFiles(version)
	if err != nil {
		return nil, err
	}
	source, diagnostics := templates.Load(files)
	if source == nil {
		return nil, diagnostics
	}
	r.loaded.Add(version.ID, source)
	return source, nil
}

// Result is a space's job and volumes, ready to store.
type Result struct {
	Job       *nomad.Job
	Namespace string
	Setup     Setup
	Volumes   []Use
	Exposure  nomad.Exposure
	// Denied lists what admins have not allowed. It stops a space, but not an import.
	Denied wire.Diagnostics
}

// Source returns the version of its template that a space is on.
func (r *Renderer) Source(ctx context.Context, space *model.Space) (*templates.Template, error) {
	version, err := r.db.Read(ctx).Version(space.Template, space.Version)
	if err != nil {
		return nil, err
	}
	return r.Load(ctx, version)
}

// Space renders a space, whose Owner, Template and Volumes must be loaded, for its current run.
func (r *Renderer) Space(ctx context.Context, space *model.Space, options Options) (*Result, error) {
	source, err := r.Source(ctx, space)
	if err != nil {
		return nil, err
	}
	return r.checked(ctx, source, space, options)
}

func (r *Renderer) checked(ctx context.Context, source *templates.Template, space *model.Space, options Options) (*Result, error) {
	result, err := r.Draft(ctx, source, space, options)
	if err != nil {
		return nil, err
	}
	if len(result.Denied) > 0 {
		return nil, result.Denied
	}
	if _, err := r.values.Reveal(ctx, space.OwnerID, source.Secrets); err != nil {
		return nil, err
	}
	return result, r.checkExposure(ctx, source, space, result.Exposure, options)
}

// Draft renders without asking whether the space may run, for checks and previews.
func (r *Renderer) Draft(ctx context.Context, source *templates.Template, space *model.Space, options Options) (*Result, error) {
	result, err := r.draft(ctx, source, space, options)
	var fault *nomad.Fault
	if errors.As(err, &fault) {
		return nil, wire.Diagnostics{Diagnose(source, wire.Fault, *fault)}
	}
	return result, err
}

func (r *Renderer) draft(ctx context.Context, source *templates.Template, space *model.Space, options Options) (*Result, error) {
	rendered, result, err := r.evaluate(ctx, source, space)
	if err != nil {
		return nil, err
	}
	job := result.Job
	r.chooseNamespace(source, space, result)

	amendment := nomad.Amendment{
		JobRef: nomad.JobRef{SpaceID: space.ID, Namespace: result.Namespace},
		Run:    space.Run, Owner: cmp.Or(space.OwnerName(), "warm"), Space: space.Name,
		LastNode: space.NodeID, PinnedNode: space.PinnedNodeID,
		Sources: map[string]string{}, Shared: map[string]string{},
	}
	if err := r.db.Read(ctx).Setting(model.JobDefaults, &amendment.Defaults); err != nil {
		return nil, err
	}
	if err := r.planVolumes(ctx, space, rendered.Volumes, result, options); err != nil {
		return nil, err
	}
	for _, use := range result.Volumes {
		if use.Scope == wire.Shared {
			amendment.Shared[use.Name] = use.Source
		} else {
			amendment.Sources[use.Name] = use.Source
		}
	}
	if err := r.nomad.Amend(job, amendment); err != nil {
		return nil, err
	}
	if result.Setup.Secrets, err = job.MoveSecrets(); err != nil {
		return nil, err
	}

	specs := job.OwnVolumes(amendment.Sources)
	for i, spec := range specs {
		use := &result.Volumes[i]
		if use.Fate == wire.Adopted {
			had, _ := SpecOf(use.Volume) // planVolumes has read it
			spec.PluginID = had.PluginID
		}
		if use.isNew() || !use.Created() {
			use.Spec = Encode(spec)
		}
	}
	return result, checkGrants(space.Template, specs, result)
}

// evaluate runs the template's HCL for a space. The result's job is not amended yet.
func (r *Renderer) evaluate(ctx context.Context, source *templates.Template, space *model.Space) (*templates.Rendered, *Result, error) {
	input := templates.Input{
		Values:    space.Variables,
		Space:     templates.Space{ID: space.ID, Name: space.Name, Template: space.Template.Name},
		ServerURL: r.serverURL,
		Secrets:   map[string]string{},
	}
	if owner := space.Owner; owner != nil {
		input.User = templates.User{ID: owner.ID, Username: owner.Username, Email: owner.Email, Timezone: owner.Timezone}
	}
	for _, name := range source.Secrets {
		input.Secrets[name] = nomad.SecretMarker(name)
	}
	result := &Result{}
	var err error
	if input.Globals, result.Denied, err = r.globals(ctx, source, space.Template); err != nil {
		return nil, nil, err
	}
	rendered, err := source.Render(ctx, r.nomad.Parse, input)
	if err != nil {
		return nil, nil, err
	}
	if result.Job, err = nomad.ReadJob(rendered, source.Task); err != nil {
		return nil, nil, err
	}
	result.Exposure = result.Job.Exposure()
	result.Setup = Setup{Settings: rendered.Settings, Env: rendered.Env, Wrapped: result.Job.Wrapped(), SharedNetwork: result.Job.SharesNetwork()}
	return rendered, result, nil
}

// globals stands in for each global that is not set, so that a template can be imported before it is.
func (r *Renderer) globals(ctx context.Context, source *templates.Template, template *model.Template) (globals map[string]string, unset wire.Diagnostics, err error) {
	if len(source.Globals) == 0 {
		return nil, nil, nil
	}
	if globals, err = r.values.GlobalsFor(ctx, template.ID); err != nil {
		return nil, nil, err
	}
	for _, name := range source.Globals {
		if _, set := globals[name]; !set {
			globals[name] = "1" // passes for text and for a number
			unset = append(unset, wire.Diagnostic{
				Severity: wire.Fault, Message: "global." + name + " is not set", Hint: "An admin can set it: yurt global set " + name + " VALUE",
			})
		}
	}
	return globals, unset, nil
}

// chooseNamespace keeps a space where it was first put, since its volumes are there.
func (r *Renderer) chooseNamespace(source *templates.Template, space *model.Space, result *Result) {
	allowed := r.nomad.Namespaces()
	result.Namespace = cmp.Or(space.Namespace, result.Job.Namespace(), allowed[0])
	if slices.Contains(allowed, result.Namespace) {
		return
	}
	// Many jobs spell out Nomad's default without meaning to choose.
	if space.Namespace != "" || result.Namespace != "default" {
		result.Denied = append(result.Denied, Diagnose(source, wire.Fault, nomad.Fault{
			Path:    []string{"namespace"},
			Message: fmt.Sprintf("namespace %q is not one that Yurt may use (%s)", result.Namespace, strings.Join(allowed, ", ")),
			Hint:    "Leave out the job's namespace, or add it to the server's --allowed-namespaces.",
		}))
	}
	result.Namespace = allowed[0]
}

// Diagnose places a finding about the job in its author's text.
func Diagnose(source *templates.Template, severity wire.Severity, fault nomad.Fault) wire.Diagnostic {
	diagnostic := source.Locate(fault.Path...)
	diagnostic.Severity, diagnostic.Message, diagnostic.Hint = severity, fault.Message, fault.Hint
	return diagnostic
}

// IsFault reports whether a render failed because of its template or its values.
func IsFault(err error) bool {
	_, diagnosed := errors.AsType[wire.Diagnostics](err)
	_, refused := errors.AsType[wire.FieldErrors](err)
	return diagnosed || refused
}
