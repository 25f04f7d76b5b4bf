package spaces

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

const keyLifetime = 24 * time.Hour

// createOnce is safe to repeat: with the same key, the caller gets the space that the first try made.
func (s *Service) createOnce(ctx context.Context, who model.Actor, owner *model.User, request wire.NewSpace) (wire.Space, error) {
	key := request.IdempotencyKey
	encoded, err := json.Marshal(request)
	if err != nil {
		return wire.Space{}, err
	}
	wanted := &model.CreateKey{UserID: who.UserID, Name: key, Digest: fmt.Sprintf("%x", sha256.Sum256(encoded)), ExpiresAt: model.Now().Add(keyLifetime)}
	return s.retrying(who, func() (*model.Space, error) {
		used, err := s.DB.Read(ctx).CreateKey(who.UserID, key)
		if errors.Is(err, model.ErrNotFound) {
			space, refusal := s.create(ctx, who, owner, request, wanted)
			if refusal == nil {
				return space, nil
			}
			// A twin may have won meanwhile, and taken the key, the name or the last of the quota.
			if used, err = s.DB.Read(ctx).CreateKey(who.UserID, key); err != nil {
				return nil, refusal
			}
		}
		if err != nil {
			return nil, err
		}
		if used.Digest != wanted.Digest {
			return nil, model.Errorf(model.ErrInvalid, "this Idempotency-Key was used for another request")
		}
		return madeBefore(s.DB.Read(ctx), owner, used.SpaceID)
	})
}

func madeBefore(q model.Queries, owner *model.User, spaceID string) (*model.Space, error) {
	space, err := q.Space(spaceID)
	if errors.Is(err, model.ErrNotFound) || err == nil && (!space.OwnedBy(owner.ID) || space.Wanted == model.WantDeleted) {
		return nil, model.Errorf(model.ErrConflict, "the space that this Idempotency-Key made has since been deleted or transferred")
	}
	return space, err
}
