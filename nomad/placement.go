package nomad

import (
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
)

const (
	nodeIDAttribute = "${node.unique.id}"
	// Nomad reads this as "=". Spelt so, a pin stands out among the constraints that it reports as unmet.
	pinOperator = "is"
)

// place keeps a job to the node that it is pinned to, or else draws it to where it last ran.
// Its rules come first: Nomad reports only the first that a node fails, and the template's own
// keep their order around them in a comparison of two versions.
func (j *Job) place(amendment Amendment) {
	switch {
	case amendment.PinnedNode != "":
		j.spec.Constraints = slices.Insert(j.spec.Constraints, 0, api.NewConstraint(nodeIDAttribute, pinOperator, amendment.PinnedNode))
	case amendment.LastNode != "":
		// Nomad averages an affinity with how full a node is. A bonus for one node can lose to a
		// fuller one, but a penalty for all others cannot.
		j.group.Affinities = slices.Insert(j.group.Affinities, 0, api.NewAffinity(nodeIDAttribute, "!=", amendment.LastNode, -100))
	}
}

func isPin(constraint string) bool {
	return strings.HasPrefix(constraint, nodeIDAttribute+" "+pinOperator+" ")
}

// explainPinned says why a pinned job has no node, given what else was wrong with the one node that it may use.
func explainPinned(causes []string) string {
	if len(causes) == 0 {
		return "the node that it is pinned to is down, out of service or outside its pool; an admin can unpin it"
	}
	return "it is pinned to one node, and with that " + strings.Join(causes, "; ")
}
