package oidc

// Claims is what a provider says of a person.
type Claims map[string]any

// Text returns a claim that is a string, and otherwise "".
func (c Claims) Text(name string) string {
	text, _ := c[name].(string)
	return text
}

// List returns the strings of a claim that is one string or an array.
func (c Claims) List(name string) (list []string) {
	values, isArray := c[name].([]any)
	if !isArray {
		values = []any{c[name]}
	}
	for _, value := range values {
		if text, ok := value.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

// VerifiedEmail returns the person's address if the provider has checked it, and otherwise "".
func (c Claims) VerifiedEmail() string {
	if verified := c["email_verified"]; verified != true && verified != "true" { // Cognito sends a string
		return ""
	}
	return c.Text("email")
}
