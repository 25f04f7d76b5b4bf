package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/needs"
	"github.com/yurt-spaces/yurt/server/api"
)

// A probe is a value for one input of a request that is otherwise valid.
type probe struct {
	value   any    // nil leaves the input out
	refused bool   // it must be refused, by the input's name
	limit   string // which must then be said too
}

// raw is JSON that is sent as it is.
type raw string

func probesFor(g *provingGround, in apiInput) (probes []probe) {
	refuse := func(limit any, values ...any) {
		for _, value := range values {
			probes = append(probes, probe{value, true, fmt.Sprint(limit)})
		}
	}
	try := func(values ...any) {
		for _, value := range values {
			probes = append(probes, probe{value: value})
		}
	}
	if in.required {
		refuse("is required", nil)
	}
	if in.in == "body" {
		try(raw("null"), raw(strings.Repeat("[", 5000)+strings.Repeat("]", 5000)), raw(strings.Repeat(`{"a":`, 20000)))
	}
	switch {
	case in.Enum != nil:
		refuse(in.Enum[0], "other")
	case in.is("string"):
		return append(probes, textProbes(g, in)...)
	case in.is("integer"):
		refuse(*in.Maximum, *in.Maximum+1)
		refuse(*in.Minimum, *in.Minimum-1)
		refuse("", "one", raw("1.5"), raw("99999999999999999999"))
		if try(*in.Minimum); in.name() != "size" { // that many spaces would start
			try(*in.Maximum)
		}
	case in.is("boolean"):
		refuse("", "perhaps")
	case in.is("array"):
		refuse(*in.MaxItems, make([]any, *in.MaxItems+1))
		refuse("", "a")
		try([]any{}, []any{nil})
	case in.isMap():
		crowded := map[string]any{}
		for i := range *in.MaxProperties + 1 {
			crowded[fmt.Sprint("k", i)] = nil
		}
		refuse(*in.MaxProperties, crowded)
		refuse("", "a", map[string]any{unstorable[0]: "v"}, map[string]any{strings.Repeat("k", *in.PropertyNames.MaxLength+1): "v"})
	case in.is("object"):
		refuse("", "a", []any{})
		try(map[string]any{"other": 1})
	default: // a variable
		refuse("", unstorable[0], strings.Repeat("a", *in.MaxBytes+1))
		try(raw("1e999999999"), raw("-0"), []any{[]any{}}, map[string]any{"": nil}, "${a}")
	}
	return probes
}

func textProbes(g *provingGround, in apiInput) (probes []probe) {
	name, start := in.name(), ""
	if dialled(name) {
		start = g.listener
	}
	for _, text := range oddTexts {
		if (in.in != "path" || text != "") && (in.in != "header" || !strings.Contains(text, "\n")) {
			probes = append(probes, probe{value: start + text})
		}
	}
	if *in.MaxLength < 1<<20 { // any longer, and the limit on the whole body comes first
		longest := start + strings.Repeat("é", *in.MaxLength-len(start))
		probes = append(probes, probe{value: longest}, probe{longest + "a", true, strconv.Itoa(*in.MaxLength)})
	}
	anyText := slices.Contains([]string{"stdin", "files[0].content", "files[0].base64"}, name)
	if in.in != "header" {
		probes = append(probes, probe{value: start + unstorable[0], refused: !anyText})
	}
	if in.in == "body" {
		return append(probes, probe{raw(`"` + start + unstorable[1] + `"`), false, wire.NotUTF8}, probe{value: 1, refused: true})
	}
	return append(probes, probe{value: unstorable[1], refused: name != "path"})
}

// validRequest is a line of testdata/valid-requests.txt.
type validRequest struct {
	path, body string
	status     int // if it is not a success
}

func readValidRequests(t *testing.T) map[string]validRequest {
	requests := map[string]validRequest{}
	for line := range strings.Lines(contentOf(t, "testdata/valid-requests.txt")) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		var request validRequest
		for i, field := range fields[2:] {
			if field[0] == '{' {
				request.body = strings.Join(fields[2+i:], " ")
				break
			} else if status, err := strconv.Atoi(field); err == nil {
				request.status = status
			} else {
				request.path = field
			}
		}
		requests[fields[0]+" "+fields[1]] = request
	}
	return requests
}

// with returns a JSON value with another put in at the end of the steps, or for nil taken out.
func with(outer any, steps []any, value any) any {
	if len(steps) == 0 {
		return value
	}
	name, isName := steps[0].(string)
	if !isName {
		list, _ := outer.([]any)
		return []any{with(append(list, nil)[0], steps[1:], value)}
	}
	object := map[string]any{}
	if existing, ok := outer.(map[string]any); ok {
		maps.Copy(object, existing)
	}
	if object[name] = with(object[name], steps[1:], value); object[name] == nil {
		delete(object, name)
	}
	return object
}

