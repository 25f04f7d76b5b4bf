// Package source holds what the template language and its converters share: a
// file's text, findings placed in it, and an HCL parser with bounded nesting.
// It knows nothing of what a template means.
package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/yurt-spaces/yurt/client/wire"
)

// maxQuoted bounds the line that a finding quotes: a JSON job may be one line.
const maxQuoted = 1000

// File is one named text.
type File struct{ Name, Text string }

// Pos is a byte offset in a file. The zero Pos is nowhere.
type Pos struct {
	File   *File
	Offset int
}

// At is the position of a byte offset.
func (f *File) At(offset int) Pos { return Pos{f, min(max(offset, 0), len(f.Text))} }

// Start is the position where r begins.
func (f *File) Start(r hcl.Range) Pos { return f.At(r.Start.Byte) }

// Slice is the text that r covers.
func (f *File) Slice(r hcl.Range) string { return f.Text[r.Start.Byte:r.End.Byte] }

// LineColumn is the position of a line and a column in characters, both from 1.
func (f *File) LineColumn(line, column int) Pos {
	offset := 0
	for text := range strings.Lines(f.Text) {
		if line--; line > 0 {
			offset += len(text)
			continue
		}
		for i := range text {
			if column--; column <= 0 {
				return f.At(offset + i)
			}
		}
		return f.At(offset + len(strings.TrimSuffix(text, "\n")))
	}
	return f.At(offset)
}

// Diagnostic is a finding at p that has no severity or message yet.
func (p Pos) Diagnostic() wire.Diagnostic {
	if p.File == nil {
		return wire.Diagnostic{}
	}
	before := p.File.Text[:p.Offset]
	start := strings.LastIndexByte(before, '\n') + 1
	line, _, _ := strings.Cut(p.File.Text[start:], "\n")
	return wire.Diagnostic{
		File:   p.File.Name,
		Line:   strings.Count(before, "\n") + 1,
		Column: utf8.RuneCountInString(before[start:]) + 1,
		Source: strings.ToValidUTF8(line[:min(len(line), maxQuoted)], ""),
	}
}

// Report collects findings. The zero Report is ready to use.
type Report struct {
	wire.Diagnostics
}

// maxFindings bounds a report, and with it the time spent placing findings.
const maxFindings = 100

// Fault adds a finding that stops an import. The hint may be empty.
func (r *Report) Fault(at Pos, hint, format string, args ...any) {
	r.add(wire.Fault, at, hint, fmt.Sprintf(format, args...))
}

// Warn adds a finding that does not stop an import.
func (r *Report) Warn(at Pos, hint, format string, args ...any) {
	r.add(wire.Warning, at, hint, fmt.Sprintf(format, args...))
}

func (r *Report) add(severity wire.Severity, at Pos, hint, message string) {
	if len(r.Diagnostics) >= maxFindings && (severity == wire.Warning || r.Failed()) {
		return
	}
	d := at.Diagnostic()
	d.Severity, d.Message, d.Hint = severity, message, hint
	if !slices.Contains(r.Diagnostics, d) {
		r.Diagnostics = append(r.Diagnostics, d)
	}
}

// HCL adds the HCL library's errors about f, and reports whether there were none.
func (r *Report) HCL(f *File, diags hcl.Diagnostics) bool {
	for _, d := range diags {
		at := f.At(0)
		if d.Subject != nil {
			at = f.Start(*d.Subject)
		}
		r.Fault(at, "", "%s: %s", d.Summary, d.Detail)
	}
	return len(diags) == 0
}

// Parse reads f as HCL's native syntax. Only the first error is returned,
// because the later ones mostly follow from it.
func (f *File) Parse() (*hclsyntax.Body, *hcl.Diagnostic) {
	if tooDeep := CheckNesting(f.Text); tooDeep != nil {
		return nil, tooDeep
	}
	parsed, diags := hclsyntax.ParseConfig([]byte(f.Text), f.Name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags[0]
	}
	return parsed.Body.(*hclsyntax.Body), nil
}

// Attributes lists a body's attributes in the order they were written.
func Attributes(body *hclsyntax.Body) []*hclsyntax.Attribute {
	attrs := make([]*hclsyntax.Attribute, 0, len(body.Attributes))
	for _, attr := range body.Attributes {
		attrs = append(attrs, attr)
	}
	slices.SortFunc(attrs, func(a, b *hclsyntax.Attribute) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte })
	return attrs
}

// Quote writes text as an HCL string that means exactly that text.
func Quote(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// Key writes the key of an HCL object, quoted only when it must be.
func Key(name string) string {
	if hclsyntax.ValidIdentifier(name) && name != "for" {
		return name
	}
	return Quote(name)
}

// Format lays out generated HCL as a person would.
func Format(text string) string { return string(hclwrite.Format([]byte(text))) }
