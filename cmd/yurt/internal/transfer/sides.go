package transfer

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/pkg/sftp"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

// Side is a machine that files are copied from or to. Its paths have forward slashes.
type Side interface {
	Stat(name string) (fs.FileInfo, error)
	ReadDir(name string) ([]fs.FileInfo, error)
	ReadLink(name string) (string, error)
	Mkdir(name string) error
	RealPath(name string) (string, error) // absolute, with links left as they are
	open(name string) (io.ReadCloser, error)
	enter(dir string) (folder, error)
}

// folder is where a copy writes. Its methods are those of os.Root.
type folder interface {
	Lstat(name string) (fs.FileInfo, error)
	Mkdir(name string, perm fs.FileMode) error
	Symlink(target, name string) error
	Chmod(name string, mode fs.FileMode) error
	Chtimes(name string, accessed, modified time.Time) error
	Rename(from, to string) error
	Remove(name string) error
	Close() error
	create(name string) (newFile, error)
}

type newFile interface {
	io.WriteCloser
	Chmod(fs.FileMode) error
}

const createFlags = os.O_WRONLY | os.O_CREATE | os.O_EXCL

// Local is this machine. Whatever names and links a copy meets, it writes only inside its destination.
func Local() Side { return local{} }

type local struct{}

func (local) Stat(name string) (fs.FileInfo, error)   { return os.Stat(name) }
func (local) ReadLink(name string) (string, error)    { return os.Readlink(name) }
func (local) RealPath(name string) (string, error)    { return filepath.Abs(name) }
func (local) Mkdir(name string) error                 { return os.Mkdir(name, 0o700) }
func (local) open(name string) (io.ReadCloser, error) { return os.Open(name) }

func (local) ReadDir(name string) ([]fs.FileInfo, error) {
	dir, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdir(0)
}

func (local) enter(dir string) (folder, error) {
	root, err := os.OpenRoot(dir)
	return localFolder{root}, err
}

type localFolder struct{ *os.Root }

func (f localFolder) create(name string) (newFile, error) {
	return f.OpenFile(name, createFlags, 0o600)
}

// Space is a space to copy from or to, given a stream to its SFTP server.
func Space(stream io.ReadWriteCloser) (Side, error) {
	client, err := sftp.NewClientPipe(stream, stream, sftp.UseFstat(true), sftp.MaxConcurrentRequestsPerFile(16), sftp.UseConcurrentWrites(true), sftp.MaxPacketUnchecked(protocol.FilePacket))
	return remote{client}, err
}

type remote struct{ *sftp.Client }

func (r remote) open(name string) (io.ReadCloser, error) { return r.Open(name) }
func (r remote) enter(dir string) (folder, error)        { return remoteFolder{r.Client, dir}, nil }

type remoteFolder struct {
	client *sftp.Client
	dir    string
}

func (f remoteFolder) at(name string) string                  { return path.Join(f.dir, name) }
func (f remoteFolder) Lstat(name string) (fs.FileInfo, error) { return f.client.Lstat(f.at(name)) }
func (f remoteFolder) Mkdir(name string, _ fs.FileMode) error { return f.client.Mkdir(f.at(name)) }
func (f remoteFolder) Symlink(target, name string) error      { return f.client.Symlink(target, f.at(name)) }
func (f remoteFolder) Rename(from, to string) error {
	return f.client.PosixRename(f.at(from), f.at(to))
}
func (f remoteFolder) Remove(name string) error { return f.client.Remove(f.at(name)) }
func (f remoteFolder) Close() error             { return nil }

func (f remoteFolder) Chmod(name string, mode fs.FileMode) error {
	return f.client.Chmod(f.at(name), mode)
}

func (f remoteFolder) Chtimes(name string, accessed, modified time.Time) error {
	return f.client.Chtimes(f.at(name), accessed, modified)
}

func (f remoteFolder) create(name string) (newFile, error) {
	return f.client.OpenFile(f.at(name), createFlags)
}
