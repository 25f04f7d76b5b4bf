package accounts

import (
	"fmt"
	"testing"
)

func TestOnlyWrongPasswordsUseUpAnAddress(t *testing.T) {
	a := newAttempts()
	for i := range 3 * guessesPerAddress {
		want(t, "a sign-in that will succeed", a.allow("192.0.2.1", fmt.Sprint(i)), nil)
		a.succeeded("192.0.2.1", fmt.Sprint(i))
	}
	for i := range 2 * guessesPerAddress {
		if a.allow("192.0.2.1", fmt.Sprint(i)) != nil {
			return
		}
	}
	t.Error("those sign-ins bought more guesses")
}
