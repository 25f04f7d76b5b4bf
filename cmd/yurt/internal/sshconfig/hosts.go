package sshconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
	"golang.org/x/crypto/ssh"
)

// Space returns the space that NAME.yurt or NAME.OWNER.yurt stands for. Any other text is returned as it is.
func Space(host string) string {
	name, isHost := strings.CutSuffix(strings.ToLower(host), Suffix)
	if isHost && !strings.Contains(name, "@") {
		return strings.Replace(name, ".", "@", 1) // a space's name has no dots
	}
	return name
}

var plainHost = regexp.MustCompile(`^[a-z0-9._@-]+$`)

// Trust makes key the only one for host in the known_hosts file at path. The proxy
// calls it before it relays a byte, and OpenSSH reads the file only after the greeting.
func Trust(path, host string, key ssh.PublicKey) error {
	if host = strings.ToLower(host); !plainHost.MatchString(host) {
		return fmt.Errorf("%q is not a space's host name", host)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock") // an editor opens several connections at once
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	line, lines := host+" "+string(ssh.MarshalAuthorizedKey(key)), slices.Collect(strings.Lines(string(text)))
	if slices.Contains(lines, line) {
		return nil
	}
	others := slices.DeleteFunc(lines, func(old string) bool { return strings.HasPrefix(old, host+" ") })
	return atomic.WriteFile(path, strings.NewReader(line+strings.Join(others, "")))
}
