package wire

import "time"

// User is a person or a program with an account.
type User struct {
	ID          string    `json:"id"`
	Username    string    `json:"username"`
	Email       string    `json:"email"`
	Role        string    `json:"role"`
	Timezone    string    `json:"timezone"`
	HasPassword bool      `json:"has_password"`
	HasTOTP     bool      `json:"has_totp" doc:"Whether signing in takes a one-time code."`
	Suspended   bool      `json:"suspended"`
	Service     bool      `json:"service" doc:"A program's account, which has only API tokens."`
	CreatedAt   time.Time `json:"created_at"`
}

// NewUser asks for an account.
type NewUser struct {
	Username string `json:"username" maxLength:"32"`
	Email    string `json:"email,omitempty" maxLength:"254" doc:"Required, except for a service account."`
	Password string `json:"password,omitempty" maxLength:"72" doc:"At least 8 characters, at most 72 bytes. A service account has none."`
	Role     string `json:"role,omitempty" maxLength:"100" doc:"Default: member."`
	Service  bool   `json:"service,omitempty"`
}

// Invitation asks for an account whose owner chooses the password.
type Invitation struct {
	Username string `json:"username" maxLength:"32"`
	Email    string `json:"email" maxLength:"254"`
	Role     string `json:"role,omitempty" maxLength:"100" doc:"Default: member."`
}

// SignInLink signs one user in, once.
type SignInLink struct {
	Username  string    `json:"username"`
	URL       string    `json:"url" doc:"Shown once."`
	ExpiresAt time.Time `json:"expires_at"`
}

// UserEdit changes the fields that it has.
type UserEdit struct {
	Email     *string `json:"email,omitempty" maxLength:"254"`
	Role      *string `json:"role,omitempty" maxLength:"100"`
	Suspended *bool   `json:"suspended,omitempty" doc:"Suspending stops the user's spaces and ends their access. Their data stays."`
}

// NewPassword changes the caller's password.
type NewPassword struct {
	Current string `json:"current,omitempty" maxLength:"72" doc:"Needed if the account has a password."`
	New     string `json:"new" maxLength:"72"`
}

// Token is an API token.
type Token struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Secret     string     `json:"secret,omitempty" doc:"Shown once, when the token is made."`
	Scopes     []string   `json:"scopes,omitempty"`
	CreatedAt  time.Time  `json:"created_at"`
	ExpiresAt  *time.Time `json:"expires_at,omitempty"`
	LastUsedAt *time.Time `json:"last_used_at,omitempty" doc:"Up to a minute behind."`
}

// NewToken asks for an API token.
type NewToken struct {
	Name      string   `json:"name" maxLength:"100"`
	User      string   `json:"user,omitempty" maxLength:"254" doc:"For those who manage users: whose token it is. Default: the caller's."`
	Scopes    []string `json:"scopes,omitempty" maxItems:"100" maxLength:"100" doc:"Default: all that its user may do."`
	ExpiresIn string   `json:"expires_in,omitempty" maxLength:"100" doc:"Such as 12h or 30d. Default: never. No token outlasts the token that made it."`
}

// Session is a browser's sign-in.
type Session struct {
	ID         string    `json:"id"`
	Address    string    `json:"address"`
	Browser    string    `json:"browser"`
	Current    bool      `json:"current" doc:"Whether this request came by it."`
	CreatedAt  time.Time `json:"created_at"`
	LastUsedAt time.Time `json:"last_used_at" doc:"Up to a minute behind."`
}

// TOTPKey is what an authenticator app needs.
type TOTPKey struct {
	Secret string `json:"secret"`
	URL    string `json:"url" doc:"The otpauth URL that a QR code holds."`
}

// TOTPConfirmation shows that the caller's authenticator app has the key.
type TOTPConfirmation struct {
	Code     string `json:"code" maxLength:"100"`
	Password string `json:"password,omitempty" maxLength:"72" doc:"Needed if the account has a password."`
}

// Code is a one-time code from an authenticator app, or a recovery code.
type Code struct {
	Code string `json:"code" maxLength:"100"`
}

// RecoveryCodes each stand in for the authenticator app once.
type RecoveryCodes struct {
	Codes []string `json:"codes" doc:"Shown once."`
}

// NewLogin asks to sign a program in through the browser.
type NewLogin struct {
	Name string `json:"name" maxLength:"100" doc:"The name of the token, such as the machine's."`
}

// Login waits for a person to approve it in the dashboard.
type Login struct {
	Code   string `json:"code" doc:"The dashboard shows the same one."`
	URL    string `json:"url" doc:"Where to approve it."`
	Secret string `json:"secret" doc:"Collects the token."`
}

// LoginClaim collects the token of a Login.
type LoginClaim struct {
	Code   string `json:"code" maxLength:"100"`
	Secret string `json:"secret" maxLength:"100"`
}
