package nomad

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/hashicorp/nomad/api"
)

// ErrUnknownKey means that an identity may be signed with a key newer than those given.
var ErrUnknownKey = errors.New("the identity is signed with an unknown key")

// SigningKeys are the public keys with which Nomad signs workload identities.
type SigningKeys = jose.JSONWebKeySet

// Identity is what Nomad vouches for about a task.
type Identity struct {
	JobRef
	AllocID string
}

// SigningKeys fetches Nomad's current keys.
func (c *Client) SigningKeys(ctx context.Context) (SigningKeys, error) {
	return call(ctx, callTimeout, "", func(options *api.QueryOptions, _ *api.WriteOptions) (keys SigningKeys, err error) {
		// Raw.Query would fail on this reply, which lacks Nomad's index headers.
		body, err := c.calls.Raw().Response("/.well-known/jwks.json", options)
		if err != nil {
			return keys, err
		}
		defer body.Close()
		err = json.NewDecoder(body).Decode(&keys)
		return keys, err
	})
}

// audience keeps one installation's agents from signing in to another.
func (c *Client) audience() string { return namePrefix + c.config.Installation }

// Verify checks an agent's workload identity without asking Nomad. A signature
// cannot show that the allocation is still the space's current one: check that too.
func (c *Client) Verify(token string, keys SigningKeys) (Identity, error) {
	parsed, err := jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.RS256, jose.EdDSA})
	if err != nil {
		return Identity{}, err
	}
	if len(keys.Key(parsed.Headers[0].KeyID)) == 0 {
		return Identity{}, ErrUnknownKey
	}
	var claims struct {
		jwt.Claims
		Namespace string `json:"nomad_namespace"`
		JobID     string `json:"nomad_job_id"`
		AllocID   string `json:"nomad_allocation_id"`
	}
	if err := parsed.Claims(keys, &claims); err != nil {
		return Identity{}, err
	}
	if err := claims.Validate(jwt.Expected{AnyAudience: jwt.Audience{c.audience()}, Time: time.Now()}); err != nil {
		return Identity{}, err
	}
	spaceID, ours := c.SpaceOf(claims.JobID)
	if !ours {
		return Identity{}, errors.New("the identity is not that of a space")
	}
	return Identity{JobRef{spaceID, claims.Namespace}, claims.AllocID}, nil
}
