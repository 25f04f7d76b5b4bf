package sshconfig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/internal/needs"
)

var entry, _ = Entry("/opt/my tools/yurt", "/home/a b/known_hosts")

func configFile(t *testing.T, text string, mode os.FileMode) string {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantUpdate(t *testing.T, path, entry string, want bool) {
	t.Helper()
	if changed, err := Update(path, entry); err != nil || changed != want {
		t.Fatalf("changed: %v, %v; want %v", changed, err, want)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("the file holds %q (%v), want %q", got, err, want)
	}
}

// settings is all that OpenSSH would use for a host, or its complaint.
func settings(t *testing.T, path, host string) string {
	output, _ := exec.Command(needs.Program(t, "ssh"), "-G", "-T", "-F", path, host).Output()
	return string(output)
}

func TestOtherHostsKeepTheirSettings(t *testing.T) {
	for name, text := range map[string]string{
		"empty":                   "",
		"settings before any":     "User ana\nPort 2222\n\nHost work\n  User bo\n",
		"no final line end":       "Host work\n  User bo",
		"CRLF":                    "User ana\r\nHost work\r\n  Port 1\r\n",
		"a proxy for all":         "Host *\n  ProxyJump gate\nMatch host work\n  User bo\n",
		"bytes that are not text": "# caf\xe9\nUser ana\n",
		"a stray end":             end + "\nUser ana\n",
	} {
		t.Run(name, func(t *testing.T) {
			path := configFile(t, text, 0o640)
			before := settings(t, path, "work")
			older, _ := Entry("/old/yurt", "/old/known_hosts")
			wantUpdate(t, path, older, true)
			wantUpdate(t, path, entry, true)
			wantUpdate(t, path, entry, false)
			if after := settings(t, path, "work"); after != before || before == "" {
				t.Errorf("another host had\n%s\nand now has\n%s", before, after)
			}
			if got := settings(t, path, "api.yurt"); !strings.Contains(got, "proxycommand '/opt/my tools/yurt' ssh --stdio") {
				t.Errorf("a space has\n%s", got)
			}
			wantUpdate(t, path, "", true)
			wantContent(t, path, text)
			if info, _ := os.Stat(path); info.Mode() != 0o640 {
				t.Errorf("the mode is now %s", info.Mode())
			}
		})
	}
}

func TestRemovalKeepsLaterSettingsForAllHosts(t *testing.T) {
	path := configFile(t, "Host home\n  Port 1\n"+entry+"User ana\n", 0o600)
	wantUpdate(t, path, "", true)
	wantContent(t, path, "Host home\n  Port 1\nHost *\nUser ana\n")
}

func TestDoubtfulFilesAreLeftAlone(t *testing.T) {
	for why, tc := range map[string]struct {
		text string
		mode os.FileMode
	}{
		"line 2":      {begin + "\nHost work\n  User bo\n" + end + "\n", 0o600},
		"line 10":     {strings.Replace(entry, "  Port 22\n", "  ForwardAgent yes\n  Port 22\n", 1), 0o600},
		"line 13":     {strings.TrimSuffix(entry, end+"\n"), 0o600},
		"second time": {entry + "User ana\n" + entry, 0o600},
		"not UTF-8":   {"\xff\xfeH\x00o\x00", 0o600},
		"read-only":   {"User ana\n", 0o400},
	} {
		path := configFile(t, tc.text, tc.mode)
		if _, err := Update(path, entry); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want a refusal with %q", err, why)
		}
		wantContent(t, path, tc.text)
	}
}

func TestALinkStaysALink(t *testing.T) {
	target, link := configFile(t, bom+"User ana\n", 0o600), filepath.Join(t.TempDir(), "config")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	wantUpdate(t, link, entry, true)
	wantContent(t, target, bom+entry+"User ana\n")
	if _, err := os.Readlink(link); err != nil {
		t.Error(err)
	}
}
