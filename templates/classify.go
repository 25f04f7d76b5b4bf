package templates

import (
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// role is what a file is to its template.
type role int

const (
	roleOther role = iota // defaults, data for file(), or not needed
	roleJob
	roleCode // variables, locals, volume blocks or the yurt block
	roleSpec // a stand-alone volume spec
)

// candidate is a file and what its content says of it.
type candidate struct {
	*source.File
	role   role
	body   *hclsyntax.Body
	json   []byte // the job, when it is API JSON
	broken func(*source.Report)
}

// contents is a template's files by role.
type contents struct {
	job           candidate
	code          []candidate // includes a job in HCL
	specs, others []*source.File
}

// These find a file's role even when its syntax is broken.
var (
	jobHeader  = regexp.MustCompile(`(?m)^(?:.*\*/)?[ \t]*job\b[ \t]*(?:["{\[$]|[\w-]+[ \t]*\{)`)
	codeHeader = regexp.MustCompile(`(?m)^[ \t]*(?:(?:variable|volume)[ \t]+"?[^\s"]+"?|variables|locals|yurt)[ \t]*\{`)
	specType   = regexp.MustCompile(`(?mi)(?:^|[{,])[ \t]*"?type"?[ \t]*(?:=|":)[ \t]*"(?:csi|host)"`)
	apiJobKey  = regexp.MustCompile(`"(?:Job|(?i:TaskGroups)|job)"\s*:`)
)

// onlyQuotesHCL reports whether f is a script, a document or Terraform: HCL in those is not the template's own.
func onlyQuotesHCL(f *source.File) bool {
	return strings.HasPrefix(f.Text, "#!/") || slices.Contains([]string{".md", ".markdown", ".rst", ".adoc", ".tf"}, strings.ToLower(path.Ext(f.Name)))
}

func examine(f *source.File, alone bool) candidate {
	c := candidate{File: f}
	isJSON := strings.HasPrefix(strings.TrimSpace(f.Text), "{") && !jobHeader.MatchString(f.Text)
	switch {
	case !alone && onlyQuotesHCL(f):
	case isJSON && apiJobKey.MatchString(f.Text):
		c.readJSON()
	case jobHeader.MatchString(f.Text):
		c.readHCL(roleJob)
	case codeHeader.MatchString(f.Text):
		c.readHCL(roleCode)
	case specType.MatchString(f.Text):
		c.role = roleSpec
	case alone && !isJSON:
		c.readHCL(roleCode) // it is all there is, so its syntax error is the true cause
	}
	return c
}

func (c *candidate) readHCL(guess role) {
	body, err := c.Parse()
	if err != nil {
		c.role, c.broken = guess, func(r *source.Report) { reportSyntax(r, c.File, err) }
		return
	}
	c.body = body
	switch {
	case slices.ContainsFunc(body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == "job" }):
		c.role = roleJob
	case slices.ContainsFunc(body.Blocks, func(b *hclsyntax.Block) bool { return slices.Contains(topLevelBlocks, b.Type) }):
		c.role = roleCode
	case body.Attributes["type"] != nil && specType.MatchString(c.Text):
		c.role = roleSpec
	}
}

func (c *candidate) readJSON() {
	var job struct {
		Job        json.RawMessage
		TaskGroups []json.RawMessage
	}
	err := json.Unmarshal([]byte(c.Text), &job)
	c.json = []byte(c.Text)
	if err == nil && job.Job != nil {
		c.json = job.Job
		err = json.Unmarshal(c.json, &job)
	}
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		c.role, c.broken = roleJob, func(r *source.Report) {
			r.Fault(c.At(int(syntax.Offset)-1), "Look for a missing or extra comma or bracket just before this.", "malformed JSON: %v", syntax)
		}
	case len(job.TaskGroups) > 0:
		c.role = roleJob
	}
}

// classify decides by content what each file is. A file that a job reads with
// file() is data, whatever it looks like.
func classify(files Files, r *source.Report) contents {
	var all []candidate
	isData := map[string]bool{}
	for _, name := range sortedKeys(files) {
		c := examine(&source.File{Name: name, Text: files[name]}, len(files) == 1)
		all = append(all, c)
		if c.body != nil && c.role != roleOther {
			markData(isData, c, files)
		}
	}
	var found contents
	var jobs []candidate
	for _, c := range all {
		switch {
		case c.role == roleOther || isData[c.Name]:
			if !isData[c.Name] {
				found.others = append(found.others, c.File)
			}
		case c.role == roleJob:
			jobs = append(jobs, c)
		case c.role == roleSpec:
			found.specs = append(found.specs, c.File)
		case c.broken != nil:
			c.broken(r)
		default:
			found.code = append(found.code, c)
		}
	}
	found.chooseJob(jobs, r)
	return found
}

func markData(isData map[string]bool, c candidate, files Files) {
	_ = hclsyntax.VisitAll(c.body, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && readsFile(call) {
			if pattern := patternOf(call.Args[0]); pattern.exact || pattern.prefix != "" {
				for _, name := range pattern.matches(files, c.Name) {
					isData[name] = isData[name] || name != c.Name
				}
			}
		}
		return nil
	})
}

func (found *contents) chooseJob(jobs []candidate, r *source.Report) {
	anyWhole := slices.ContainsFunc(jobs, func(c candidate) bool { return c.broken == nil })
	for _, c := range jobs {
		switch {
		case c.broken != nil && anyWhole:
			r.Warn(c.jobPos(), "Import it by itself to see why.", "this looks like another job but cannot be read, so it is not used")
		case c.broken != nil:
			c.broken(r)
		case found.job.File != nil:
			reportSecondJob(r, c.jobPos(), found.job.jobPos())
		default:
			found.job = c
		}
	}
	switch {
	case found.job.body != nil:
		found.code = append(found.code, found.job)
	case len(jobs) > 0 || r.Failed():
	case len(found.specs) > 0:
		r.Fault(found.specs[0].At(0), "Import it together with the job that mounts it.", "this is a volume spec, and a template also needs a job")
	default:
		r.Fault(source.Pos{}, `A template needs one job "NAME" { … } block, or a job in Nomad's JSON form.`, "no job was found in these files")
	}
}

func (c candidate) jobPos() source.Pos {
	if at := jobHeader.FindStringIndex(c.Text); at != nil {
		return c.At(at[0])
	}
	return c.At(0)
}

func reportSecondJob(r *source.Report, second, first source.Pos) {
	r.Fault(second, "Import each job as a template of its own.", "a template has one job, and there is already one at %s", first.Diagnostic().Position())
}
