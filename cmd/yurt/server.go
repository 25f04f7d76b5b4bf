package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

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
  NOMAD_ADDR=https://nomad.example.com:4646 yurt server --namespace spaces \
    --url https://yurt.example.com --trusted-proxies 127.0.0.1`,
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
