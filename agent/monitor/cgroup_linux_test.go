package monitor

import (
	"os"
	"testing"
	"testing/fstest"
	"time"
)

// A machine has one version of cgroups, so both are laid out as files here.
func TestCgroup(t *testing.T) {
	v2 := func(dir, limit string) map[string]string {
		return map[string]string{
			dir + "memory.current": "900\n", dir + "memory.stat": "anon 1\ninactive_file 200\n",
			dir + "memory.max": limit + "\n", dir + "cpu.stat": "usage_usec 2000000\nuser_usec 5\n",
		}
	}
	v1 := func(limit string) map[string]string {
		return map[string]string{
			"memory/memory.usage_in_bytes": "900\n", "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 200\n",
			"memory/memory.limit_in_bytes": limit + "\n", "cpuacct/cpuacct.usage": "2000000000\n",
		}
	}
	const docker = "4:memory:/docker/c\n2:cpu,cpuacct:/docker/c\n0::/\n"
	limited, unlimited := consumption{2 * time.Second, 700, 4096}, consumption{2 * time.Second, 700, 0}
	for rule, tc := range map[string]struct {
		membership  string
		inContainer bool
		files       map[string]string
		want        consumption
	}{
		"v2 in a container":           {"0::/\n", true, v2("", "4096"), limited},
		"v2 named for the allocation": {"0::/nomad.slice/a1.dev.scope\n", false, v2("nomad.slice/a1.dev.scope/", "max"), unlimited},
		"a shared cgroup is not used": {"0::/user.slice\n", false, v2("user.slice/", "4096"), consumption{}},
		"v1 in Docker":                {docker, true, v1("4096"), limited},
		"v1 without a limit":          {docker, true, v1("9223372036854771712"), unlimited},
		"no cgroups are mounted":      {docker, true, nil, consumption{}},
	} {
		root, files := t.TempDir(), fstest.MapFS{}
		for name, text := range tc.files {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if err := os.CopyFS(root, files); err != nil {
			t.Fatal(err)
		}
		got, ok := findCgroup(root, tc.membership, "a1", tc.inContainer).read()
		if got != tc.want || ok != (tc.want != consumption{}) {
			t.Errorf("%s: got %+v, %v, want %+v", rule, got, ok, tc.want)
		}
	}
}
