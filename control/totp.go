package control

import "github.com/yurt-spaces/yurt/control/accounts"

// TOTP returns the use cases of one-time codes.
func (c *Control) TOTP() accounts.TOTP {
	return accounts.TOTP{Accounts: c.Accounts, DeriveKey: c.Values.DeriveKey}
}
