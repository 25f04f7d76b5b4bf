package wire

import "time"

// User is a person with an account.
type User struct {
	ID          string    `json:"id"`
	Username    string    `json:"username"`
	Email       string    `json:"email"`
	Role        string    `json:"role" enum:"admin,member"`
	Timezone    string    `json:"timezone"`
	HasPassword bool      `json:"has_password"`
	CreatedAt   time.Time `json:"created_at"`
}

// NewUser asks for an account.
type NewUser struct {
	Username string `json:"username"`
	Email    string `json:"email"`
	Password string `json:"password" doc:"At least 8 characters, at most 72 bytes."`
	Role     string `json:"role,omitempty" enum:"admin,member" doc:"Default: member."`
}

// NewPassword changes the caller's password.
type NewPassword struct {
	Current string `json:"current,omitempty" doc:"Needed if the account has a password."`
	New     string `json:"new"`
}

// Token is an API token.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Secret    string    `json:"secret,omitempty" doc:"Shown once, when the token is made."`
	CreatedAt time.Time `json:"created_at"`
}

// NewToken asks for an API token.
type NewToken struct {
	Name string `json:"name"`
	User string `json:"user,omitempty" doc:"For admins: whose token it is. Default: the caller's."`
}
