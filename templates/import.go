package templates

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/saved"
	"github.com/yurt-spaces/yurt/templates/internal/knot"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// Limits on a template. Import leaves out a file that is too large, and refuses
// a template that is past one of the others.
const (
	MaxFiles      = 500
	MaxFileBytes  = 1 << 20
	MaxTotalBytes = 4 << 20
	MaxPathBytes  = 255
)

// IgnoredFolders are what tools leave beside the files that people write.
var IgnoredFolders = []string{".git", ".hg", ".svn", ".terraform", "node_modules", "__MACOSX"}

// Import turns files as people have them into a template's Files: clean paths,
// UTF-8 with \n line ends, and other formats converted. What is not text is left
// out with a warning. Importing the result again changes nothing. Files is nil
// when a finding is a fault.
func Import(raw map[string][]byte) (Files, wire.Diagnostics) {
	var report source.Report
	files := readTexts(raw, &report)
	if !report.Failed() {
		convertFormats(files, &report)
	}
	if report.Failed() {
		return nil, report.Diagnostics
	}
	return files, report.Diagnostics
}

func readTexts(raw map[string][]byte, r *source.Report) Files {
	files, total := Files{}, 0
	var leftOut wire.Diagnostics
	for _, given := range sortedKeys(raw) {
		name := path.Clean(strings.ReplaceAll(given, `\`, "/"))
		if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(IgnoredFolders, part) }) {
			continue
		}
		if _, taken := files[name]; taken || !isSafePath(name) {
			r.Fault(source.Pos{}, "Each file needs a relative path of its own, inside the template's folder.", "%.300q cannot be the path of a template's file", given)
			continue
		}
		text, problem := toText(raw[given])
		if problem != "" {
			leftOut = append(leftOut, wire.Diagnostic{Severity: wire.Warning, File: name, Message: problem})
			continue
		}
		files[name] = text
		if total += len(text); len(files) > MaxFiles || total > MaxTotalBytes {
			r.Fault(source.Pos{}, "Import only the files that the job needs.", "a template is limited to %d files and %d MiB in all", MaxFiles, MaxTotalBytes>>20)
			return nil
		}
	}
	r.Diagnostics = append(r.Diagnostics, judgeLeftOut(leftOut[:min(len(leftOut), MaxFiles)], files)...)
	return files
}

// judgeLeftOut makes the warnings faults when no job remains, since one of those files must have held it.
func judgeLeftOut(leftOut wire.Diagnostics, files Files) wire.Diagnostics {
	hasJob := slices.ContainsFunc(sortedKeys(files), func(name string) bool {
		return jobHeader.MatchString(files[name]) || apiJobKey.MatchString(files[name]) || knot.IsExport(files[name])
	})
	for i := range leftOut {
		if hasJob {
			leftOut[i].Message += ", so it is left out"
		} else {
			leftOut[i].Severity = wire.Fault
		}
	}
	return leftOut
}

func isSafePath(name string) bool {
	hasDrive := len(name) > 1 && name[1] == ':'
	return fs.ValidPath(name) && name != "." && len(name) <= MaxPathBytes && !hasDrive && !strings.ContainsFunc(name, unicode.IsControl)
}

func toText(data []byte) (text, problem string) {
	const tooLarge = "this file is larger than the limit of 1 MiB"
	if len(data) > 2*MaxFileBytes+2 { // UTF-16 halves in size
		return "", tooLarge
	}
	text, err := saved.Text(data)
	if err != nil || strings.ContainsRune(text, 0) {
		return "", "this file is not UTF-8 or UTF-16 text"
	}
	text = lineEnd.ReplaceAllString(strings.TrimLeft(text, "\ufeff"), "\n")
	if len(text) > MaxFileBytes {
		return "", tooLarge
	}
	return text, ""
}

var lineEnd = regexp.MustCompile(`\r+\n|\r`)
