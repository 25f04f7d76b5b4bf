package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Write puts files in dir, and nothing outside it. Unless told to overwrite, it writes
// none if any would replace other content. It returns the other files that dir holds.
func Write(dir string, files []wire.File, overwrite bool) (others []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var differing []string
	for _, file := range files {
		old, err := root.ReadFile(file.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("nothing was written to %s: %w", dir, err)
		}
		if err == nil && string(old) != file.Content {
			differing = append(differing, file.Path)
		}
	}
	if len(differing) > 0 && !overwrite {
		return nil, fmt.Errorf("nothing was written, because %s has other content in %s; choose another folder, or add --force",
			dir, strings.Join(differing, ", "))
	}
	for _, file := range files {
		if err := root.MkdirAll(path.Dir(file.Path), 0o777); err != nil {
			return nil, err
		}
		if err := root.WriteFile(file.Path, []byte(file.Content), 0o666); err != nil {
			return nil, err
		}
	}
	return otherFiles(dir, files), nil
}

func otherFiles(dir string, files []wire.File) (others []string) {
	found := &Source{typed: map[string]string{}}
	_ = found.addFolder(".", dir) // past a limit, those found so far make the point
	for _, there := range found.Files {
		if !slices.ContainsFunc(files, func(file wire.File) bool { return file.Path == there.Path }) {
			others = append(others, there.Path)
		}
	}
	return others
}
