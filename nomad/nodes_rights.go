package nomad

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Right is a rule of Policy or NodePolicy.
type Right wire.MissingRight

// The rights that the cluster's overview and its administration take.
var (
	ReadNodes   = Right{Rule: `node { policy = "read" }`, For: "see nodes"}
	WriteNodes  = Right{Rule: `node { policy = "write" }`, For: "drain or remove a node, or put it in or out of service"}
	ReadPools   = Right{Rule: `node_pool "*" { policy = "read" }`, For: "see node pools"}
	WritePools  = Right{Rule: `node_pool "*" { policy = "write" }`, For: "create or delete a node pool"}
	readPlugins = Right{Rule: pluginRight, For: "see storage plugins"}
)

// Lack is a refusal for want of a known right.
type Lack struct {
	Right
	cause error
}

// Lacking returns the error that says that the token lacks the right.
func (r Right) Lacking() error {
	return &Lack{r, &Refusal{Status: http.StatusForbidden, Body: api.PermissionDeniedErrorContent}}
}

func (l *Lack) Error() string {
	return fmt.Sprintf("to %s, Yurt's Nomad token needs %s; `yurt admin nomad-policy` prints the policies, and with --nodes that for nodes", l.For, l.Rule)
}

func (l *Lack) Unwrap() error { return l.cause }

// explain names the right in a refusal for want of it.
func (r Right) explain(err error) error {
	if lacksRight(err) {
		return &Lack{r, err}
	}
	return err
}

// MissingNodeRights lists the rights to change nodes and pools that the token lacks. It changes
// nothing: no node has the ID that it names, and Nomad lets nobody delete the default pool.
func (c *Client) MissingNodeRights(ctx context.Context) (missing []Right, err error) {
	for _, err := range []error{c.SetInService(ctx, absentUUID, true), c.DeleteNodePool(ctx, DefaultPool)} {
		if lack, lacks := errors.AsType[*Lack](err); lacks {
			missing = append(missing, lack.Right)
		} else if err != nil && !IsRefusal(err) {
			return nil, err
		}
	}
	return missing, nil
}
