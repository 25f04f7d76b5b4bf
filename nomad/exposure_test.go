package nomad

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/nomad/nomadtest"
	"github.com/yurt-spaces/yurt/templates"
)

func TestExposure(t *testing.T) {
	server := nomadtest.Start(t, nomadtest.Options{ServerOnly: true})
	client, err := New(Config{Address: server.Address, Token: server.Token, Namespaces: []string{"default"}})
	if err != nil {
		t.Fatal(err)
	}
	const hostVolume = "volume \"v\" {\ntype = \"host\"\nsource = \"srv\"\nread_only = %v\n}"
	for rule, tc := range map[string]struct{ driver, config, group, want string }{
		"a plain container reaches nothing":      {"docker", `privileged = false`, "", ""},
		"raw_exec does not isolate":              {"raw_exec", "", "", "no-isolation"},
		"nor does a driver that is not known":    {"homemade", "", "", "no-isolation"},
		"exec is on the host's network":          {"exec", "", "", "host-network"},
		"unless its group has a bridge":          {"exec", "", `network { mode = "bridge" }`, ""},
		"a container can ask for it":             {"docker", `network_mode = "host"`, "", "host-network"},
		"or for another container's":             {"podman", `network_mode = "container:x"`, "", "host-network"},
		"or leave that to run time":              {"docker", `network_mode = "${NOMAD_META_mode}"`, "", "host-network"},
		"privileged mode, also as text":          {"docker", `privileged = "true"`, "", "privileged"},
		"added capabilities":                     {"docker", `cap_add = ["sys_admin"]`, "", "privileged"},
		"the host's processes":                   {"docker", `pid_mode = "host"`, "", "privileged"},
		"a writable bind":                        {"docker", `volumes = ["/srv:/srv"]`, "", `host-path host path "/srv"`},
		"a read-only bind is only shared":        {"docker", `volumes = ["/srv:/srv:ro,z"]`, "", `host path "/srv"`},
		"but not if it is a socket":              {"docker", `volumes = ["/run/docker.sock:/d:ro"]`, "", `host-path host path "/run/docker.sock"`},
		"or a folder that holds sockets":         {"docker", `volumes = ["/var/run:/d:ro"]`, "", `host-path host path "/var/run"`},
		"the task's own files are its own":       {"docker", `volumes = ["local/a:/a"]`, "", ""},
		"until the path climbs out":              {"docker", `volumes = ["local/../../x:/a"]`, "", `host-path host path "local/../../x"`},
		"a path is followed through meta":        {"docker", `volumes = ["/srv/${NOMAD_META_p}:/a:ro"]`, `meta { p = ".." }`, `host-path host path "/srv/.."`},
		"one that cannot be is a risk":           {"docker", `volumes = ["/srv/${P}:/a:ro"]`, "", `host-path host path "/srv/${P}"`},
		"a mount block":                          {"docker", "mount {\ntype = \"bind\"\nsource = \"/etc\"\n}", "", `host-path host path "/etc"`},
		"a named container volume is shared":     {"docker", `mounts = [{ type = "volume", source = "v" }]`, "", `container volume "v"`},
		"a writable host volume":                 {"docker", "", fmt.Sprintf(hostVolume, false), `host-path volume "srv"`},
		"a read-only host volume is only shared": {"docker", "", fmt.Sprintf(hostVolume, true), `volume "srv"`},
	} {
		hcl := fmt.Sprintf("job \"j\" {\ngroup \"g\" {\n%s\ntask \"t\" {\ndriver = %q\nconfig {\n%s\n}\n}\n}\n}", tc.group, tc.driver, tc.config)
		parsed, err := client.Parse(t.Context(), hcl, "")
		if err != nil {
			t.Fatalf("%s: %v", rule, err)
		}
		job, err := ReadJob(&templates.Rendered{Job: parsed}, "")
		if err != nil {
			t.Fatalf("%s: %v", rule, err)
		}
		var found []string
		for _, risk := range job.Exposure().Risks {
			found = append(found, string(risk.Kind))
		}
		for _, shared := range job.Exposure().Shared {
			if !strings.HasSuffix(shared, " for writing") {
				found = append(found, shared)
			}
		}
		if got := strings.Join(found, " "); got != tc.want {
			t.Errorf("%s: got %q, want %q", rule, got, tc.want)
		}
	}
}
