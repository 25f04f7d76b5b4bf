package accounts

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
)

const (
	codePeriod    = 30 // seconds
	keySize       = 20 // bytes, as RFC 4226 recommends
	recoveryCodes = 10
)

var (
	errWrongCode   = wire.FieldErrors{"code": "is wrong, or has been used; wait for the next one"}
	errNoChallenge = model.Errorf(model.ErrSignedOut, "this sign-in has expired; begin again")
	errTOTPOn      = model.Errorf(model.ErrConflict, "one-time codes are on already; turn them off before setting up another app")
	errTOTPOff     = model.Errorf(model.ErrConflict, "one-time codes are off")
	errNotBegun    = model.Errorf(model.ErrConflict, "no authenticator app is being set up; begin again")
)

// TOTP is the use cases of one-time codes. Their keys are derived from the server's
// secret key, so a copy of the database yields no codes.
type TOTP struct {
	Accounts  *Service
	DeriveKey func(purpose string) ed25519.PrivateKey
}

func (t TOTP) key(username string, app *model.Authenticator) *otp.Key {
	secret := t.DeriveKey("totp " + app.UserID + " " + app.SaltSecret).Seed()[:keySize]
	key, _ := totp.Generate(totp.GenerateOpts{Issuer: "Yurt", AccountName: username, Period: codePeriod, Secret: secret}) // fails only without a name
	return key
}

// Begin gives the caller a new key for an authenticator app. It counts once it is confirmed.
func (t TOTP) Begin(ctx context.Context, who model.Actor) (wire.TOTPKey, error) {
	user, err := t.Accounts.ownAccount(ctx, who)
	if err != nil {
		return wire.TOTPKey{}, err
	}
	if err := maySignIn(user); err != nil {
		return wire.TOTPKey{}, err
	}
	err = t.Accounts.db.Change(ctx, who, func(tx *model.Tx) error {
		if on, err := hasTOTP(tx.Queries, user.ID); err != nil {
			return err
		} else if on {
			return errTOTPOn
		}
		return tx.SaveAuthenticator(&model.Authenticator{UserID: user.ID, SaltSecret: rand.Text()})
	})
	if err != nil {
		return wire.TOTPKey{}, err
	}
	return t.Pending(ctx, who)
}

// Pending returns the key that the caller has yet to confirm. A confirmed key is never shown.
func (t TOTP) Pending(ctx context.Context, who model.Actor) (wire.TOTPKey, error) {
	if _, err := t.Accounts.ownAccount(ctx, who); err != nil {
		return wire.TOTPKey{}, err
	}
	app, err := unconfirmed(t.Accounts.db.Read(ctx), who.UserID)
	if err != nil {
		return wire.TOTPKey{}, err
	}
	key := t.key(who.Name, app)
	return wire.TOTPKey{Secret: key.Secret(), URL: key.URL()}, nil
}

func unconfirmed(q model.Queries, userID string) (*model.Authenticator, error) {
	app, err := q.Authenticator(userID)
	switch {
	case errors.Is(err, model.ErrNotFound):
		return nil, errNotBegun
	case err == nil && app.Confirmed:
		return nil, errTOTPOn
	}
	return app, err
}

// Confirm turns one-time codes on, signs out the caller's other browsers, and returns recovery codes.
func (t TOTP) Confirm(ctx context.Context, who model.Actor, request wire.TOTPConfirmation) (recovery wire.RecoveryCodes, err error) {
	if err := t.Accounts.checkOwnPassword(ctx, who, "password", request.Password); err != nil {
		return recovery, err
	}
	err = t.Accounts.db.Change(ctx, who, func(tx *model.Tx) error {
		app, err := unconfirmed(tx.Queries, who.UserID)
		if err != nil {
			return err
		}
		if !spend(app, t.key(who.Name, app), tidyCode(request.Code), time.Now()) {
			return errWrongCode
		}
		app.Confirmed = true
		for range recoveryCodes {
			code := strings.ToLower(rand.Text()[:10] + "-" + rand.Text()[:10])
			recovery.Codes, app.RecoveryHash = append(recovery.Codes, code), append(app.RecoveryHash, hashSecret(tidyCode(code)))
		}
		return errors.Join(tx.SaveAuthenticator(app), tx.RemoveSignIns(who.UserID, who.TokenID))
	})
	return recovery, err
}

// Disable turns the caller's one-time codes off, given one of them or a recovery code.
func (t TOTP) Disable(ctx context.Context, who model.Actor, code string) error {
	if _, err := t.Accounts.ownAccount(ctx, who); err != nil {
		return err
	}
	return t.withCode(ctx, who, code, func(tx *model.Tx) error { return tx.RemoveAuthenticator(who.UserID) })
}

// Answer trades a challenge and a code for a session.
func (t TOTP) Answer(ctx context.Context, secret, code string, from Origin) (session Credential, err error) {
	challenge, err := t.Accounts.db.Read(ctx).TokenByHash(model.Challenge, hashSecret(secret))
	if err == nil {
		err = t.withCode(ctx, from.actor(challenge.User), code, func(tx *model.Tx) error {
			if err := tx.RemoveToken(challenge.UserID, challenge.ID); err != nil {
				return err
			}
			session, err = signIn(tx, challenge.UserID, model.Session, from)
			return err
		})
	}
	if errors.Is(err, model.ErrNotFound) {
		err = errNoChallenge
	}
	return session, err
}

// withCode spends one of who's codes and runs then, in one change.
func (t TOTP) withCode(ctx context.Context, who model.Actor, typed string, then func(*model.Tx) error) error {
	code := tidyCode(typed)
	if err := t.Accounts.codeAttempts.allowCode(who.Address, who.UserID, len(code) == otp.DigitsSix.Length()); err != nil {
		return err
	}
	err := t.Accounts.db.Change(ctx, who, func(tx *model.Tx) error {
		app, err := tx.Authenticator(who.UserID)
		switch {
		case errors.Is(err, model.ErrNotFound), err == nil && !app.Confirmed:
			return errTOTPOff
		case err != nil:
			return err
		case !spend(app, t.key(who.Name, app), code, time.Now()):
			return errWrongCode
		}
		if err := tx.SaveAuthenticator(app); err != nil {
			return err
		}
		return then(tx)
	})
	if err == nil {
		t.Accounts.codeAttempts.succeeded(who.Address, who.UserID)
	}
	return err
}

// tidyCode drops the spaces and hyphens that group a code for reading.
func tidyCode(typed string) string {
	return strings.ToLower(strings.ReplaceAll(strings.Join(strings.Fields(typed), ""), "-", ""))
}

// spend reports whether a code is good, and marks it as used. The app's clock may be a period off.
func spend(app *model.Authenticator, key *otp.Key, code string, now time.Time) bool {
	if at := slices.Index(app.RecoveryHash, hashSecret(code)); at >= 0 {
		app.RecoveryHash = slices.Delete(app.RecoveryHash, at, at+1)
		return true
	}
	current := now.Unix() / codePeriod
	for step := max(current-1, app.LastStep+1); step <= current+1; step++ {
		if hotp.Validate(code, uint64(step), key.Secret()) {
			app.LastStep = step
			return true
		}
	}
	return false
}

func hasTOTP(q model.Queries, userID string) (bool, error) {
	found, err := q.UsersWithTOTP(userID)
	return len(found) > 0, err
}
