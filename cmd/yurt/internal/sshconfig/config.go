// Package sshconfig keeps Yurt's entry in a person's OpenSSH configuration, and Yurt's
// own known_hosts file. It changes no line but its own, and when in doubt none at all.
package sshconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
)

const (
	// Suffix ends the host name of every space.
	Suffix = ".yurt"

	begin     = "# Begin Yurt: written by `yurt ssh-config`. Put your own settings outside this block."
	end       = "# End Yurt"
	everyHost = "Host *"
	bom       = "\ufeff"
)

// Entry returns the block that sends every space's host name through program.
func Entry(program, knownHosts string) (string, error) {
	program, knownHosts = filepath.ToSlash(program), filepath.ToSlash(knownHosts)
	for _, path := range []string{program, knownHosts} {
		if strings.ContainsAny(path, "\"\\\r\n") || strings.Contains(path, "${") {
			return "", fmt.Errorf("OpenSSH's configuration cannot name the path %q", path)
		}
	}
	escape := strings.NewReplacer("%", "%%").Replace
	return strings.Join([]string{
		begin,
		"Host *" + Suffix,
		"  ProxyCommand " + quote(escape(program)) + " ssh --stdio --known-hosts " + quote(escape(knownHosts)) + " " + quote("%h"),
		`  UserKnownHostsFile "` + escape(knownHosts) + `"`,
		"  StrictHostKeyChecking yes",
		"  HostKeyAlgorithms ssh-ed25519",
		"  UpdateHostKeys no",
		"  CheckHostIP no",
		// Settings meant for other hosts must not change the name that the key is filed under.
		"  HostName %h",
		"  Port 22",
		"  CanonicalizeHostname no",
		// The block comes first, since the first value wins. What followed must still apply to all.
		everyHost,
		end,
	}, "\n") + "\n", nil
}

// quote makes one word of a ProxyCommand, which a shell reads except on Windows.
func quote(word string) string {
	if runtime.GOOS == "windows" {
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Update puts entry in the configuration file at path, in place of an earlier one.
// An empty entry removes it.
func Update(path, entry string) (changed bool, err error) {
	path, old, writable, err := load(path)
	if err != nil {
		return false, err
	}
	updated, err := replace(old, entry)
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	if updated == old {
		return false, nil
	}
	if !writable {
		return false, fmt.Errorf("%s is read-only", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return true, atomic.WriteFile(path, strings.NewReader(updated))
}

// load reads the file that path leads to, so that a link stays a link.
func load(path string) (target, text string, writable bool, err error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, "", true, nil
	}
	if target, err = filepath.EvalSymlinks(path); err != nil {
		return "", "", false, fmt.Errorf("cannot follow %s: %w", path, err)
	}
	info, err := os.Stat(target)
	if err != nil {
		return "", "", false, err
	}
	if !info.Mode().IsRegular() {
		return "", "", false, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := os.ReadFile(target)
	return target, string(data), info.Mode()&0o200 != 0, err
}

func replace(text, entry string) (string, error) {
	if strings.ContainsRune(text, 0) {
		return "", errors.New("this is not UTF-8 text")
	}
	body := strings.TrimPrefix(text, bom)
	if strings.Contains(body, "\r\n") {
		entry = strings.ReplaceAll(entry, "\n", "\r\n")
	}
	lines := slices.Collect(strings.Lines(body))
	from, to, err := findBlock(lines)
	if err != nil {
		return "", err
	}
	if entry == "" && to > 0 && wouldCapture(lines[:from], lines[to:]) {
		entry = lines[to-2] // the block's everyHost
	}
	return text[:len(text)-len(body)] + strings.Join(slices.Replace(lines, from, to, entry), ""), nil
}

// findBlock returns the lines that Yurt wrote, or the empty range at the top.
func findBlock(lines []string) (from, to int, err error) {
	is := func(marker string) func(string) bool {
		return func(line string) bool { return strings.TrimSpace(line) == marker }
	}
	from = slices.IndexFunc(lines, is(begin))
	if from < 0 {
		return 0, 0, nil
	}
	model, _ := Entry("", "")
	to = from
	for want := range strings.Lines(model) {
		if to == len(lines) || !sameSetting(lines[to], want) {
			return 0, 0, fmt.Errorf("line %d: Yurt's block, from line %d, has been edited; keep what is yours, delete the rest of it, and try again", to+1, from+1)
		}
		to++
	}
	if again := slices.IndexFunc(lines[to:], is(begin)); again >= 0 {
		return 0, 0, fmt.Errorf("line %d: Yurt's block is here a second time; delete one, and try again", to+again+1)
	}
	return from, to, nil
}

// sameSetting overlooks spacing, and the paths, which differ between installations.
func sameSetting(line, want string) bool {
	if name := keyword(want); name == "proxycommand" || name == "userknownhostsfile" {
		return keyword(line) == name
	}
	return slices.Equal(strings.Fields(line), strings.Fields(want))
}

// keyword is the setting that a line makes, in lower case, or "".
func keyword(line string) string {
	words := strings.Fields(strings.ReplaceAll(line, "=", " "))
	if len(words) == 0 || strings.HasPrefix(words[0], "#") {
		return ""
	}
	return strings.ToLower(words[0])
}

// wouldCapture reports whether a section in before would take over settings at the start of after.
func wouldCapture(before, after []string) bool {
	startsSection := func(line string) bool { return keyword(line) == "host" || keyword(line) == "match" }
	next := slices.IndexFunc(after, func(line string) bool { return keyword(line) != "" })
	return slices.ContainsFunc(before, startsSection) && next >= 0 && !startsSection(after[next])
}
