package knot

import (
	"fmt"
	"regexp"
	"strings"
	"text/template/parse"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// action is one ${{ … }}.
type action struct {
	keyword string          // if, else or end; empty for a value
	pipe    *parse.PipeNode // nil for else and end
	at      func() source.Pos
}

// marked is text with a numbered marker in place of each action, so that an HCL
// or YAML parser can tell where the actions stand.
type marked struct {
	excerpt
	out     strings.Builder
	actions []action
	marker  string // a format for the number
}

// maxActions is far above real use, and keeps the template parser's recursion shallow.
const maxActions = 2000

var actionText = regexp.MustCompile(`(?s)\$\{\{.*?\}\}`)

func (c *converter) mark(e excerpt, marker string) (*marked, bool) {
	deepest := 0
	for _, text := range actionText.FindAllString(e.text, -1) {
		deepest = max(deepest, strings.Count(text, "("))
	}
	if strings.Count(e.text, leftDelimiter) > maxActions || deepest > source.MaxDepth {
		c.Fault(e.at(0), "", "a knot template is limited to %d placeholders, with %d brackets in each", maxActions, source.MaxDepth)
		return nil, false
	}
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(e.text, leftDelimiter, rightDelimiter, map[string]*parse.Tree{}); err != nil {
		at, message := placeError(e, e.text, err)
		c.Fault(at, "", "this knot placeholder cannot be read: %s", message)
		return nil, false
	}
	m := &marked{excerpt: e, marker: marker}
	c.markList(m, tree.Root)
	return m, !c.Failed()
}

func (m *marked) add(keyword string, pipe *parse.PipeNode, offset parse.Pos) {
	fmt.Fprintf(&m.out, m.marker, len(m.actions))
	m.actions = append(m.actions, action{keyword, pipe, func() source.Pos { return m.at(int(offset)) }})
}

func (c *converter) markList(m *marked, list *parse.ListNode) {
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.TextNode:
			m.out.Write(n.Text)
		case *parse.ActionNode:
			m.add("", n.Pipe, n.Pos)
		case *parse.IfNode:
			m.add("if", n.Pipe, n.Pos)
			c.markList(m, n.List)
			if n.ElseList != nil {
				m.add("else", nil, n.Pos)
				c.markList(m, n.ElseList)
			}
			m.add("end", nil, n.Pos)
		default:
			keyword, _, _ := strings.Cut(strings.TrimLeft(node.String(), "${"), " ")
			c.Fault(m.at(int(node.Position())), "Write it with a dynamic block or a for expression.", "knot's %q action cannot be converted", keyword)
		}
	}
}

// equivalents maps knot's names to Yurt's.
var equivalents = map[string]string{
	"space.id": "space.id", "space.name": "space.name", "template.name": "space.template",
	"user.id": "user.id", "user.username": "user.username", "user.email": "user.email", "user.timezone": "user.timezone",
	"server.url": "server.url",
}

// standIns maps what knot's own configuration supplies to what an admin sets here.
var standIns = map[string]string{
	"server.base_image_registry":          "global.base_image_registry",
	"server.base_image_registry_user":     "global.base_image_registry_user",
	"server.base_image_registry_password": "secret.base_image_registry_password",
	"server.wildcard_domain":              "global.wildcard_domain",
	"server.zone":                         "global.zone",
	"server.timezone":                     "global.timezone",
	"nomad.dc":                            "global.nomad_dc",
	"nomad.region":                        "global.nomad_region",
	"user.service_password":               "secret.service_password",
}

