package templates

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	hcl1 "github.com/hashicorp/hcl"
	hcl1parser "github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates/internal/source"
)

// maxSpecBrackets bounds the depth that the HCL1 parser can reach. Its lexer
// differs from HCL2's, so counting is the only check that holds for any text.
const maxSpecBrackets = 2000

var openingBracket = regexp.MustCompile(`[\[{]`)

// Volumes are evaluated only beside a job. This one is never submitted.
const carrierJob = "job \"carrier\" {\ngroup \"g\" {\ntask \"t\" {}\n}\n}\n"

// LoadSpec is Load for the text of a volume spec or block that belongs to no job, and has
// been given a name. Its findings call the text's file "spec".
func LoadSpec(name, text string) (*Template, wire.Diagnostics) {
	if jobHeader.MatchString(text) {
		return nil, wire.Diagnostics{{Severity: wire.Fault, File: "spec", Message: "this is a job, and not a volume spec"}}
	}
	files, found := Import(map[string][]byte{"spec": []byte(text), "carrier.hcl": []byte(carrierJob)})
	if found.Failed() {
		return nil, found
	}
	return load(files, name)
}

// parseHCL1 reads a file with the library that Nomad's CLI uses for volume specs.
func parseHCL1(f *source.File) (spec fields, err error) {
	if len(openingBracket.FindAllStringIndex(f.Text, maxSpecBrackets+1)) > maxSpecBrackets {
		return nil, fmt.Errorf("it has more than the limit of %d blocks and lists", maxSpecBrackets)
	}
	// The library panics on some malformed literals, such as an integer that overflows.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	err = hcl1.Decode(&spec, f.Text)
	return spec, err
}

// readSpecs reads the stand-alone volume specs and checks them together with the volume blocks.
func (l *loader) readSpecs(files []*source.File) {
	names := map[string]bool{}
	claim := func(at source.Pos, name string, aliases []string, aliasesKnown bool) {
		if names[name] {
			l.Fault(at, "Give each volume a name of its own.", "there is already a volume named %q", name)
		}
		names[name] = true
		mounted := slices.ContainsFunc(aliases, func(alias string) bool { return slices.Contains(l.outline.sources, alias) })
		// Without isolation, a task needs no mount: it finds the volume's folder in the job's meta.
		if aliasesKnown && l.outline.sourcesKnown && !mounted && !strings.Contains(l.t.job.file.Text, "yurt_volume_"+name) {
			l.Warn(at, fmt.Sprintf("A group uses it with a volume block that has source = %q.", name), "the job does not use volume %q", name)
		}
	}
	for _, b := range l.t.volumes {
		l.checkVolumeKeys(b)
		claim(b.pos(), b.Labels[0], b.Labels, b.Body.Attributes["id"] == nil && b.Body.Attributes["name"] == nil)
	}
	for _, f := range files {
		if v, ok := l.readSpec(f); ok {
			claim(f.At(0), v.Name, v.Aliases, true)
			l.t.specs = append(l.t.specs, v)
		}
	}
}

func (l *loader) checkVolumeKeys(b block) {
	keys := sortedKeys(b.Body.Attributes)
	for _, nested := range b.Body.Blocks {
		if nested.Type != "dynamic" {
			keys = append(keys, nested.Type)
		}
	}
	// Nomad does not expand these in the free-form block that evaluates a volume.
	_ = hclsyntax.VisitAll(b.Body, func(node hclsyntax.Node) hcl.Diagnostics {
		if nested, ok := node.(*hclsyntax.Block); ok && nested.Type == "dynamic" {
			l.Fault(b.file.Start(nested.TypeRange), "Use a for expression: capability = [for x in list : { … }].", "a volume cannot hold a dynamic block")
		}
		return nil
	})
	for _, key := range keys {
		if !slices.Contains(volumeKeys, key) {
			l.Fault(b.find(key), suggest(key, volumeKeys), "a volume has no field %q", key)
		}
	}
}

func (l *loader) readSpec(f *source.File) (Volume, bool) {
	spec, err := parseHCL1(f)
	if err != nil {
		at := f.At(0)
		if placed, ok := errors.AsType[*hcl1parser.PosError](err); ok {
			at, err = f.LineColumn(placed.Pos.Line, placed.Pos.Column), placed.Err
		}
		l.Fault(at, `A stand-alone spec is HCL1 and holds no expressions. To use variables, put it in a volume "NAME" { … } block.`, "this volume spec cannot be read: %v", err)
		return Volume{}, false
	}
	if spec["type"] == nil {
		return Volume{}, false // the type was that of something nested: this is some other file
	}
	for _, key := range sortedKeys(spec) {
		if !slices.Contains(volumeKeys, key) {
			l.Warn(findKey(f, key), suggest(key, volumeKeys), "%q is not a field of a volume spec, and is ignored", key)
		}
	}
	reader := volumeReader{hcl1: true}
	v := reader.read(l.specName, spec)
	if fault := reader.fault; fault != nil {
		l.Fault(findKey(f, fault.key), fault.hint, "%s", fault.message)
	}
	return v, reader.fault == nil
}

func findKey(f *source.File, key string) source.Pos {
	if pattern, err := regexp.Compile(`(?m)^[ \t]*("?` + regexp.QuoteMeta(key) + `)\b`); err == nil {
		if at := pattern.FindStringSubmatchIndex(f.Text); at != nil {
			return f.At(at[2])
		}
	}
	return f.At(0)
}
