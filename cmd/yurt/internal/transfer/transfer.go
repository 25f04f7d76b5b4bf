// Package transfer copies files and trees between this machine and spaces, with their
// modes, times and links. A file takes its name only once it is whole. Links inside a
// tree are copied, never followed. The package opens no connection and prints nothing.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// A space could list entries without end.
	mostEntries = 5_000_000
	longestPath = 4096

	mostFailuresKept = 20
)

// Place is a path on a Side.
type Place struct {
	Side Side
	Path string
}

// Progress counts a copy's work. It may be read while the copy runs.
type Progress struct{ Files, Bytes, TotalBytes atomic.Int64 }

// entry is one thing to copy, from a path of the source to a name in the destination folder.
type entry struct {
	from, name string
	fs.FileInfo
}

type copier struct {
	source   Side
	target   folder
	progress *Progress

	mu       sync.Mutex
	found    int
	made     []entry // folders, parents first
	files    []entry // and links
	skipped  []string
	failures []error
	failed   int
}

// Copy works like cp -R: if to is a folder, the copy goes inside it, and from's contents
// do if from ends in "/.". It goes on past what it cannot copy, and then fails. It returns
// the paths of the sockets, pipes and devices that it left out.
func Copy(ctx context.Context, from, to Place, progress *Progress) (skipped []string, err error) {
	info, err := from.Side.Stat(from.Path)
	if err != nil {
		return nil, describe(from.Path, err)
	}
	target, err := destination(from.Path, info, to)
	if err != nil {
		return nil, err
	}
	if from.Side == to.Side && within(from.Side, from.Path, target) {
		return nil, fmt.Errorf("cannot copy %s into itself", from.Path)
	}
	c := &copier{source: from.Side, progress: progress}
	if info.IsDir() {
		err = c.planTree(ctx, entry{from.Path, ".", info}, Place{to.Side, target})
	} else {
		err = c.planFile(entry{from.Path, path.Base(target), info}, Place{to.Side, target})
	}
	if err != nil {
		return nil, describe(target, err)
	}
	defer c.target.Close()
	c.copyFiles(ctx)
	// Last, since writing in a folder changes its time, and its mode may forbid writing.
	for _, dir := range slices.Backward(c.made) {
		c.note(dir, errors.Join(c.target.Chtimes(dir.name, dir.ModTime(), dir.ModTime()), c.target.Chmod(dir.name, dir.Mode().Perm())))
	}
	if ctx.Err() != nil {
		return c.skipped, errors.New("interrupted; the files that were copied are whole")
	}
	if more := c.failed - len(c.failures); more > 0 {
		c.failures = append(c.failures, fmt.Errorf("and %d more", more))
	}
	return c.skipped, errors.Join(c.failures...)
}

// within reports whether inner is outer or lies below it.
func within(side Side, outer, inner string) bool {
	outer, outerErr := side.RealPath(outer)
	inner, innerErr := side.RealPath(inner)
	relative, err := filepath.Rel(resolve(side, outer, mostLinks), resolve(side, inner, mostLinks))
	return errors.Join(outerErr, innerErr, err) == nil && filepath.IsLocal(relative)
}

const mostLinks = 8

// resolve follows the links in an absolute path, which SFTP's own call for that leaves as they are.
func resolve(side Side, name string, links int) string {
	if path.Dir(name) == name {
		return name
	}
	dir := resolve(side, path.Dir(name), links)
	name = path.Join(dir, path.Base(name))
	target, err := side.ReadLink(name)
	switch {
	case err != nil, links == 0:
		return name
	case !path.IsAbs(target):
		target = path.Join(dir, target)
	}
	return resolve(side, path.Clean(target), links-1)
}

func destination(from string, info fs.FileInfo, to Place) (string, error) {
	if !info.IsDir() && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is neither a file nor a folder", from)
	}
	existing, err := to.Side.Stat(to.Path)
	switch name := path.Base(from); {
	case errors.Is(err, fs.ErrNotExist) && (info.IsDir() || !strings.HasSuffix(to.Path, "/")):
		return to.Path, nil
	case err != nil:
		return "", describe(to.Path, err)
	case existing.IsDir() && (name == ".." || name == "." || name == "/"):
		return to.Path, nil
	case existing.IsDir():
		inside := strings.TrimSuffix(to.Path, "/") + "/" + name
		// An earlier copy may have left a link here that leads anywhere.
		if _, notLink := to.Side.ReadLink(inside); notLink == nil && info.IsDir() {
			return "", fmt.Errorf("the link %s is in the way; to follow it, copy %s/. to it", inside, from)
		}
		return inside, nil
	case info.IsDir() || !existing.Mode().IsRegular():
		return "", fmt.Errorf("%s is in the way, and is not of the same kind as %s", to.Path, from)
	}
	return to.Path, nil
}