var (
	functions = map[string]string{"toUpper": "upper", "toLower": "lower", "json": "jsonencode", "printf": "format", "len": "strlen", "urlquery": "urlencode"}
	operators = map[string]string{"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
)

// term is an HCL expression, and whether it is true or false rather than text.
type term struct {
	hcl    string
	isBool bool
}

// condition is Go's notion of truth: text counts when it is not empty.
func (t term) condition() string {
	if t.isBool {
		return t.hcl
	}
	return t.hcl + ` != ""`
}

func (t term) negation() string {
	if t.isBool {
		return "!(" + t.hcl + ")"
	}
	return t.hcl + ` == ""`
}

func (c *converter) translate(a action) term { return c.pipe(a, a.pipe) }

func (c *converter) pipe(a action, pipe *parse.PipeNode) term {
	if len(pipe.Decl) > 0 {
		c.Fault(a.at(), "Use a locals block.", "a Go template variable cannot be converted")
	}
	var piped []term
	for _, command := range pipe.Cmds {
		var args []term
		for _, arg := range command.Args[1:] {
			args = append(args, c.operand(a, arg))
		}
		if function, ok := command.Args[0].(*parse.IdentifierNode); ok {
			piped = []term{c.call(a, function.Ident, append(args, piped...))}
		} else {
			piped = []term{c.operand(a, command.Args[0])}
		}
	}
	return piped[0]
}

func (c *converter) operand(a action, node parse.Node) term {
	switch n := node.(type) {
	case *parse.FieldNode:
		return c.field(a, n.Ident)
	case *parse.StringNode:
		return term{hcl: source.Quote(n.Text)}
	case *parse.NumberNode:
		return term{hcl: n.Text}
	case *parse.BoolNode:
		return term{n.String(), true}
	case *parse.PipeNode:
		inner := c.pipe(a, n)
		return term{"(" + inner.hcl + ")", inner.isBool}
	}
	c.Fault(a.at(), "", "%s cannot be converted", node)
	return term{hcl: `""`}
}

func (c *converter) field(a action, path []string) term {
	name := strings.Join(path, ".")
	switch {
	case equivalents[name] != "":
		return term{hcl: equivalents[name]}
	case standIns[name] != "":
		c.Warn(a.at(), "An admin must set it before a space can start.", "knot's .%s has no equivalent, so it becomes %s", name, standIns[name])
		return term{hcl: standIns[name]}
	case name == "space.first_boot":
		c.Warn(a.at(), "Do first-run work in the yurt block's startup script, guarded by a file on the volume.", "knot's .space.first_boot has no equivalent, so it is taken as false")
		return term{"false", true}
	case len(path) == 2 && path[0] == "var":
		return term{hcl: "global." + path[1]}
	case len(path) == 2 && path[0] == "custom":
		if _, declared := c.variables[path[1]]; !declared {
			c.variables[path[1]] = ""
		}
		return term{hcl: "var." + path[1]}
	case strings.HasPrefix(name, "server.agent_"):
		c.Fault(a.at(), "Remove what fetches or starts knot's agent: Yurt adds its own.", "knot's .%s has no equivalent", name)
	default:
		c.Fault(a.at(), "Replace it with a fixed value, or with a .custom or .var name.", "knot's .%s has no equivalent", name)
	}
	return term{hcl: `""`}
}

func (c *converter) call(a action, name string, args []term) term {
	var texts, conditions []string
	allBool := true
	for _, arg := range args {
		texts, conditions = append(texts, arg.hcl), append(conditions, arg.condition())
		allBool = allBool && arg.isBool
	}
	switch {
	case functions[name] != "":
		return term{hcl: functions[name] + "(" + strings.Join(texts, ", ") + ")"}
	case operators[name] != "" && len(args) == 2:
		return term{texts[0] + " " + operators[name] + " " + texts[1], true}
	case name == "eq" && len(args) > 2:
		return term{"contains([" + strings.Join(texts[1:], ", ") + "], " + texts[0] + ")", true}
	case name == "quote" && len(args) == 1:
		return args[0] // it guards a value spliced into a string, and here none is
	case name == "not" && len(args) == 1:
		return term{args[0].negation(), true}
	case name == "and" && len(args) > 0 && (allBool || a.keyword == "if"):
		return term{strings.Join(conditions, " && "), true}
	case name == "or" && len(args) > 0 && (allBool || a.keyword == "if"):
		return term{strings.Join(conditions, " || "), true}
	case name == "or" && len(args) == 2:
		return term{hcl: "(" + conditions[0] + " ? " + texts[0] + " : " + texts[1] + ")"}
	}
	c.Fault(a.at(), "Remove it, then write the same with HCL's functions after the import.", "knot's function %s cannot be converted here", name)
	return term{hcl: `""`}
}

// inString is an action as it is written inside an HCL string or heredoc.
func (c *converter) inString(a action) string {
	switch a.keyword {
	case "":
		return "${" + c.translate(a).hcl + "}"
	case "if":
		return "%{ if " + c.translate(a).condition() + " }"
	case "else":
		return "%{ else }"
	}
	return "%{ endif }"
}

// word stands for an action where HCL allows only fixed text, as in a block's label.
func (a action) word() string {
	if a.keyword != "" {
		return ""
	}
	return strings.Trim(notAlphanumeric.ReplaceAllString(strings.ToLower(a.pipe.String()), "-"), "-")
}
