package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/yurt-spaces/yurt/model"
)

var namespaceName = regexp.MustCompile(`^[a-zA-Z0-9-]{0,128}$`)

// checkServerFlag refuses a value that the server would misread, or trip over only later.
func checkServerFlag(flag *pflag.Flag) error {
	value := flag.Value.String()
	switch {
	case flag.Value.Type() == "duration" && strings.HasPrefix(value, "-"):
		return fmt.Errorf("--%s must not be negative; got %s", flag.Name, value)
	case flag.Name == "database" && value != "" && !model.IsPostgres(value):
		// Anything else would name a new, empty SQLite file. The value may hold a password, so it is not repeated.
		return errors.New("--database must start with postgres://; leave it out for SQLite")
	case flag.Name == "data-dir":
		if info, err := os.Stat(value); errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir() {
			return fmt.Errorf("--data-dir must be a folder; got %q", value)
		}
	case flag.Name == "namespace", flag.Name == "allowed-namespaces":
		names := []string{value}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			names = list.GetSlice()
		}
		for _, name := range names {
			if !namespaceName.MatchString(strings.TrimSpace(name)) {
				return fmt.Errorf("--%s takes names of up to 128 letters, digits and hyphens; got %q", flag.Name, name)
			}
		}
	}
	return nil
}
