// Package folder moves a template's files between the disk and the API. It stays
// inside the folders that it is given, and leaves their meaning to the server.
package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/templates"
)

// The server's limits count UTF-8, which can be half the size of a file saved as UTF-16.
const (
	largestFile  = 2*templates.MaxFileBytes + 2
	largestTotal = 2 * templates.MaxTotalBytes
)

const stdinName = "template.hcl"

var (
	skipped     = append([]string{".DS_Store"}, templates.IgnoredFolders...)
	errTooLarge = fmt.Errorf("this file is larger than the limit of %d MiB", templates.MaxFileBytes>>20)
)

// Source is a template as found on disk.
type Source struct {
	Files   []wire.File
	LeftOut wire.Diagnostics

	typed     map[string]string // by a file's path in the template
	size      int
	hasFolder bool
}

// Read gathers files and folders, and standard input for "-". Their paths in the
// template count from the deepest folder that holds them all.
func Read(paths []string, stdin io.Reader) (*Source, error) {
	base, err := commonFolder(paths)
	if err != nil {
		return nil, err
	}
	s := &Source{typed: map[string]string{}}
	for _, typed := range paths {
		if typed == "-" {
			err = s.add(stdinName, "<stdin>", stdin)
		} else {
			err = s.addPath(base, typed)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(s.Files) == 0 {
		return nil, fmt.Errorf("there is no file to read in %s", strings.Join(paths, ", "))
	}
	return s, nil
}

func commonFolder(paths []string) (base string, err error) {
	for _, typed := range paths {
		if typed == "-" {
			continue
		}
		info, err := os.Stat(typed)
		if err != nil {
			return "", fmt.Errorf("%s: %w", typed, errors.Unwrap(err))
		}
		dir, err := filepath.Abs(typed)
		if err != nil {
			return "", err
		}
		if !info.IsDir() {
			dir = filepath.Dir(dir)
		}
		if base == "" {
			base = dir
		}
		for !holds(base, dir) && base != filepath.Dir(base) {
			base = filepath.Dir(base)
		}
	}
	return base, nil
}

func holds(outer, inner string) bool {
	relative, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(relative)
}

func (s *Source) addPath(base, typed string) error {
	absolute, err := filepath.Abs(typed)
	if err != nil {
		return err
	}
	name, err := filepath.Rel(base, absolute)
	if err != nil {
		return err
	}
	file, err := os.Open(typed)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return s.addFolder(filepath.ToSlash(name), typed)
	}
	return s.add(filepath.ToSlash(name), typed, file)
}

func (s *Source) addFolder(prefix, typedFolder string) error {
	root, err := os.OpenRoot(typedFolder)
	if err != nil {
		return err
	}
	defer root.Close()
	s.hasFolder = true
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		typed := strings.TrimRight(typedFolder, `/\`) + string(filepath.Separator) + filepath.FromSlash(name)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", typedFolder, err)
		case slices.Contains(skipped, path.Base(name)) && entry.IsDir():
			return fs.SkipDir
		case slices.Contains(skipped, path.Base(name)) || entry.IsDir():
			return nil
		}
		info, err := root.Stat(name)
		switch {
		case err != nil:
			return s.leaveOut(typed, "this link does not lead to a file inside the folder")
		case !info.Mode().IsRegular():
			return s.leaveOut(typed, "this is not a regular file")
		case info.Size() > largestFile:
			return s.leaveOut(typed, errTooLarge.Error())
		}
		file, err := root.Open(name)
		if err != nil {
			return fmt.Errorf("%s: %w", typedFolder, err)
		}
		defer file.Close()
		return s.add(path.Join(prefix, name), typed, file)
	})
}

func (s *Source) leaveOut(typed, why string) error {
	s.LeftOut = append(s.LeftOut, wire.Diagnostic{Severity: wire.Warning, File: typed, Message: why + ", so it is left out"})
	return s.checkLimits(typed)
}

func (s *Source) add(name, typed string, file io.Reader) error {
	if earlier, taken := s.typed[name]; taken {
		if name == stdinName && (earlier == "<stdin>") != (typed == "<stdin>") {
			return fmt.Errorf("standard input is stored as %s, and so is another of these files; rename that one", name)
		}
		return nil // named twice, or also by its folder
	}
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(data) > largestFile {
		err = errTooLarge
	}
	if err != nil {
		return fmt.Errorf("%s: %w", typed, err)
	}
	s.Files, s.typed[name] = append(s.Files, wire.File{Path: name, Base64: data}), typed
	s.size += len(data)
	return s.checkLimits(typed)
}

func (s *Source) checkLimits(at string) error {
	if len(s.Files) > templates.MaxFiles || len(s.LeftOut) > templates.MaxFiles || s.size > largestTotal {
		return fmt.Errorf("a template is limited to %d files and %d MiB in all, and %s is past that; name only the files that the job needs",
			templates.MaxFiles, templates.MaxTotalBytes>>20, at)
	}
	return nil
}

// Locate returns the server's findings with each file named as it was typed, after those of Read.
func (s *Source) Locate(findings wire.Diagnostics) wire.Diagnostics {
	located := append(wire.Diagnostics{}, s.LeftOut...)
	for _, finding := range findings {
		if typed, known := s.typed[finding.File]; known {
			finding.File = typed
		}
		if !s.hasFolder && strings.Contains(finding.Message, "has no file") {
			finding.Hint = fmt.Sprintf("file() reads only the files that you name. Import the folder %s%c instead.", filepath.Dir(finding.File), filepath.Separator)
		}
		located = append(located, finding)
	}
	return located
}
