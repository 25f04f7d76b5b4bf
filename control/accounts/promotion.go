package accounts

import (
	"cmp"
	"errors"

	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// AfterPromotion ends the credentials of a user that would now give their makers more power
// than those hold. Call it when the user's role, or what it carries, may have grown.
func AfterPromotion(tx *model.Tx, user *model.User) error {
	tokens, err := tx.Tokens(user.ID, model.APIToken)
	if err != nil {
		return err
	}
	for _, token := range tokens {
		err := makersOutrank(tx.Queries, token, user)
		if errors.Is(err, model.ErrForbidden) || errors.Is(err, model.ErrNotFound) {
			err = tx.RemoveToken(user.ID, token.ID)
		}
		if err != nil {
			return err
		}
	}
	return tx.RemoveLinks(user.ID) // a link does not record who made it
}

// makersOutrank refuses a token that one of its makers could not make today.
func makersOutrank(q model.Queries, token model.Token, user *model.User) error {
	for _, id := range token.Makers.Names() {
		maker, err := q.User(id)
		if err != nil {
			return err
		}
		if maker.Suspended {
			return model.ErrForbidden
		}
		who, err := q.ActorOf(maker)
		if err != nil {
			return err
		}
		if err := cmp.Or(access.Require(who, access.ManageUsers), access.Outranks(q, who, user)); err != nil {
			return err
		}
	}
	return nil
}
