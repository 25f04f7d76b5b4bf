package templates

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// envPrefix starts the name under which a script reads a variable.
const envPrefix = "YURT_VAR_"

// Input is everything that a template may refer to.
type Input struct {
	Values    wire.Values // Render resolves them
	Space     Space
	User      User
	ServerURL string
	Globals   map[string]string
	Secrets   map[string]string // a marker for each secret, which reaches the output unchanged
}

// Space is space.* in a template.
type Space struct{ ID, Name, Template string }

// User is user.* in a template: the space's owner.
type User struct{ ID, Username, Email, Timezone string }

// Parser is Nomad's /v1/jobs/parse, without canonicalizing. When Nomad refuses
// the text, the error is a Refusal. It is called concurrently.
type Parser func(ctx context.Context, hcl, variables string) (jobJSON []byte, err error)

// Rendered is a template evaluated for one space. The caller may change it.
type Rendered struct {
	Job      []byte // Nomad's API JSON, with no "Job" wrapper
	Volumes  []Volume
	Settings Settings
	Env      map[string]string // YURT_VAR_<name>: strings exactly, null as "", the rest as JSON
}

// Render evaluates the template. The error is a wire.FieldErrors when a value is
// at fault, a wire.Diagnostics when the template is, or else the parser's own.
func (t *Template) Render(ctx context.Context, parse Parser, in Input) (*Rendered, error) {
	values, err := t.resolve(in.Values)
	if err != nil {
		return nil, err
	}
	r := &rendering{Template: t, parse: parse, values: values, context: in.byRoot()}
	if err := r.checkUses(); err != nil {
		return nil, err
	}
	out := &Rendered{Settings: t.settings, Env: environment(values)}
	out.Settings.Apps = slices.Clone(t.settings.Apps)

	var volumesDone sync.WaitGroup
	var volumesErr error
	volumesDone.Go(func() { out.Volumes, volumesErr = r.renderVolumes(ctx) })
	out.Job, err = r.renderJob(ctx)
	volumesDone.Wait()
	if err != nil {
		return nil, err
	}
	if volumesErr != nil {
		return nil, volumesErr
	}
	return out, nil
}

func (in Input) byRoot() map[string]map[string]string {
	return map[string]map[string]string{
		"space":  {"id": in.Space.ID, "name": in.Space.Name, "template": in.Space.Template},
		"user":   {"id": in.User.ID, "username": in.User.Username, "email": in.User.Email, "timezone": in.User.Timezone},
		"server": {"url": in.ServerURL},
		"global": in.Globals,
		"secret": in.Secrets,
	}
}

// rendering is one call of Render. It is only read, so its halves can run at once.
type rendering struct {
	*Template
	parse   Parser
	values  map[string]any
	context map[string]map[string]string
}

// checkUses refuses each value that would not pass through the job unchanged.
func (r *rendering) checkUses() error {
	var missing source.Report
	refused := wire.FieldErrors{}
	for _, d := range r.documents() {
		for value, seams := range d.uses {
			text, isSet := r.context[value.root][value.name]
			field, all := value.root+"."+value.name, []string{text}
			switch {
			case value.root == "var" && r.isDefault(value.name):
				continue // the author's own text, which may well hold a run-time reference
			case value.root == "var":
				field, all = wire.VariableField(value.name), texts(r.values[value.name])
			case !isSet:
				missing.Fault(d.firstUse[value], fmt.Sprintf("An admin must set the %s %q and make it available to this template.", value.root, value.name), "%s is not set", field)
				continue
			case value.root == "secret":
				continue
			}
			if why := r.refuse(all, seams); why != "" {
				refused[field] = why
			}
		}
	}
	if missing.Failed() {
		slices.SortFunc(missing.Diagnostics, func(a, b wire.Diagnostic) int { return strings.Compare(a.Message, b.Message) })
		return missing.Diagnostics
	}
	return refused.OrNil()
}

func (r *rendering) refuse(all []string, seams []seam) string {
	for _, text := range all {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return "must be UTF-8 text with no NUL character"
		}
		for _, s := range seams {
			if why := s.refuse(text, r.openers); why != "" {
				return why
			}
		}
	}
	return ""
}

func (r *rendering) isDefault(name string) bool {
	v := r.variables[name]
	return !v.Required && bytes.Equal(v.Default, encode(r.values[name]))
}

// evaluate has Nomad parse a document. The values go as JSON, where no text is special.
func (r *rendering) evaluate(ctx context.Context, d *document) ([]byte, error) {
	variables := map[string]any{filesVariable: d.files}
	for _, name := range d.variables {
		variables[name] = r.values[name]
	}
	for _, root := range contextRoots {
		used := map[string]string{}
		for name, text := range r.context[root] {
			if d.uses[valueName{root, name}] != nil {
				used[name] = text
			}
		}
		variables[reservedPrefix+root] = used
	}
	parsed, err := r.parse(ctx, d.text.String(), encodeASCII(variables))
	if err != nil {
		return nil, r.explain(d, err)
	}
	return parsed, nil
}

func (r *rendering) renderJob(ctx context.Context) (job []byte, err error) {
	if r.jobDoc != nil {
		if job, err = r.evaluate(ctx, r.jobDoc); err != nil {
			return nil, err
		}
	}
	if r.jobJSON != nil {
		return bytes.Clone(r.jobJSON), nil
	}
	var report source.Report
	if r.checkParsed(&report, job); report.Failed() {
		return nil, report.Diagnostics
	}
	return job, nil
}

func (r *rendering) renderVolumes(ctx context.Context) ([]Volume, error) {
	var specs []Volume
	if err := json.Unmarshal(encode(r.specs), &specs); err != nil { // a deep copy
		return nil, fmt.Errorf("copy the volume specs: %w", err)
	}
	if r.volumeDoc == nil {
		return specs, nil
	}
	parsed, err := r.evaluate(ctx, r.volumeDoc)
	if err != nil {
		return nil, err
	}
	var job struct {
		TaskGroups [1]struct{ Tasks []struct{ Config fields } }
	}
	decoder := json.NewDecoder(bytes.NewReader(parsed))
	decoder.UseNumber()
	if err := decoder.Decode(&job); err != nil {
		return nil, fmt.Errorf("read the volumes that Nomad parsed: %w", err)
	}
	tasks := job.TaskGroups[0].Tasks
	if len(tasks) != len(r.volumes) {
		return nil, fmt.Errorf("sent %d volumes to be parsed and got %d back", len(r.volumes), len(tasks))
	}
	var volumes []Volume
	blame := newBlame(r, r.volumeDoc)
	for i, b := range r.volumes {
		var reader volumeReader
		volumes = append(volumes, reader.read(b.Labels[0], tasks[i].Config))
		if fault := reader.fault; fault != nil {
			blame.valueOrTemplate(b.find(fault.key), fault.hint, fault.message)
		}
	}
	return append(volumes, specs...), blame.err()
}
