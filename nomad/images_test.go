package nomad

import (
	"fmt"
	"testing"

	"github.com/hashicorp/nomad/api"
)

func TestEachImageKeepsToItsOwnNodes(t *testing.T) {
	for rule, tc := range map[string]struct {
		images []Image
		want   string
	}{
		"what all share is the job's": {[]Image{{NodePool: "gpu", Datacenters: []string{"a"}}, {NodePool: "gpu", Datacenters: []string{"a"}}}, "gpu [a];;"},
		"pools that differ":           {[]Image{{}, {NodePool: "gpu"}, {NodePool: AnyPool}}, "all []; ${node.pool} = default; ${node.pool} = gpu;"},
		"datacenters that differ":     {[]Image{{Datacenters: []string{"eu.*", "us"}}, {}}, ` [*]; ${node.datacenter} regexp ^(eu\..*|us)$;`},
	} {
		spec := &api.Job{}
		images := spanNodes(spec, tc.images)
		got := fmt.Sprint(*spec.NodePool, " ", spec.Datacenters)
		for _, image := range images {
			got += ";"
			for _, c := range image.Constraints {
				got += fmt.Sprintf(" %s %s %s", c.LTarget, c.Operand, c.RTarget)
			}
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", rule, got, tc.want)
		}
	}
}
