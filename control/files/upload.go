package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/yurt-spaces/yurt/model"
)

// tidyingTime is how long the stream outlasts a broken upload, to remove the partial file.
const tidyingTime = 2 * time.Second

// Upload writes a file, which appears only once it is whole. One that exists is kept unless replace is set.
func (s *Service) Upload(ctx context.Context, who model.Actor, ref, name string, replace bool, content io.Reader) error {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(tidyingTime, cancel) })()
	d, err := s.open(lasting, who, ref)
	if err != nil {
		return err
	}
	old, err := d.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return explain(err, name)
	case !old.Mode().IsRegular():
		return model.Errorf(model.ErrConflict, "%q exists and is not a plain file", name)
	case !replace:
		return model.Errorf(model.ErrConflict, "%q exists already; choose to replace it", name)
	}
	partial := path.Join(path.Dir(name), ".yurt-partial-"+model.NewID())
	if err = errors.Join(d.write(partial, old, content), ctx.Err()); err == nil {
		err = d.PosixRename(partial, name)
	}
	if err != nil {
		_ = d.Remove(partial) // the first error is the one to tell
	}
	return explain(err, name)
}

// write makes a new file, with the permissions of the one that it is to replace, if any.
func (d disk) write(name string, old fs.FileInfo, content io.Reader) error {
	file, err := d.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return err
	}
	if old != nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = pour(file, content, make([]byte, packetSize))
	}
	return errors.Join(err, file.Close())
}
