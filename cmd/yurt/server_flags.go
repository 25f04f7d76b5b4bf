package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/server"
)

func dataDirFlag(flags *pflag.FlagSet, dir *string) {
	base := os.Getenv("XDG_DATA_HOME")
	if base == "" {
		home, _ := os.UserHomeDir() // without one, the folder is relative
		base = filepath.Join(home, ".local", "share")
	}
	flags.StringVar(dir, "data-dir", filepath.Join(base, "yurt"), "folder with the database, the keys and local mode's homes")
}

func databaseFlag(flags *pflag.FlagSet, url *string) {
	flags.StringVar(url, "database", "", "postgres:// URL of a database that several servers can share (default: SQLite, in --data-dir)")
}

func peerFlags(flags *pflag.FlagSet, peers *server.Peers) {
	flags.StringVar(&peers.Listen, "peer-listen", "", "address on which to listen for the other servers (default: a free port, on the way to PostgreSQL)")
	flags.StringVar(&peers.Address, "peer-address", "", "HOST:PORT at which the other servers reach this one (default: --peer-listen)")
}

func namespaceFlags(flags *pflag.FlagSet, config *server.Config) {
	flags.StringVar(&config.Namespace, "namespace", "default", "Nomad namespace of spaces whose template names none")
	flags.StringSliceVar(&config.AllowedNamespaces, "allowed-namespaces", nil, "other namespaces that templates may name")
}

func servingFlags(flags *pflag.FlagSet, config *server.Config) {
	flags.StringSliceVar(&config.TLSCerts, "tls-cert", nil, "PEM file with a certificate and its chain, read again when it changes; may be repeated")
	flags.StringSliceVar(&config.TLSKeys, "tls-key", nil, "PEM file with the key of each --tls-cert, in the same order")
	flags.BoolVar(&config.InsecureHTTP, "insecure-http", false, "listen beyond loopback with neither TLS nor a proxy")
	flags.StringVar(&config.MetricsListen, "metrics-listen", "", "address that serves /metrics, and nothing else, without a token")
	flags.DurationVar(&config.ShutdownDelay, "shutdown-delay", 0, "how long to take requests after /readyz has begun to fail, for a load balancer to notice")
	flags.DurationVar(&config.ShutdownTimeout, "shutdown-timeout", 10*time.Second, "how long requests in flight then get to finish")
}

func oidcFlags(flags *pflag.FlagSet, oidc *server.OIDC) {
	flags.StringVar(&oidc.Issuer, "oidc-issuer", "", "URL of the OpenID Connect provider for single sign-on")
	flags.StringVar(&oidc.Name, "oidc-name", "single sign-on", "what the sign-in page calls the provider")
	flags.StringVar(&oidc.ClientID, "oidc-client-id", "", "Yurt's client ID at the provider")
	flags.StringVar(&oidc.ClientSecretFile, "oidc-client-secret-file", "", "file with the client's secret (default: the variable YURT_OIDC_CLIENT_SECRET)")
	flags.StringSliceVar(&oidc.Scopes, "oidc-scopes", []string{"profile", "email", "offline_access"}, "scopes to ask for, besides openid")
	flags.StringToStringVar(&oidc.Params, "oidc-params", nil, "more parameters for the provider's sign-in page, as NAME=VALUE")
	flags.StringSliceVar(&oidc.Domains, "oidc-domains", nil, "domains whose verified addresses may sign in, or * for everyone at the provider")
	flags.StringVar(&oidc.GroupsClaim, "oidc-groups-claim", "", "claim that sets people's groups (default: groups are set in Yurt)")
	flags.StringSliceVar(&oidc.Roles, "oidc-roles", nil, "VALUE=ROLE rules for the roles claim; the first match wins (default: roles are set in Yurt)")
	flags.StringVar(&oidc.RolesClaim, "oidc-roles-claim", "groups", "claim that --oidc-roles reads")
	flags.DurationVar(&oidc.Recheck, "oidc-recheck", 5*time.Minute, "how often to ask the provider whether people still have access")
	flags.DurationVar(&oidc.Grace, "oidc-grace", 24*time.Hour, "how long access lasts while the provider cannot be asked")
}

// flagsFromEnvironment gives each flag that was not set the value of its YURT_ variable, and checks them all.
func flagsFromEnvironment(cmd *cobra.Command, _ []string) (err error) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name := "YURT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if failed := flag.Value.Set(value); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, failed))
			}
		}
		err = errors.Join(err, checkServerFlag(flag))
	})
	return err
}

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
