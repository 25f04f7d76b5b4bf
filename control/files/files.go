// Package files lists, reads and writes the files of a space for the dashboard and the
// API, over its agent's SFTP. Contents are streamed, and nothing that a space sends is trusted.
package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pkg/sftp"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/spaces"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
)

const (
	packetSize = protocol.FilePacket
	// largestListing bounds the memory that one folder takes. It holds over 100,000 names.
	largestListing = 32 << 20
	longestReason  = 300
)

// Service is the use cases of files. A relative path starts at the space's home.
type Service struct{ Spaces *spaces.Service }

// disk is the file system of one space, for as long as the context that opened it.
type disk struct {
	*sftp.Client
	replies *meter
}

func (s *Service) open(ctx context.Context, who model.Actor, ref string) (disk, error) {
	stream, err := s.Spaces.Open(ctx, who, ref, protocol.Request{Kind: protocol.KindFiles})
	if err != nil {
		return disk{}, err
	}
	replies := &meter{from: stream}
	// A malformed reply can make the client panic. Without concurrent reads that happens in the request's own goroutine.
	client, err := sftp.NewClientPipe(replies, stream, sftp.MaxPacketUnchecked(packetSize), sftp.UseConcurrentReads(false))
	return disk{client, replies}, explain(err, "the space's files")
}

// meter fails once more has been read than it was last allowed. An allowance of 0 is no limit.
type meter struct {
	from          io.Reader
	read, allowed atomic.Int64
}

var errTooLong = errors.New("it holds too many names")

func (m *meter) Read(p []byte) (int, error) {
	if allowed := m.allowed.Load(); allowed != 0 && m.read.Load() > allowed {
		return 0, errTooLong
	}
	n, err := m.from.Read(p)
	m.read.Add(int64(n))
	return n, err
}

// entries lists a folder, without any name that would lead out of it.
func (d disk) entries(folder string) ([]fs.FileInfo, error) {
	limit := d.replies.read.Load() + largestListing
	d.replies.allowed.Store(limit)
	defer d.replies.allowed.Store(0)
	entries, err := d.ReadDir(folder)
	if d.replies.read.Load() > limit {
		return nil, errTooLong
	}
	return slices.DeleteFunc(entries, func(entry fs.FileInfo) bool {
		name := entry.Name()
		return name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00")
	}), err
}

// find returns the absolute form of a path, and what is there. It follows links.
func (d disk) find(name string) (string, fs.FileInfo, error) {
	absolute, err := d.RealPath(cmp.Or(name, "."))
	if err != nil {
		return "", nil, explain(err, name)
	}
	info, err := d.Stat(absolute)
	return path.Clean(absolute), info, explain(err, name)
}

// explain gives a space's error a kind, and makes its text safe to show.
func explain(err error, name string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return model.NotFound("file or folder", name)
	case errors.Is(err, fs.ErrPermission):
		return model.Errorf(model.ErrConflict, "%q: permission denied", name)
	}
	return model.Errorf(model.ErrConflict, "%.300q: %s", name, plain.Text(err.Error(), longestReason))
}

// Home returns the absolute path of a space's home.
func (s *Service) Home(ctx context.Context, who model.Actor, ref string) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d, err := s.open(ctx, who, ref)
	if err != nil {
		return "", err
	}
	home, _, err := d.find(".")
	return home, err
}

// List returns the contents of a folder.
func (s *Service) List(ctx context.Context, who model.Actor, ref, name string) (wire.Folder, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d, err := s.open(ctx, who, ref)
	if err != nil {
		return wire.Folder{}, err
	}
	absolute, info, err := d.find(name)
	if err != nil {
		return wire.Folder{}, err
	}
	if !info.IsDir() {
		return wire.Folder{}, model.Errorf(model.ErrInvalid, "%q is not a folder", name)
	}
	entries, err := d.entries(absolute)
	var folders, others []wire.Entry
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	for _, info := range entries {
		entry := wire.Entry{Name: info.Name(), Kind: cmp.Or(kinds[info.Mode().Type()], wire.OtherEntry), Size: max(info.Size(), 0), Modified: info.ModTime()}
		if info.IsDir() {
			folders = append(folders, entry)
		} else {
			others = append(others, entry)
		}
	}
	return wire.Folder{Path: absolute, Entries: wire.List(append(folders, others...))}, explain(err, name)
}

var kinds = map[fs.FileMode]wire.EntryKind{0: wire.FileEntry, fs.ModeDir: wire.FolderEntry, fs.ModeSymlink: wire.LinkEntry}

// pour is io.Copy that keeps to plain reads and writes, so that every error of the source counts.
func pour(to io.Writer, from io.Reader, buffer []byte) error {
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer)
	return err
}