func (c *copier) planFile(file entry, to Place) (err error) {
	c.files = []entry{file}
	c.progress.TotalBytes.Add(file.Size())
	if _, err := to.Side.Stat(path.Dir(to.Path)); err != nil {
		return err
	}
	if _, notLink := to.Side.ReadLink(to.Path); notLink == nil {
		return errors.New("it is a link, which the copy would replace; name the file that it leads to")
	}
	c.target, err = to.Side.enter(path.Dir(to.Path))
	return err
}

// planTree lists the whole source before it makes a folder. A link or a shared volume can put
// the destination inside the source, and the copy would otherwise find its own work without end.
func (c *copier) planTree(ctx context.Context, top entry, to Place) (err error) {
	levels := c.list(ctx, top)
	if _, err := to.Side.Stat(to.Path); err != nil {
		if err := to.Side.Mkdir(to.Path); err != nil {
			return err
		}
		c.made = append(c.made, top)
	}
	if c.target, err = to.Side.enter(to.Path); err != nil {
		return err
	}
	// Nothing goes into a folder that could not be made: a link may stand in its place.
	var ready sync.Map
	ready.Store(top.name, true)
	homeless := func(e entry) bool {
		_, found := ready.Load(path.Dir(e.name))
		return !found
	}
	for _, level := range levels {
		c.each(ctx, slices.DeleteFunc(level, homeless), smallAtOnce, func(dir entry) error {
			err := c.makeFolder(dir)
			if err == nil {
				ready.Store(dir.name, true)
			}
			return err
		})
	}
	c.files = slices.DeleteFunc(c.files, homeless)
	return nil
}

// list finds the files below top, and returns the folders. It goes level by level, so that many share each round trip.
func (c *copier) list(ctx context.Context, top entry) (levels [][]entry) {
	for level := []entry{top}; len(level) > 0; {
		var next []entry
		c.each(ctx, level, smallAtOnce, func(dir entry) error {
			children, err := c.source.ReadDir(dir.from)
			c.mu.Lock()
			defer c.mu.Unlock()
			return errors.Join(err, c.sort(dir, children, &next))
		})
		level, levels = next, append(levels, next)
	}
	return levels
}

// makeFolder leaves a folder that exists as it is, and refuses a link in its place.
func (c *copier) makeFolder(dir entry) error {
	if err := c.target.Mkdir(dir.name, 0o700); err != nil {
		existing, missing := c.target.Lstat(dir.name)
		if missing != nil {
			return err
		}
		if !existing.IsDir() {
			return errors.New("a file or link is in the way of this folder")
		}
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.made = append(c.made, dir)
	return nil
}

func (c *copier) sort(dir entry, children []fs.FileInfo, folders *[]entry) error {
	if c.found += len(children); c.found > mostEntries || len(dir.name) > longestPath {
		return fmt.Errorf("a copy is limited to %d entries, and to paths of %d bytes", mostEntries, longestPath)
	}
	for _, info := range children {
		child := entry{dir.from + "/" + info.Name(), path.Join(dir.name, info.Name()), info}
		switch name := info.Name(); {
		case name == "" || name == "." || name == ".." || strings.Contains(name, "/"):
			return fmt.Errorf("it lists %q, which is not a file's name", name)
		case info.IsDir():
			*folders = append(*folders, child)
		case info.Mode().IsRegular():
			c.progress.TotalBytes.Add(info.Size())
			c.files = append(c.files, child)
		case info.Mode()&fs.ModeSymlink != 0:
			c.files = append(c.files, child)
		default:
			c.skipped = append(c.skipped, child.from)
		}
	}
	return nil
}

// each works on several entries at once, and notes the failures.
func (c *copier) each(ctx context.Context, entries []entry, atOnce int, work func(entry) error) {
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(atOnce, len(entries)) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(entries)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				c.note(entries[i], work(entries[i]))
			}
		})
	}
	workers.Wait()
}

func (c *copier) note(e entry, err error) {
	if err == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failed++; c.failed <= mostFailuresKept {
		c.failures = append(c.failures, fmt.Errorf("cannot copy %w", describe(e.from, err)))
	}
}

// describe names the path once: SFTP's errors have none, and the system's may have a temporary one.
func describe(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
