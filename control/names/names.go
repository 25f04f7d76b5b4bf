// Package names says which names things may have. Names are trimmed and lowered,
// so that they match however they are typed.
package names

import (
	"fmt"
	"net/mail"
	"regexp"
	"strings"
	"unicode"

	"github.com/yurt-spaces/yurt/client/wire"
)

// Rule is the form of one kind of name.
type Rule struct {
	pattern  *regexp.Regexp
	longest  int
	alphabet string
}

// The kinds of name. A space's is a valid label of a host name.
var (
	Space    = Rule{regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`), 40, "letters, digits and hyphens"}
	User     = Rule{dotted, 32, dottedAlphabet}
	Template = Rule{dotted, 64, dottedAlphabet}
	Storage  = Template // of a shared volume or a snapshot
)

var dotted = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$`)

const dottedAlphabet = "letters, digits, dots, hyphens and underscores"

// Fold returns a name as it is stored.
func Fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Check returns the name as it is stored, or a wire.FieldErrors for the given field.
func (r Rule) Check(field, name string) (string, error) {
	name = Fold(name)
	switch {
	case name == "":
		return "", wire.FieldErrors{field: "is required"}
	case len(name) > r.longest:
		return "", wire.FieldErrors{field: fmt.Sprintf("may have at most %d characters", r.longest)}
	case !r.pattern.MatchString(name):
		return "", wire.FieldErrors{field: "may hold only unaccented " + r.alphabet + ", and must start and end with a letter or digit"}
	}
	return name, nil
}

// LongestEmail is the longest address that mail can carry.
const LongestEmail = 254

// Email returns an address without the space around it, or a wire.FieldErrors for the given field.
func Email(field, address string) (string, error) {
	address = strings.TrimSpace(address)
	if !IsEmail(address) {
		return "", wire.FieldErrors{field: NotEmail}
	}
	return address, nil
}

// NotEmail is what to say of a field for which IsEmail is false.
const NotEmail = "must be an e-mail address, such as name@example.com"

// IsEmail reports whether text is a bare e-mail address.
func IsEmail(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text && len(text) <= LongestEmail
}

const longestNote = 1000

// Note returns a message or a description as one line, or a wire.FieldErrors for the given field.
func Note(field, text string) (string, error) {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > longestNote || strings.ContainsFunc(text, unicode.IsControl) {
		return "", wire.FieldErrors{field: fmt.Sprintf("must be plain text of at most %d bytes", longestNote)}
	}
	return text, nil
}
