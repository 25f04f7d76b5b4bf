package templates

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// The environment variables that name a space and its owner.
const (
	EnvSpace = "YURT_SPACE"
	EnvUser  = "YURT_USER"
)

// jobNameReader matches what Nomad fills in from a job's name, which Yurt makes from the owner's and the space's.
var jobNameReader = regexp.MustCompile(`NOMAD_JOB_NAME|\$\{(JOB|BASE)\}`)

// ReadsJobName reports whether Nomad would put the job's name into a text.
func ReadsJobName(text string) bool { return jobNameReader.MatchString(text) }

// judgeWarmth works out what a space must know before it starts: Cold and Fixed.
func (l *loader) judgeWarmth() {
	t := l.t
	t.settings.PrepareReads = l.namedByPrepare()
	for _, v := range t.Variables {
		inJob := slices.ContainsFunc(t.documents(), func(d *document) bool { return d.uses[valueName{"var", v.Name}] != nil })
		if inJob || slices.Contains(t.settings.PrepareReads, envPrefix+v.Name) {
			t.Fixed = append(t.Fixed, v.Name)
		}
	}
	t.Cold = slices.Concat(personalUses("its job", t.jobDoc), personalUses("a volume", t.volumeDoc), t.usesOfJobName(), t.volumesOfOwner())
	for _, name := range []string{EnvSpace, EnvUser} {
		if slices.Contains(t.settings.PrepareReads, name) {
			t.Cold = append(t.Cold, placed("its prepare script reads $"+name, l.yurt.find("prepare")))
		}
	}
}

// namedByPrepare lists the environment variables of Yurt's that the prepare script names.
// It is given no others, so nothing that it runs can depend on them.
func (l *loader) namedByPrepare() (named []string) {
	mentions := func(name string) bool {
		return regexp.MustCompile(regexp.QuoteMeta(name) + `\b`).MatchString(l.t.settings.Prepare.Text)
	}
	if l.t.settings.Prepare.Text == "" {
		return nil
	}
	all := mentions(envPrefix) // it computes the names
	for _, v := range l.t.Variables {
		if all || mentions(envPrefix+v.Name) {
			named = append(named, envPrefix+v.Name)
		}
	}
	return append(named, slices.DeleteFunc([]string{EnvSpace, EnvUser}, func(name string) bool { return !mentions(name) })...)
}

func placed(reason string, at source.Pos) string {
	return fmt.Sprintf("%s (%s)", reason, at.Diagnostic().Position())
}

func personalUses(part string, d *document) (reasons []string) {
	if d == nil {
		return nil
	}
	for value, at := range d.firstUse {
		if value.root == "user" || value == (valueName{"space", "name"}) {
			reasons = append(reasons, placed(fmt.Sprintf("%s reads %s.%s", part, value.root, value.name), at))
		}
	}
	slices.Sort(reasons)
	return reasons
}

func (t *Template) usesOfJobName() (reasons []string) {
	texts := []string{string(t.jobJSON)}
	if d := t.jobDoc; d != nil {
		texts = append(texts, d.text.String(), string(encode(d.files)))
	}
	if found := jobNameReader.FindString(strings.Join(texts, "\n")); found != "" {
		reasons = append(reasons, fmt.Sprintf("its job reads %s, which holds the names of the owner and the space", found))
	}
	if at, found := t.namelessService(); found {
		reasons = append(reasons, placed("a service has no name, so Nomad names it after the owner and the space", at))
	}
	return reasons
}

func (t *Template) namelessService() (at source.Pos, found bool) {
	if t.job.Block == nil {
		return t.locate("service"), hasNamelessService(t.jobJSON)
	}
	_ = hclsyntax.VisitAll(t.job.Block, func(node hclsyntax.Node) hcl.Diagnostics {
		b, isBlock := node.(*hclsyntax.Block)
		if isBlock && b.Type == "dynamic" && slices.Contains(b.Labels, "service") && len(b.Body.Blocks) > 0 {
			b = b.Body.Blocks[0] // its content
		} else if !isBlock || b.Type != "service" {
			return nil
		}
		if !found && b.Body.Attributes["name"] == nil {
			at, found = t.job.file.Start(b.TypeRange), true
		}
		return nil
	})
	return at, found
}

func hasNamelessService(jobJSON []byte) bool {
	type service struct{ Name string }
	var job struct {
		TaskGroups []struct {
			Services []service
			Tasks    []struct{ Services []service }
		}
	}
	_ = json.Unmarshal(jobJSON, &job) // checkJob has refused what is not a job
	var all []service
	for _, group := range job.TaskGroups {
		all = append(all, group.Services...)
		for _, task := range group.Tasks {
			all = append(all, task.Services...)
		}
	}
	return slices.Contains(all, service{})
}

// OwnersVolume says why a volume of scope user keeps a space from starting without an owner.
func OwnersVolume(name string) string {
	return fmt.Sprintf("volume %q is one for each user", name)
}

// volumesOfOwner cannot see a scope that is computed. That shows once it is rendered.
func (t *Template) volumesOfOwner() (reasons []string) {
	for _, b := range t.volumes {
		if scope, _ := literalAttribute(b.Body, "scope"); scope == string(wire.PerUser) {
			reasons = append(reasons, placed(OwnersVolume(b.Labels[0]), b.find("scope")))
		}
	}
	for _, spec := range t.specs {
		if spec.Scope == wire.PerUser {
			reasons = append(reasons, OwnersVolume(spec.Name))
		}
	}
	return reasons
}

// WarmValues resolves a preset's values for a space that has no owner yet. A required
// variable that is not Fixed gets a made-up value, which nothing reads.
func (t *Template) WarmValues(preset wire.Values) (wire.Values, error) {
	given := t.Samples()
	for _, name := range t.Fixed {
		delete(given, name)
	}
	for name, value := range preset {
		given[name] = value
	}
	return t.Resolve(given)
}

// Differences lists the Fixed variables in which two sets of resolved values differ.
// With none, and nothing Cold, both render the same job and volumes.
func (t *Template) Differences(a, b wire.Values) []string {
	return slices.DeleteFunc(slices.Clone(t.Fixed), func(name string) bool { return wire.SameValue(a[name], b[name]) })
}

// RulesApply reports whether validation rules have yet to see values, given that a space
// with the warm ones has been rendered. Made-up values are rendered WithoutRules.
func (t *Template) RulesApply(warm, values wire.Values) bool {
	for name, v := range t.variables {
		madeUp := v.Required && !slices.Contains(t.Fixed, name)
		if len(v.rules) > 0 && (madeUp || !wire.SameValue(warm[name], values[name])) {
			return true
		}
	}
	return false
}

// Environment is the Env that Render gives for some values.
func (t *Template) Environment(given wire.Values) (map[string]string, error) {
	values, err := t.resolve(given)
	return environment(values), err
}

func environment(values map[string]any) map[string]string {
	env := make(map[string]string, len(values))
	for name, value := range values {
		env[envPrefix+name] = envText(value)
	}
	return env
}
