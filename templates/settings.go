package templates

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/timetable"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// Settings is what the yurt block asks of a running space. A zero timeout was not set.
type Settings struct {
	Prepare      Script        `json:"prepare,omitzero"`
	PrepareReads []string      `json:"prepare_reads,omitempty"` // all that it is given of Yurt's environment variables
	Startup      Script        `json:"startup,omitzero"`
	Shutdown     Script        `json:"shutdown,omitzero"`
	Apps         []App         `json:"apps,omitempty"`
	StartTimeout time.Duration `json:"start_timeout,omitempty"`
}

// Script is shell text that the agent runs.
type Script struct {
	Text    string        `json:"text"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// App is a web application inside a space.
type App struct {
	Name    string `json:"name" hcl:"name,label"`
	Label   string `json:"label,omitempty" hcl:"label,optional"`
	Port    int    `json:"port" hcl:"port"`
	Path    string `json:"path,omitempty" hcl:"path,optional"`
	Command string `json:"command,omitempty" hcl:"command,optional"`
	Health  string `json:"health,omitempty" hcl:"health,optional"`
}

type yurtBlock struct {
	Description     string           `hcl:"description,optional"`
	Task            string           `hcl:"task,optional"`
	Prepare         string           `hcl:"prepare,optional"`
	PrepareTimeout  string           `hcl:"prepare_timeout,optional"`
	Startup         string           `hcl:"startup,optional"`
	StartupTimeout  string           `hcl:"startup_timeout,optional"`
	Shutdown        string           `hcl:"shutdown,optional"`
	ShutdownTimeout string           `hcl:"shutdown_timeout,optional"`
	StartTimeout    string           `hcl:"start_timeout,optional"`
	IdleTimeout     string           `hcl:"idle_timeout,optional"`
	MaxIdleTimeout  string           `hcl:"max_idle_timeout,optional"`
	MaxHold         string           `hcl:"max_hold,optional"`
	StartAt         string           `hcl:"start_at,optional"`
	FixedStart      bool             `hcl:"fixed_start,optional"`
	Apps            []App            `hcl:"app,block"`
	Parameters      []parameterBlock `hcl:"parameter,block"`
	Presets         []presetBlock    `hcl:"preset,block"`
}

type parameterBlock struct {
	Name      string    `hcl:"name,label"`
	Label     string    `hcl:"label,optional"`
	Options   cty.Value `hcl:"options,optional"`
	Min       *float64  `hcl:"min,optional"`
	Max       *float64  `hcl:"max,optional"`
	Multiline bool      `hcl:"multiline,optional"`
	Immutable bool      `hcl:"immutable,optional"`
}

type presetBlock struct {
	Name        string    `hcl:"name,label"`
	Description string    `hcl:"description,optional"`
	Values      cty.Value `hcl:"values"`
}

// appName keeps an app's name usable as part of a host name.
var appName = regexp.MustCompile(`^[a-z](?:-?[a-z0-9]){0,31}$`)

func (l *loader) readSettings() {
	l.t.Presets = []wire.Preset{}
	if l.yurt.Block == nil {
		return
	}
	var y yurtBlock
	ctx := l.settingsContext()
	if l.Failed() || !l.HCL(l.yurt.file, gohcl.DecodeBody(l.yurt.Body, ctx, &y)) {
		return
	}
	l.t.Description, l.t.Task = y.Description, y.Task
	l.t.settings = Settings{
		Prepare:      Script{y.Prepare, l.duration("prepare_timeout", y.PrepareTimeout)},
		Startup:      Script{y.Startup, l.duration("startup_timeout", y.StartupTimeout)},
		Shutdown:     Script{y.Shutdown, l.duration("shutdown_timeout", y.ShutdownTimeout)},
		StartTimeout: l.duration("start_timeout", y.StartTimeout),
		Apps:         y.Apps,
	}
	l.readSchedule(y)
	seen := map[[2]string]bool{}
	for _, b := range l.yurt.Body.Blocks {
		if key := [2]string{b.Type, b.Labels[0]}; seen[key] {
			l.Fault(l.yurt.file.Start(b.TypeRange), "", "%s %q appears twice", b.Type, b.Labels[0])
		} else {
			seen[key] = true
		}
	}
	for _, app := range y.Apps {
		l.checkApp(app)
	}
	for _, parameter := range y.Parameters {
		l.readParameter(parameter)
	}
	for _, preset := range y.Presets {
		l.readPreset(preset)
	}
}

// settingsContext offers no value at all, so none can be spliced into a script.
// A bare ${NAME} stands for itself and is left for the shell.
func (l *loader) settingsContext() *hcl.EvalContext {
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: map[string]function.Function{
		"file": l.fileFunction(), "chomp": stdlib.ChompFunc, "join": stdlib.JoinFunc, "trimspace": stdlib.TrimSpaceFunc,
	}}
	bodies := []*hclsyntax.Body{l.yurt.Body}
	for _, b := range l.yurt.Body.Blocks {
		bodies = append(bodies, b.Body)
	}
	for _, body := range bodies {
		for _, attr := range source.Attributes(body) {
			for _, traversal := range attr.Expr.Variables() {
				root, at := traversal.RootName(), l.yurt.file.Start(traversal.SourceRange())
				if len(traversal) == 1 {
					ctx.Variables[root] = cty.StringVal("${" + root + "}")
					continue
				}
				l.Fault(at, scriptHint(root, fieldOf(traversal)), "%s cannot be used in the yurt block: a value spliced into a script could run as code", l.yurt.file.Slice(traversal.SourceRange()))
			}
		}
	}
	return ctx
}

func scriptHint(root, name string) string {
	if root == "var" {
		return fmt.Sprintf(`Scripts read it from the environment: "$%s%s".`, envPrefix, name)
	}
	return fmt.Sprintf(`Scripts read variables as "$%sname". Put any other value in the task's env block and read it from there.`, envPrefix)
}

