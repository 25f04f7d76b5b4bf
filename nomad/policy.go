package nomad

import (
	"fmt"
	"strings"
)

// Policy returns the least ACL policy with which Yurt can do its work in these namespaces.
func Policy(namespaces []string) string {
	var policy strings.Builder
	for _, namespace := range namespaces {
		fmt.Fprintf(&policy, namespacePolicy, namespace)
	}
	return policy.String() + clusterPolicy
}

const namespacePolicy = `namespace %q {
  capabilities = [
    "list-jobs", "read-job", "submit-job", "read-logs",
    "alloc-exec", # starts the agent beside an image's own entrypoint
    "csi-list-volume", "csi-read-volume", "csi-write-volume", "csi-mount-volume",
    "host-volume-read", "host-volume-create", "host-volume-delete",
  ]

  # Secrets for tasks. Yurt cannot read them back.
  variables {
    path "nomad/jobs/` + namePrefix + `*" {
      capabilities = ["write", "destroy"]
    }
  }
}

`

const clusterPolicy = `plugin {
  policy = "read"
}

# Keeps new host volumes and warm spaces off nodes that are out of service.
node {
  policy = "read"
}

# The spaces' own host volumes. Add a block for each other one that a template mounts.
host_volume "` + namePrefix + `*" {
  policy = "write"
}
`

// NodePolicy returns the optional ACL policy with which Yurt shows node pools and,
// unless readOnly, administers them and the nodes. Spaces need none of it.
func NodePolicy(readOnly bool) string {
	if readOnly {
		return fmt.Sprintf(nodePolicy, "read")
	}
	return fmt.Sprintf(nodePolicy, "write")
}

const nodePolicy = `node {
  policy = %[1]q
}

node_pool "*" {
  policy = %[1]q
}
`
