package server

import "github.com/yurt-spaces/yurt/nomad"

// NomadPolicy returns the ACL policy that a server with this configuration needs on an existing cluster.
func NomadPolicy(config Config) string { return nomad.Policy(config.namespaces()) }

// NomadNodePolicy returns the optional ACL policy with which a server shows and administers nodes.
func NomadNodePolicy(readOnly bool) string { return nomad.NodePolicy(readOnly) }
