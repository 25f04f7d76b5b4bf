package local

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// longestDir is the longest folder under which the longest socket, a CSI plugin's,
// still fits the 103 bytes that every Unix allows.
const longestDir = 103 - len("/client/state/csi/plugins/00000000-0000-0000-0000-000000000000/csi.sock")

// shorten returns dir, or a link to it when dir is too long to hold sockets. The
// link is the same every time, because Nomad remembers its sockets' paths.
func shorten(dir string) (string, error) {
	if len(dir) <= longestDir {
		return dir, nil
	}
	links := fmt.Sprintf("/tmp/yurt-%d", os.Geteuid())
	if os.Geteuid() == 0 && writable("/run") {
		links = "/run/yurt" // out of reach of other users, and of whatever cleans /tmp
	}
	if err := os.Mkdir(links, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if info, err := os.Lstat(links); err != nil || !info.IsDir() || !ownedByUs(info) || info.Mode().Perm() != 0o700 {
		return "", fmt.Errorf("%s must be a folder private to this user: remove it, or use a shorter data folder", links)
	}
	sum := sha256.Sum256([]byte(dir))
	link := fmt.Sprintf("%s/%x", links, sum[:5])
	if target, _ := os.Readlink(link); target == dir {
		return link, nil
	}
	return link, os.Symlink(dir, link)
}

// makeDir makes a folder with exactly this mode, whatever the umask.
func makeDir(dir string, mode fs.FileMode) error {
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	return os.Chmod(dir, mode)
}

func programPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// replaceFile swaps in new content at once, and leaves equal content alone. A new file is private until it has its mode.
func replaceFile(path string, content []byte, mode fs.FileMode) error {
	if old, err := os.ReadFile(path); err != nil || !bytes.Equal(old, content) {
		if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return os.Chmod(path, mode)
}
