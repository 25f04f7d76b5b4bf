package csidir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pkg/xattr"
	"golang.org/x/sys/unix"
)

// copyTree copies a folder with its modes, owners, times, extended attributes, links and holes.
// It does not call cp, because a task can swap a folder for a link while root is copying;
// os.Root keeps every read inside the volume.
func copyTree(ctx context.Context, source, target string) error {
	parent, err := os.OpenRoot(filepath.Dir(source))
	if err != nil {
		return err
	}
	defer parent.Close()
	c := copier{linked: map[uint64]string{}}
	if err := c.entry(ctx, parent, filepath.Base(source), target); err != nil {
		return err
	}
	copied, err := os.Open(target)
	if err != nil {
		return err
	}
	defer copied.Close()
	return unix.Syncfs(int(copied.Fd())) // a copy that has its name must survive a power cut
}

type copier struct {
	linked map[uint64]string // inode with several names → its first copy
}

func (c copier) entry(ctx context.Context, dir *os.Root, name, target string) error {
	info, err := dir.Lstat(name)
	if err := errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	stat := info.Sys().(*syscall.Stat_t)
	if first, seen := c.linked[stat.Ino]; seen && stat.Nlink > 1 && info.Mode().IsRegular() {
		return os.Link(first, target)
	}
	switch info.Mode().Type() {
	case fs.ModeDir:
		return c.folder(ctx, dir, name, target)
	case fs.ModeSymlink:
		err = copyLink(dir, name, target)
	case fs.ModeNamedPipe:
		err = unix.Mkfifo(target, 0o600)
	case 0:
		if err = copyFile(dir, name, target); err == nil && stat.Nlink > 1 {
			c.linked[stat.Ino] = target
		}
		return err
	default:
		return nil // sockets and devices mean nothing in a copy
	}
	if err != nil {
		return err
	}
	return copyAttributes(info, target)
}

func (c copier) folder(ctx context.Context, parent *os.Root, name, target string) error {
	dir, err := parent.OpenRoot(name + "/.") // the suffix refuses a pipe swapped in, which would block
	if err != nil {
		return err
	}
	defer dir.Close()
	from, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	entries, err := from.ReadDir(-1)
	if err := errors.Join(err, os.Mkdir(target, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		// A file that is removed meanwhile is no failure.
		if err := c.entry(ctx, dir, entry.Name(), filepath.Join(target, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(copyAttributes(info, target), copyExtendedAttributes(from, target))
}

func copyLink(dir *os.Root, name, target string) error {
	destination, err := dir.Readlink(name)
	if err != nil {
		return err
	}
	return os.Symlink(destination, target)
}

func copyFile(dir *os.Root, name, target string) error {
	from, err := dir.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s changed its kind while it was being copied", from.Name())
	}
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(copyAroundHoles(from, to, info.Size()), to.Truncate(info.Size()), to.Close()); err != nil {
		return err
	}
	return errors.Join(copyAttributes(info, target), copyExtendedAttributes(from, target))
}

func copyAroundHoles(from, to *os.File, size int64) error {
	for end := int64(0); end < size; {
		start, err := from.Seek(end, unix.SEEK_DATA)
		if err == nil {
			end, err = from.Seek(start, unix.SEEK_HOLE)
		}
		if errors.Is(err, unix.ENXIO) {
			return nil // only a hole is left
		}
		_, fromErr := from.Seek(start, io.SeekStart)
		_, toErr := to.Seek(start, io.SeekStart)
		if err := errors.Join(err, fromErr, toErr); err != nil {
			return err
		}
		if _, err := io.Copy(to, io.LimitReader(from, end-start)); err != nil {
			return err
		}
	}
	return nil
}

func copyAttributes(info fs.FileInfo, target string) error {
	stat := info.Sys().(*syscall.Stat_t)
	err := os.Lchown(target, int(stat.Uid), int(stat.Gid))
	if info.Mode().Type() != fs.ModeSymlink {
		err = errors.Join(err, os.Chmod(target, info.Mode())) // after the owner, which clears setuid
	}
	times := []unix.Timespec{unix.Timespec(stat.Atim), unix.Timespec(stat.Mtim)}
	return errors.Join(err, unix.UtimesNanoAt(unix.AT_FDCWD, target, times, unix.AT_SYMLINK_NOFOLLOW))
}

// copyExtendedAttributes brings ACLs and capabilities too. It comes after the owner, which clears the latter.
func copyExtendedAttributes(from *os.File, target string) error {
	names, err := xattr.FList(from)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	for _, name := range names {
		value, err := xattr.FGet(from, name)
		if err == nil {
			err = xattr.LSet(target, name, value)
		}
		if err != nil && !errors.Is(err, xattr.ENOATTR) { // removed meanwhile
			return err
		}
	}
	return err
}
