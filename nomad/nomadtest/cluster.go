package nomadtest

import (
	"testing"

	"github.com/hashicorp/nomad/api"
)

// The namespaces of a Cluster. A policy is expected to allow the first two.
const (
	SpacesNamespace    = "spaces"
	TeamNamespace      = "team"
	ForbiddenNamespace = "other"
)

// Cluster stands for someone's existing cluster: ACLs, several namespaces, and mutual
// TLS on the HTTP API. StopServer begins an outage, and Start ends it.
type Cluster struct {
	*Nomad
	RestrictedToken string // holds the policy given to StartCluster, and no other
}

// StartCluster runs a cluster until the test ends. The policy is in Nomad's ACL language.
func StartCluster(t testing.TB, policy string, opts Options) *Cluster {
	t.Helper()
	n := start(t, opts, true)
	for _, name := range []string{SpacesNamespace, TeamNamespace, ForbiddenNamespace} {
		_, err := n.API().Namespaces().Register(&api.Namespace{Name: name}, nil)
		check(t, err)
	}
	_, err := n.API().ACLPolicies().Upsert(&api.ACLPolicy{Name: "yurt", Rules: policy}, nil)
	check(t, err)
	token, _, err := n.API().ACLTokens().Create(&api.ACLToken{Name: "yurt", Type: "client", Policies: []string{"yurt"}}, nil)
	check(t, err)
	return &Cluster{Nomad: n, RestrictedToken: token.SecretID}
}

// Env returns the NOMAD_* variables, as NAME=value, of a caller with the restricted token.
func (c *Cluster) Env() []string {
	return []string{
		"NOMAD_ADDR=" + c.Address,
		"NOMAD_TOKEN=" + c.RestrictedToken,
		"NOMAD_CACERT=" + c.TLS.CACert,
		"NOMAD_CLIENT_CERT=" + c.TLS.ClientCert,
		"NOMAD_CLIENT_KEY=" + c.TLS.ClientKey,
	}
}
