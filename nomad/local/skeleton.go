package local

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed bashrc
var bashrc string

// borrowed are the parts of the host's /etc that the programs in /usr need.
var borrowed = []string{
	"alternatives", "ld.so.cache", "localtime", "os-release", "protocols", "services", "mime.types", "inputrc", "terminfo",
	"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates/extracted",
	"pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf", "pki/ca-trust/extracted", "crypto-policies",
	"fonts", "java*", "python3*", "vim",
}

// buildSkeleton writes the root folder of exec tasks: links into /usr, which a task
// mounts, and a small /etc. Nomad's default, a copy of the host, takes many seconds.
// It holds copies because Nomad hard-links it into tasks, which must not reach the host's files.
func (n *Node) buildSkeleton() error {
	root := n.path("skeleton")
	errs := []error{os.RemoveAll(root)}
	for _, dir := range []string{"", "etc", "usr", "home", execHome, "var"} {
		errs = append(errs, makeDir(filepath.Join(root, dir), 0o755))
	}
	errs = append(errs, os.Symlink("../tmp", filepath.Join(root, "var", "tmp")))
	for _, name := range []string{"bin", "sbin", "lib", "lib32", "lib64"} {
		if target, err := os.Readlink("/" + name); err == nil {
			errs = append(errs, os.Symlink(target, filepath.Join(root, name)))
		}
	}
	for name, text := range n.ownEtc() {
		errs = append(errs, writePublic(filepath.Join(root, "etc", name), []byte(text)))
	}
	for _, pattern := range borrowed {
		matches, _ := filepath.Glob("/etc/" + pattern) // the patterns are well formed
		for _, match := range matches {
			errs = append(errs, makeParents(root, match), copyPublic(match, root))
		}
	}
	return errors.Join(errs...)
}

func (n *Node) ownEtc() map[string]string {
	user := n.machine.user
	hostname, _ := os.Hostname()
	resolvers, _ := os.ReadFile("/etc/resolv.conf")
	// systemd's resolver listens on the host's loopback, which a bridged task cannot reach.
	if upstream, err := os.ReadFile("/run/systemd/resolve/resolv.conf"); err == nil && n.machine.cniPath != "" {
		resolvers = upstream
	}
	return map[string]string{
		"passwd":        fmt.Sprintf("root:x:0:0::/root:/bin/bash\n%s:x:%s:%s::%s:/bin/bash\n", execUser, user.Uid, user.Gid, execHome),
		"group":         fmt.Sprintf("root:x:0:\nnogroup:x:%s:\n", user.Gid),
		"hosts":         fmt.Sprintf("127.0.0.1 localhost %s\n::1 localhost\n", hostname),
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
		"resolv.conf":   string(resolvers),
		"bash.bashrc":   bashrc,
		"profile":       "if [ -n \"$BASH\" ] && [ -n \"$PS1\" ]; then . /etc/bash.bashrc; fi\n",
	}
}

// copyPublic copies what every user of the host may read to the same path under root.
func copyPublic(source, root string) error {
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		copied, public := filepath.Join(root, path), info.Mode()&0o004 != 0
		switch {
		case info.IsDir() && !public:
			return filepath.SkipDir
		case info.IsDir():
			return makeDir(copied, 0o755)
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(path)
			if err != nil || strings.HasPrefix(target, "/usr/share/man/") {
				return err // most alternatives are manual pages, and each link slows every start
			}
			return os.Symlink(target, copied)
		case info.Mode().IsRegular() && public:
			content, err := os.ReadFile(path)
			return errors.Join(err, writePublic(copied, content))
		}
		return nil
	})
}

func makeParents(root, path string) error {
	parent := filepath.Dir(path)
	if parent == "/" {
		return nil
	}
	return errors.Join(makeParents(root, parent), makeDir(filepath.Join(root, parent), 0o755))
}

func writePublic(path string, content []byte) error {
	return errors.Join(os.WriteFile(path, content, 0o644), os.Chmod(path, 0o644))
}