func (l *loader) fileFunction() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "path", Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			wanted := pathPattern{prefix: args[0].AsString(), exact: true}
			if name, ok := wanted.matches(l.files, l.yurt.file.Name)[wanted.prefix]; ok {
				return cty.StringVal(l.files[name]), nil
			}
			return cty.NilVal, fmt.Errorf("the template has no file %q", wanted.prefix)
		},
	})
}

func (l *loader) duration(attribute, text string) time.Duration {
	d, _ := timetable.Length(text)
	if text != "" && d == 0 {
		l.Fault(l.yurt.find(attribute), `Write it like "90s" or "10m".`, "%s must be a duration above zero", attribute)
	}
	return d
}

func (l *loader) checkApp(app App) {
	const maxPort = 65535
	if !appName.MatchString(app.Name) {
		l.Fault(l.yurt.find("app", app.Name), "Start with a letter, then use lower-case letters, digits and single hyphens. Put the name that people see in label.", "%q cannot name an app", app.Name)
	}
	if app.Port < 1 || app.Port > maxPort {
		l.Fault(l.yurt.find("app", app.Name, "port"), "", "port must be between 1 and %d", maxPort)
	}
	for _, field := range [][2]string{{"path", app.Path}, {"health", app.Health}} {
		if name, value := field[0], field[1]; value != "" && (!strings.HasPrefix(value, "/") || strings.HasPrefix(value, "//")) {
			l.Fault(l.yurt.find("app", app.Name, name), `Write it like "/healthz".`, "%s must be a path that starts with one /", name)
		}
	}
}

func (l *loader) readParameter(p parameterBlock) {
	v := l.t.variables[p.Name]
	if v == nil {
		l.Fault(l.yurt.find("parameter", p.Name), suggest(p.Name, l.fieldsOf("var")), "no variable is named %q", p.Name)
		return
	}
	v.Label, v.Min, v.Max, v.Multiline, v.Immutable = p.Label, p.Min, p.Max, p.Multiline, p.Immutable
	if p.Min != nil && p.Max != nil && *p.Min > *p.Max {
		l.Fault(l.yurt.find("parameter", p.Name, "min"), "", "min is above max")
	}
	if p.Options.IsNull() {
		return
	}
	at, optionType := l.yurt.find("parameter", p.Name, "options"), v.ctyType
	if !p.Options.Type().IsTupleType() {
		l.Fault(at, `Write it like ["a", "b"].`, "options must be a list")
		return
	}
	if v.Type == wire.TypeList {
		optionType = optionType.ElementType()
	}
	for _, option := range p.Options.AsValueSlice() {
		raw, err := encodeAs(option, optionType)
		if err != nil {
			l.Fault(at, "", "each option %v", err)
		}
		v.Options = append(v.Options, raw)
	}
}

func (l *loader) readPreset(p presetBlock) {
	at := l.yurt.find("preset", p.Name, "values")
	if p.Values.IsNull() || !p.Values.Type().IsObjectType() {
		l.Fault(at, "Write it like { memory = 2048 }.", "values must map variables to their values")
		return
	}
	preset := wire.Preset{Name: p.Name, Description: p.Description, Values: wire.Values{}}
	given := p.Values.AsValueMap()
	for _, name := range sortedKeys(given) {
		v := l.t.variables[name]
		if v == nil {
			l.Fault(at, suggest(name, l.fieldsOf("var")), "no variable is named %q", name)
			continue
		}
		raw, err := encodeAs(given[name], v.ctyType)
		if err == nil {
			_, err = v.accept(raw)
		}
		if err != nil {
			l.Fault(at, "", "%s %v", name, err)
		}
		preset.Values[name] = raw
	}
	l.t.Presets = append(l.t.Presets, preset)
}
