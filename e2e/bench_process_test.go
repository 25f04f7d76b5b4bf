package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// gauge reads one of the server's metrics.
func (s *yurtServer) gauge(b *testing.B, name string) float64 {
	metrics := wantGet(b, 200, s.URL+"/metrics", bearer(s.Admin)...).Text(b)
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (\S+)$`).FindStringSubmatch(metrics)
	if found == nil {
		b.Fatalf("the server has no metric %s", name)
	}
	return must(strconv.ParseFloat(found[1], 64))(b)
}

// stat reads a field of the kernel's account of the server, numbered as in proc(5). Asking the server would disturb it.
func (s *yurtServer) stat(b *testing.B, field int) float64 {
	line, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(s.process.Process.Pid), "stat"))
	if err != nil {
		b.Skip("memory and CPU time are read from Linux's /proc:", err)
	}
	return must(strconv.ParseFloat(strings.Fields(string(line))[field-1], 64))(b)
}

// residentMB includes the pages of the program's own file.
func (s *yurtServer) residentMB(b *testing.B) float64 {
	return s.stat(b, 24) * float64(os.Getpagesize()) / 1e6
}

// ownMB leaves those pages out. The kernel shares them, and can drop them at any time.
func (s *yurtServer) ownMB(b *testing.B) float64 {
	status := contentOf(b, "/proc", strconv.Itoa(s.process.Process.Pid), "status")
	return must(strconv.ParseFloat(regexp.MustCompile(`RssAnon:\s*(\d+) kB`).FindStringSubmatch(status)[1], 64))(b) * 1024 / 1e6
}

func (s *yurtServer) cpuSeconds(b *testing.B) float64 {
	const ticksPerSecond = 100
	return (s.stat(b, 14) + s.stat(b, 15)) / ticksPerSecond
}

func bearer(u *user) []string { return []string{"Authorization", "Bearer " + u.Token} }

// profile saves the server's heap and its use of the CPU over the next seconds, if YURT_PROFILES names a folder.
func (s *yurtServer) profile(b *testing.B, name string, seconds int) {
	dir := os.Getenv("YURT_PROFILES")
	if dir == "" {
		return
	}
	var saving sync.WaitGroup
	b.Cleanup(saving.Wait)
	for kind, path := range map[string]string{"heap": "heap", "cpu": "profile?seconds=" + strconv.Itoa(seconds)} {
		fetch := exec.Command("curl", "-fsS", "-H", "Authorization: Bearer "+s.Admin.Token, "-o", filepath.Join(dir, name+"."+kind), s.URL+"/debug/pprof/"+path)
		saving.Go(func() {
			if output, err := fetch.CombinedOutput(); err != nil {
				b.Logf("no profile of %s: %s", name, output)
			}
		})
	}
}
