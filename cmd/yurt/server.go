package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // people's time zones must not depend on the machine's packages

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/yurt-spaces/yurt/nomad/csidir"
	"github.com/yurt-spaces/yurt/server"
)

func serverCommand() *cobra.Command {
	var config server.Config
	var logFormat, logLevel string
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Run the server",
		Long: `Run the server, on the Nomad cluster that NOMAD_ADDR, NOMAD_TOKEN and Nomad's TLS
variables name, or with --local on a private Nomad of its own.

Each flag is also a variable: --data-dir is YURT_DATA_DIR, and so on.`,
		Example: `  yurt server --local
  NOMAD_ADDR=https://nomad.example.com:4646 yurt server --url https://yurt.example.com --namespace spaces`,
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE: func(cmd *cobra.Command, _ []string) error {
			handler, err := logHandler(cmd.ErrOrStderr(), logFormat, logLevel)
			if err != nil {
				return err
			}
			slog.SetDefault(slog.New(handler))
			config.Unattended = logFormat == "json"
			config.OIDC.ClientSecret = os.Getenv("YURT_OIDC_CLIENT_SECRET") // no flag: anyone can read a process's arguments
			return server.Run(untilSignal(), config, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	dataDirFlag(flags, &config.DataDir)
	databaseFlag(flags, &config.Database)
	peerFlags(flags, &config.Peers)
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:7420", "address to listen on")
	flags.StringVar(&config.URL, "url", "", "where people reach the server (default: the listening address)")
	flags.StringVar(&config.AppsDomain, "apps-domain", "", "domain whose wildcard leads here, for apps and ports (default: localhost, on loopback)")
	flags.BoolVar(&config.Local, "local", false, "run a private Nomad on this machine")
	flags.StringVar(&config.LocalDriver, "local-driver", "", "exec, docker or raw_exec (default: the best that this machine allows)")
	namespaceFlags(flags, &config)
	flags.StringVar(&config.AgentURL, "agent-url", "", "where Nomad's nodes and spaces reach the server (default: --url)")
	flags.StringVar(&config.AgentCAFile, "agent-ca", "", "PEM file of roots that spaces need to trust the server")
	flags.StringSliceVar(&config.TrustedProxies, "trusted-proxies", nil, "addresses and ranges of the proxies whose X-Forwarded-For counts")
	flags.BoolVar(&config.NoPasswords, "no-passwords", false, "turn sign-in by password off, in favour of single sign-on")
	flags.StringVar(&logFormat, "log-format", "text", "text or json; with json, no sign-in link is printed")
	flags.StringVar(&logLevel, "log-level", "info", "debug, info, warn or error; debug includes every request")
	servingFlags(flags, &config)
	oidcFlags(flags, &config.OIDC)
	return cmd
}

func servingFlags(flags *pflag.FlagSet, config *server.Config) {
	flags.StringSliceVar(&config.TLSCerts, "tls-cert", nil, "PEM file with a certificate and its chain, read again when it changes; may be repeated")
	flags.StringSliceVar(&config.TLSKeys, "tls-key", nil, "PEM file with the key of each --tls-cert, in the same order")
	flags.BoolVar(&config.InsecureHTTP, "insecure-http", false, "listen beyond loopback with neither TLS nor a proxy")
	flags.StringVar(&config.MetricsListen, "metrics-listen", "", "address that serves /metrics, and nothing else, without a token")
	flags.DurationVar(&config.ShutdownDelay, "shutdown-delay", 0, "how long to take requests after /readyz has begun to fail, for a load balancer to notice")
	flags.DurationVar(&config.ShutdownTimeout, "shutdown-timeout", 10*time.Second, "how long requests in flight then get to finish")
}

func logHandler(to io.Writer, format, levelName string) (slog.Handler, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(levelName)); err != nil {
		return nil, fmt.Errorf("--log-level must be debug, info, warn or error; got %q", levelName)
	}
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.NewTextHandler(to, options), nil
	case "json":
		return slog.NewJSONHandler(to, options), nil
	}
	return nil, fmt.Errorf("--log-format must be text or json; got %q", format)
}

func oidcFlags(flags *pflag.FlagSet, oidc *server.OIDC) {
	flags.StringVar(&oidc.Issuer, "oidc-issuer", "", "URL of the OpenID Connect provider for single sign-on")
	flags.StringVar(&oidc.Name, "oidc-name", "single sign-on", "what the sign-in page calls the provider")
	flags.StringVar(&oidc.ClientID, "oidc-client-id", "", "Yurt's client ID at the provider")
	flags.StringVar(&oidc.ClientSecretFile, "oidc-client-secret-file", "", "file with the client's secret (default: the variable YURT_OIDC_CLIENT_SECRET)")
	flags.StringSliceVar(&oidc.Scopes, "oidc-scopes", []string{"profile", "email", "offline_access"}, "scopes to ask for, besides openid")
	flags.StringToStringVar(&oidc.Params, "oidc-params", nil, "more parameters for the provider's sign-in page, as NAME=VALUE")
	flags.StringSliceVar(&oidc.Domains, "oidc-domains", nil, "domains whose verified addresses may sign in (default: everyone at the provider)")
	flags.StringVar(&oidc.GroupsClaim, "oidc-groups-claim", "", "claim that sets people's groups (default: groups are set in Yurt)")
	flags.StringSliceVar(&oidc.Roles, "oidc-roles", nil, "VALUE=ROLE rules for the roles claim; the first match wins (default: roles are set in Yurt)")
	flags.StringVar(&oidc.RolesClaim, "oidc-roles-claim", "groups", "claim that --oidc-roles reads")
	flags.DurationVar(&oidc.Recheck, "oidc-recheck", 5*time.Minute, "how often to ask the provider whether people still have access")
	flags.DurationVar(&oidc.Grace, "oidc-grace", 24*time.Hour, "how long access lasts while the provider cannot be asked")
}

func namespaceFlags(flags *pflag.FlagSet, config *server.Config) {
	flags.StringVar(&config.Namespace, "namespace", "default", "Nomad namespace of spaces whose template names none")
	flags.StringSliceVar(&config.AllowedNamespaces, "allowed-namespaces", nil, "other namespaces that templates may name")
}

func dataDirFlag(flags *pflag.FlagSet, dir *string) {
	base := os.Getenv("XDG_DATA_HOME")
	if base == "" {
		home, _ := os.UserHomeDir() // without one, the folder is relative
		base = filepath.Join(home, ".local", "share")
	}
	flags.StringVar(dir, "data-dir", filepath.Join(base, "yurt"), "folder with the database, the keys and local mode's homes")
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

// untilSignal ends with the first signal. A second one kills the process.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		received := <-signals
		signal.Stop(signals)
		if received == os.Interrupt {
			cancel(server.ErrInterrupted)
		}
		cancel(nil)
	}()
	return ctx
}

func pluginCommand() *cobra.Command {
	return &cobra.Command{
		Use:    server.PluginCommand + " DIR SOCKET",
		Short:  "Run local mode's storage plugin",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			return csidir.Serve(untilSignal(), csidir.Options{Dir: args[0], Socket: args[1]})
		},
	}
}
