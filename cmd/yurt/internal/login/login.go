// Package login decides which server the CLI talks to, and with which token. It
// makes no request. A saved token is only ever paired with the URL it was saved for.
package login

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// The variables that win over a saved login.
const (
	EnvURL   = "YURT_URL"
	EnvToken = "YURT_TOKEN"
)

// Login is a server and a token for it.
type Login struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// Path is where the CLI keeps its file of this name.
func Path(name string) (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "yurt", name), err
}

const fileName = "login.json"

// ParseURL returns a server's address in one spelling. Without a scheme it is https.
func ParseURL(typed string) (string, error) {
	address := strings.TrimSpace(typed)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return "", fmt.Errorf("%q is not a server's address, such as https://yurt.example.com", typed)
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimRight(u.EscapedPath(), "/"), nil
}

// Current returns the login that the environment and the saved file give.
func Current() (current Login, err error) {
	current.Token = strings.TrimSpace(os.Getenv(EnvToken))
	if typed := os.Getenv(EnvURL); typed != "" {
		if current.URL, err = ParseURL(typed); err != nil {
			return Login{}, fmt.Errorf("%s: %w", EnvURL, err)
		}
	}
	if current.URL != "" && current.Token != "" {
		return current, nil
	}
	saved, err := Saved()
	if err != nil {
		return Login{}, err
	}
	if current.URL = cmp.Or(current.URL, saved.URL); current.URL == "" {
		return Login{}, fmt.Errorf("you are not signed in; run `yurt login URL`, or set %s and %s", EnvURL, EnvToken)
	}
	if current.Token == "" && current.URL == saved.URL {
		current.Token = saved.Token
	}
	if current.Token == "" {
		return Login{}, fmt.Errorf("you are not signed in to %s; run `yurt login %[1]s`, or set %s", current.URL, EnvToken)
	}
	return current, nil
}

// Saved returns the saved login, or the zero one.
func Saved() (saved Login, err error) {
	path, homeless := Path(fileName)
	text, err := os.ReadFile(path)
	if homeless != nil || errors.Is(err, fs.ErrNotExist) {
		return saved, nil //nolint:nilerr // without a home folder, nothing can have been saved
	}
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	if err != nil {
		return Login{}, fmt.Errorf("cannot read %s: %w; run `yurt login URL` again", path, err)
	}
	return saved, nil
}

// Save replaces the saved login. Only the user can read it.
func Save(login Login) error {
	path, err := Path(fileName)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// The new file takes the mode of the old one, and 0600 if there is none.
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, _ := json.Marshal(login) // two strings always encode
	return atomic.WriteFile(path, bytes.NewReader(text))
}

// Forget removes the saved login, if there is one.
func Forget() error {
	path, err := Path(fileName)
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}
