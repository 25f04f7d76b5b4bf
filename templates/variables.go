package templates

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// variable is a declared variable with what its form field leaves out.
type variable struct {
	wire.Variable
	at        source.Pos
	defaultAt source.Pos
	ctyType   cty.Type
	rules     []block // validation blocks, which Nomad checks
}

var variableSchema = &hcl.BodySchema{
	Attributes: []hcl.AttributeSchema{{Name: "description"}, {Name: "type"}, {Name: "default"}},
	Blocks:     []hcl.BlockHeaderSchema{{Type: "validation"}},
}

func (l *loader) readVariable(b block) {
	content, diags := b.Body.Content(variableSchema)
	v := l.declare(b.Labels[0], b.pos())
	if attr := content.Attributes["description"]; attr != nil {
		diags = append(diags, gohcl.DecodeExpression(attr.Expr, nil, &v.Description)...)
	}
	typeAttr := content.Attributes["type"]
	if typeAttr != nil {
		declared, more := typeexpr.Type(typeAttr.Expr)
		diags = append(diags, more...)
		v.setType(declared)
	}
	if !l.HCL(b.file, diags) {
		return
	}
	if attr := content.Attributes["default"]; attr != nil {
		l.setDefault(v, b.file, attr.Expr, typeAttr == nil)
	}
	for _, rule := range b.Body.Blocks {
		v.rules = append(v.rules, block{rule, b.file})
	}
}

// readShortVariables reads variables { name = default }.
func (l *loader) readShortVariables(b block) {
	_, diags := b.Body.JustAttributes()
	l.HCL(b.file, diags)
	for _, attr := range source.Attributes(b.Body) {
		l.setDefault(l.declare(attr.Name, b.file.Start(attr.NameRange)), b.file, attr.Expr, true)
	}
}

func (l *loader) declare(name string, at source.Pos) *variable {
	switch {
	case l.t.variables[name] != nil:
		l.Fault(at, "", "variable %q is already declared at %s", name, l.t.variables[name].at.Diagnostic().Position())
	case !hclsyntax.ValidIdentifier(name):
		l.Fault(at, "Start with a letter, then use letters, digits, _ and -.", "%q cannot name a variable", name)
	case strings.HasPrefix(name, reservedPrefix):
		l.Fault(at, "Choose another name.", "names that start with %s are reserved", reservedPrefix)
	}
	v := &variable{Variable: wire.Variable{Name: name, Type: wire.TypeString, Required: true}, at: at, ctyType: cty.DynamicPseudoType}
	l.t.variables[name] = v
	l.declared = append(l.declared, v)
	return v
}

func (v *variable) setType(t cty.Type) {
	v.ctyType = t
	switch {
	case t == cty.String:
		v.Type = wire.TypeString
	case t == cty.Number:
		v.Type = wire.TypeNumber
	case t == cty.Bool:
		v.Type = wire.TypeBool
	case (t.IsListType() || t.IsSetType()) && t.ElementType().IsPrimitiveType():
		v.Type = wire.TypeList
	default:
		v.Type = wire.TypeOther
	}
}

// impliedType is the type of a variable that states only a default. Nomad would
// fix a list's length and a map's keys too, which leaves a form nothing to ask.
func impliedType(value cty.Value) cty.Type {
	t := value.Type()
	if t.IsPrimitiveType() {
		return t
	}
	if t.IsTupleType() && t.Length() > 0 {
		first := t.TupleElementType(0)
		if first.IsPrimitiveType() && !slices.ContainsFunc(t.TupleElementTypes(), func(e cty.Type) bool { return !e.Equals(first) }) {
			return cty.List(first)
		}
	}
	return cty.DynamicPseudoType
}

func (l *loader) setDefault(v *variable, f *source.File, expr hcl.Expression, impliesType bool) {
	value, diags := expr.Value(nil)
	if !l.HCL(f, diags) {
		return
	}
	if impliesType && !value.IsNull() {
		v.setType(impliedType(value))
	}
	v.defaultAt, v.Required = f.Start(expr.Range()), false
	var err error
	if v.Default, err = encodeAs(value, v.ctyType); err != nil {
		l.Fault(v.defaultAt, "", "the default of %q %v", v.Name, err)
	}
}

// readDefaults takes defaults from variable files: those named like one, and
// any other that only sets declared variables.
func (l *loader) readDefaults(others []*source.File) {
	setIn := map[string]string{}
	for _, f := range others {
		named := slices.ContainsFunc(strings.Split(f.Name, ".")[1:], func(ext string) bool { return ext == "vars" })
		if !named && !slices.ContainsFunc(l.declared, func(v *variable) bool { return strings.Contains(f.Text, v.Name) }) {
			continue
		}
		attrs, diags := readAssignments(f)
		if named {
			l.HCL(f, diags)
		} else if diags.HasErrors() || !l.setsOnlyVariables(attrs) {
			continue
		}
		for _, name := range sortedKeys(attrs) {
			at, v := f.Start(attrs[name].NameRange), l.t.variables[name]
			if v == nil {
				l.Warn(at, suggest(name, l.fieldsOf("var")), "no variable is named %q", name)
				continue
			}
			if setIn[name] != "" {
				l.Warn(at, "Import only the variable file that you want.", "this replaces the default of %q from %s", name, setIn[name])
			}
			setIn[name] = f.Name
			l.setDefault(v, f, attrs[name].Expr, v.Required && v.ctyType == cty.DynamicPseudoType)
		}
	}
}

func (l *loader) setsOnlyVariables(attrs hcl.Attributes) bool {
	for name, attr := range attrs {
		if l.t.variables[name] == nil || len(attr.Expr.Variables()) > 0 {
			return false
		}
	}
	return true
}

func readAssignments(f *source.File) (hcl.Attributes, hcl.Diagnostics) {
	if json.Valid([]byte(f.Text)) {
		file, diags := hcljson.Parse([]byte(f.Text), f.Name)
		if diags.HasErrors() {
			return nil, diags
		}
		return file.Body.JustAttributes()
	}
	body, err := f.Parse()
	if err != nil {
		return nil, hcl.Diagnostics{err}
	}
	return body.JustAttributes()
}

// describeVariables fills in the form, once every default and limit is known.
func (l *loader) describeVariables() {
	l.t.Variables = []wire.Variable{}
	for _, v := range l.declared {
		l.t.Variables = append(l.t.Variables, v.Variable)
		if v.Required {
			l.Warn(v.at, "Give it a default if one value suits most people.", "variable %q is required: every new space must set it", v.Name)
		} else if _, err := v.accept(v.Default); err != nil {
			l.Fault(v.defaultAt, "Change the default or the parameter block.", "the default of %q %v", v.Name, err)
		}
	}
}
