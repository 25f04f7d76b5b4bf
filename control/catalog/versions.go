package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

// Versions lists a template's history, newest first.
func (s *Service) Versions(ctx context.Context, who model.Actor, name string) ([]wire.Version, error) {
	template, _, err := findToRead(s.DB.Read(ctx), who, name, 0)
	if err != nil {
		return nil, err
	}
	versions, err := s.DB.Read(ctx).Versions(template)
	views := make([]wire.Version, len(versions))
	for i, version := range versions {
		views[i] = wire.Version{
			Number: version.Number, Author: version.Author, Message: version.Message, Draft: version.Draft,
			Published: version.Number == template.Published, CreatedAt: version.CreatedAt,
		}
	}
	return views, err
}

func (s *Service) storedFiles(ctx context.Context, who model.Actor, name string, number int) (map[string]string, error) {
	_, version, err := findToRead(s.DB.Read(ctx), who, name, number)
	if err != nil {
		return nil, err
	}
	return s.DB.Read(ctx).VersionFiles(version)
}

// Files exports a version; 0 is the published one. Importing the files again changes nothing.
func (s *Service) Files(ctx context.Context, who model.Actor, name string, number int) ([]wire.File, error) {
	stored, err := s.storedFiles(ctx, who, name, number)
	return wireFiles(stored), err
}

func wireFiles(stored map[string]string) []wire.File {
	var files []wire.File
	for _, path := range slices.Sorted(maps.Keys(stored)) {
		files = append(files, wire.File{Path: path, Content: stored[path]})
	}
	return files
}

// Diff compares two versions in the unified format; 0 is the published one.
func (s *Service) Diff(ctx context.Context, who model.Actor, name string, from, to int) (string, error) {
	before, err := s.storedFiles(ctx, who, name, from)
	if err != nil {
		return "", err
	}
	after, err := s.storedFiles(ctx, who, name, to)
	if err != nil {
		return "", err
	}
	either := maps.Clone(before)
	maps.Copy(either, after)
	var diff strings.Builder
	for _, path := range slices.Sorted(maps.Keys(either)) {
		diff.WriteString(udiff.Unified("a/"+path, "b/"+path, before[path], after[path]))
	}
	return diff.String(), nil
}
