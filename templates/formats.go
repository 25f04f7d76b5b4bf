package templates

import (
	"path"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/templates/internal/jsonsyntax"
	"github.com/yurt-spaces/yurt/templates/internal/knot"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// convertFormats rewrites, once, the formats that Load does not read. Beside a
// job that Load does read, such a file is only data.
func convertFormats(files Files, r *source.Report) {
	var jobs, knotJobs, knotVolumes, exports, inJSON []*source.File
	for _, name := range sortedKeys(files) {
		f := &source.File{Name: name, Text: files[name]}
		c := examine(f, len(files) == 1)
		switch {
		case len(files) > 1 && onlyQuotesHCL(f):
		case c.role == roleJob && c.broken == nil:
			jobs = append(jobs, f)
		case knot.IsExport(f.Text):
			exports = append(exports, f)
		case jsonsyntax.IsJob(f.Text):
			inJSON = append(inJSON, f)
		case c.role == roleJob && knot.HasPlaceholders(f.Text):
			knotJobs = append(knotJobs, f)
		case knot.IsVolumes(f.Text):
			knotVolumes = append(knotVolumes, f)
		}
	}
	if len(jobs) == 1 && len(knotVolumes) > 0 && !strings.Contains(jobs[0].Text, path.Base(knotVolumes[0].Name)) {
		knotJobs, jobs = jobs, nil // a knot job need not hold a placeholder
	}
	foreign := slices.Concat(knotJobs, exports, inJSON)
	switch {
	case len(jobs) > 0:
	case len(foreign) > 1:
		reportSecondJob(r, foreign[1].At(0), foreign[0].At(0))
	case len(inJSON) == 1:
		files.replace(r, jsonsyntax.Convert(inJSON[0], r), inJSON[0])
	case len(exports) == 1:
		files.replace(r, knot.ConvertExport(exports[0], r), exports[0])
	case len(knotJobs) == 1:
		files.replace(r, knot.Convert(knotJobs[0], knotVolumes, r), append(knotJobs, knotVolumes...)...)
	case len(knotVolumes) > 0:
		r.Fault(knotVolumes[0].At(0), "Import it together with the job that mounts them.", "this lists a knot template's volumes, and a template also needs a job")
	}
}

// replace puts HCL in place of the files that it was converted from, under a name like the first one's.
func (files Files) replace(r *source.Report, converted string, originals ...*source.File) {
	name := originals[0].Name
	if ext := path.Ext(name); ext == ".json" || ext == ".yaml" || ext == ".yml" {
		name = strings.TrimSuffix(strings.TrimSuffix(name, ext), ".hcl") + ".hcl"
	}
	for _, f := range originals {
		delete(files, f.Name)
	}
	if _, taken := files[name]; taken || !isSafePath(name) {
		name = originals[0].Name
	}
	if _, problem := toText([]byte(converted)); problem != "" {
		r.Fault(originals[0].At(0), "", "once converted, %s", problem)
	}
	files[name] = lineEnd.ReplaceAllString(converted, "\n")
}
