package transfer

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"path"

	"github.com/pkg/sftp"
)

// Small files cost round trips, so many travel together. A large one fills the connection by itself.
const (
	smallAtOnce = 64
	largeAtOnce = 2
	largeFile   = 1 << 20
)

func (c *copier) copyFiles(ctx context.Context) {
	var small, large, links []entry
	for _, file := range c.files {
		switch {
		case file.Mode()&fs.ModeSymlink != 0:
			links = append(links, file)
		case file.Size() < largeFile:
			small = append(small, file)
		default:
			large = append(large, file)
		}
	}
	copyFile := func(file entry) error {
		return c.place(file, func(partial string) error { return c.write(ctx, file, partial) })
	}
	c.each(ctx, small, smallAtOnce, copyFile)
	c.each(ctx, large, largeAtOnce, copyFile)
	// Links come last, so that nothing is written through one.
	c.each(ctx, links, smallAtOnce, func(link entry) error {
		target, err := c.source.ReadLink(link.from)
		if err != nil {
			return err
		}
		return c.place(link, func(partial string) error { return c.target.Symlink(target, partial) })
	})
}

// place has build make something under a temporary name, and then gives it the real one.
func (c *copier) place(e entry, build func(partial string) error) error {
	partial := path.Join(path.Dir(e.name), ".yurt-partial-"+rand.Text()[:10])
	err := build(partial)
	if err == nil {
		err = c.target.Rename(partial, e.name)
	}
	if err != nil {
		_ = c.target.Remove(partial) // it may never have been made
		return err
	}
	c.progress.Files.Add(1)
	return nil
}

func (c *copier) write(ctx context.Context, file entry, name string) error {
	in, err := c.source.open(file.from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := c.target.create(name)
	if err != nil {
		return err
	}
	// The mode comes first, so that a private file is never readable by others.
	if err = out.Chmod(file.Mode().Perm()); err == nil {
		err = meter{ctx, c.progress, in, out, file.Size()}.pour()
	}
	if err = cmp.Or(err, out.Close()); err != nil {
		return err
	}
	return c.target.Chtimes(name, file.ModTime(), file.ModTime())
}

// meter stands for either end of a copy. It counts the bytes, and stops them when ctx ends.
type meter struct {
	ctx      context.Context
	progress *Progress
	in       io.Reader
	out      io.Writer
	size     int64
}

func (m meter) pour() (err error) {
	// SFTP keeps many requests in flight only when it drives the copy itself. For a small file, its buffers cost more.
	switch download, isDownload := m.in.(*sftp.File); {
	case m.size < largeFile:
		_, err = io.CopyBuffer(m, struct{ io.Reader }{m.in}, make([]byte, max(m.size+1, 4<<10)))
	case isDownload:
		_, err = download.WriteTo(m)
	default:
		_, err = io.Copy(m.out, m)
	}
	return err
}

func (m meter) Read(p []byte) (int, error)  { return m.count(m.in.Read(p)) }
func (m meter) Write(p []byte) (int, error) { return m.count(m.out.Write(p)) }

// Size tells SFTP how many requests are worth sending at once.
func (m meter) Size() int64 { return m.size }

func (m meter) count(n int, err error) (int, error) {
	m.progress.Bytes.Add(int64(n))
	return n, cmp.Or(m.ctx.Err(), err)
}
