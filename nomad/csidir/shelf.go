package csidir

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/natefinch/atomic"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A shelf holds volumes or snapshots, each a folder with its files in "data" and a
// record beside them. Items are built and removed in a scratch folder, one rename away.
type shelf struct {
	kind, dir, scratch string
	locks              sync.Map // ID → *sync.Mutex
}

type record struct {
	Capacity int64     `json:"capacity"`
	Source   string    `json:"source,omitempty"` // the snapshot of a restored volume; the volume of a snapshot
	Created  time.Time `json:"created"`
	Targets  []string  `json:"targets,omitempty"` // where the volume may be mounted
}

const recordFile = "record.json"

var (
	validID = regexp.MustCompile(`^[a-z0-9_-]{1,40}-[0-9a-f]{16}$`)
	unsafe  = regexp.MustCompile(`[^a-z0-9_-]+`)
)

// idFor turns any name into a folder name that a person can still recognise.
func idFor(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.40s-%x", unsafe.ReplaceAllString(strings.ToLower(name), "_"), sum[:8])
}

func openShelf(dir, kind string) (*shelf, error) {
	s := &shelf{kind: kind, dir: filepath.Join(dir, kind+"s")}
	s.scratch = filepath.Join(s.dir, ".scratch")
	if err := os.MkdirAll(s.scratch, 0o700); err != nil {
		return nil, err
	}
	abandoned, err := os.ReadDir(s.scratch)
	go func() { // in the background, because it can be large
		for _, entry := range abandoned {
			_ = os.RemoveAll(filepath.Join(s.scratch, entry.Name())) // the next start tries again
		}
	}()
	return s, err
}

func (s *shelf) lock(id string) (unlock func()) {
	entry, _ := s.locks.LoadOrStore(id, new(sync.Mutex))
	mutex := entry.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

func (s *shelf) data(id string) string { return filepath.Join(s.dir, id, "data") }

// read is the gate for IDs from outside: it finds none that idFor could not have made.
func (s *shelf) read(id string) (record, error) {
	var r record
	if id == "" {
		return r, status.Errorf(codes.InvalidArgument, "the %s ID is missing", s.kind)
	}
	text, err := []byte(nil), fs.ErrNotExist
	if validID.MatchString(id) {
		text, err = os.ReadFile(filepath.Join(s.dir, id, recordFile))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return r, status.Errorf(codes.NotFound, "%s %q is not in %s", s.kind, id, s.dir)
	}
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(text, &r)
}

// readWhole also wants the files to be there, so that no one takes an empty folder for them.
func (s *shelf) readWhole(id string) (record, error) {
	r, err := s.read(id)
	if err != nil {
		return r, err
	}
	if info, err := os.Lstat(s.data(id)); err != nil || !info.IsDir() {
		return r, status.Errorf(codes.NotFound, "the files of %s %q have vanished from %s", s.kind, id, s.data(id))
	}
	return r, nil
}

func (s *shelf) update(id string, r record) error { return r.save(filepath.Join(s.dir, id)) }

// add makes an item whose data folder is made by fill.
func (s *shelf) add(id string, r record, fill func(data string) error) error {
	draft, err := os.MkdirTemp(s.scratch, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := errors.Join(fill(filepath.Join(draft, "data")), r.save(draft)); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(s.dir, id))
}

// remove succeeds for an item that is gone already.
func (s *shelf) remove(id string, allow func(record) error) error {
	defer s.lock(id)()
	r, err := s.read(id)
	if missing(err) {
		return nil
	}
	if err == nil {
		err = allow(r)
	}
	if err != nil {
		return err
	}
	doomed := filepath.Join(s.scratch, rand.Text())
	if err := os.Rename(filepath.Join(s.dir, id), doomed); err != nil {
		return err
	}
	return os.RemoveAll(doomed)
}

func (r record) save(dir string) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(dir, recordFile), bytes.NewReader(text))
}

func missing(err error) bool { return status.Code(err) == codes.NotFound }