// call sends an operation's valid request, with the value in one input if one is given.
func (g *provingGround) call(op operation, valid validRequest, in apiInput, value any) answer {
	path, encodedQuery, _ := strings.Cut(valid.path, "?")
	pattern, parts := strings.Split(op.path, "/"), strings.Split(cmp.Or(path, op.path), "/")
	var last string
	for at, part := range parts {
		if strings.HasPrefix(part, "{") {
			part = ":" + kindIn(pattern, at)
		}
		if strings.HasPrefix(part, ":") {
			parts[at], last = g.fill(part, url.PathEscape), part[1:]
		}
		if in.in == "path" && pattern[at] == "{"+in.name()+"}" {
			parts[at] = url.PathEscape(fmt.Sprint(value))
		}
	}
	query, header := must(url.ParseQuery(g.fill(encodedQuery, url.QueryEscape)))(g.t), []string{"Content-Type", "application/json"}
	body := g.fillJSON(valid.body)
	switch in.in {
	case "query":
		query.Set(in.name(), fmt.Sprint(value))
	case "header":
		header = append(header, in.name(), fmt.Sprint(value))
	case "body":
		var decoded any
		check(g.t, json.Unmarshal([]byte(cmp.Or(body, "{}")), &decoded))
		verbatim, isRaw := value.(raw)
		if isRaw {
			value = "RAW"
		}
		body = strings.Replace(string(must(json.Marshal(with(decoded, in.steps, value)))(g.t)), `"RAW"`, string(verbatim), 1)
	}
	reply := g.send(op.method, api.Prefix+strings.Join(parts, "/")+"?"+query.Encode(), body, header...)
	if reply.Status < http.StatusMultipleChoices && usesUp(op.method, op.path, last) {
		delete(g.things, last)
	}
	return reply
}

// usesUp reports whether the last thing in a path is of no more use once the request has succeeded.
func usesUp(method, path, kind string) bool {
	_, made := recipes[kind]
	action := path[strings.LastIndex(path, "/")+1:]
	ends := slices.Contains([]string{"delete", "revoke", "transfer", "start", "restart", "wake", "deprecation", "deprecate", "groups", "suspend"}, action)
	return (made && kind != "running" || kind == "snapshots") && method != "GET" && (method == "DELETE" || ends)
}

// costly operations start a space, or the like, each time that they succeed.
var costly = []string{"POST /run", "POST /throwaways", "POST /rollouts", "POST /volumes", "POST /volumes/{volume}/snapshots", "POST /snapshots/{id}/restore"}

func (g *provingGround) tryAll(op operation, valid validRequest, in apiInput) {
	enough := false
	for _, p := range probesFor(g, in) {
		if p.refused || !enough {
			reply := g.call(op, valid, in, p.value)
			g.judge(op, in, p, reply)
			enough = enough || reply.Status < http.StatusMultipleChoices && slices.Contains(costly, op.String())
		}
	}
}

func (g *provingGround) judge(op operation, in apiInput, p probe, reply answer) {
	var problem wire.Problem
	_ = json.Unmarshal([]byte(reply.Body), &problem) // a success is none
	named := slices.ContainsFunc(slices.Collect(maps.Keys(problem.Fields)), func(field string) bool { return strings.HasPrefix(field, in.name()) })
	var wrong string
	switch {
	case reply.Status >= http.StatusInternalServerError:
		wrong = "the server failed"
	case reply.Status >= http.StatusBadRequest && (problem.Detail == "" || len(problem.Detail) > 4000):
		wrong = "the refusal should be a short problem"
	case p.refused && !named:
		wrong = "it should be refused by name"
	case !strings.Contains(problem.Detail, p.limit):
		wrong = "the refusal should say " + p.limit
	default:
		return
	}
	g.t.Errorf("%s with %s = %.40q: %s; got %d %.200s", op, in.name(), fmt.Sprint(p.value), wrong, reply.Status, reply.Body)
}

func TestBadInputToTheAPI(t *testing.T) {
	t.Parallel()
	needs.Root(t) // for snapshots
	g, requests, operations := newProvingGround(t), readValidRequests(t), describedOperations(t)
	// These leave the password, the space or the node of no use to the others. The first would
	// begin the rollout so early that it could finish before it is cancelled.
	last := func(op operation) int {
		return slices.Index([]string{"GET /rollouts/{id}", "PUT /me/password", "POST /snapshots/{id}/restore", "POST /nodes/{node}/drain"}, op.String())
	}
	slices.SortStableFunc(operations, func(a, b operation) int { return last(a) - last(b) })
	for _, op := range operations {
		valid := requests[op.String()]
		delete(requests, op.String())
		if reply := g.call(op, valid, apiInput{}, nil); reply.Status != valid.status && (valid.status != 0 || reply.Status >= http.StatusMultipleChoices) {
			t.Errorf("%s needs a valid request in testdata/valid-requests.txt; got %d %.200s", op, reply.Status, reply.Body)
		}
		for _, in := range op.inputs {
			g.tryAll(op, valid, in)
		}
		if op.method == http.MethodPut { // odd settings must not get in the way of what follows
			g.call(op, valid, apiInput{}, nil)
		}
	}
	for unused := range requests {
		t.Errorf("testdata/valid-requests.txt has %s, which is no operation", unused)
	}
	tooLarge := g.send("PUT", api.Prefix+"/secrets/s", strings.Repeat(" ", 1<<20+1), "Content-Type", "application/json")
	wantText(t, tooLarge.Body, `"status":413`, "at most 1.0 MiB")
	wantText(t, g.send("GET", api.Prefix+"/spaces?owner=%zz", "").Body, `"status":400`, "query cannot be read")
	wantText(t, g.send("GET", api.Prefix+"/spaces/a%00/stream?kind=exec", "", webSocket...).Body, "space: "+wire.HoldsNUL)
	g.wantOnlyText()
}
