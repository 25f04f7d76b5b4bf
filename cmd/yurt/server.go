package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	_ "time/tzdata" // people's time zones must not depend on the machine's packages

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/yurt-spaces/yurt/nomad/csidir"
	"github.com/yurt-spaces/yurt/server"
)

func serverCommand() *cobra.Command {
	var config server.Config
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
			slog.SetDefault(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
			return server.Run(untilSignal(), config, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	dataDirFlag(flags, &config.DataDir)
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:7420", "address to listen on")
	flags.StringVar(&config.URL, "url", "", "where people reach the server (default: the listening address)")
	flags.StringVar(&config.AppsDomain, "apps-domain", "", "domain whose wildcard leads here, for apps and ports (default: localhost, on loopback)")
	flags.BoolVar(&config.Local, "local", false, "run a private Nomad on this machine")
	flags.StringVar(&config.LocalDriver, "local-driver", "", "exec, docker or raw_exec (default: the best that this machine allows)")
	namespaceFlags(flags, &config)
	flags.StringVar(&config.AgentURL, "agent-url", "", "where Nomad's nodes and spaces reach the server (default: --url)")
	flags.StringVar(&config.AgentCAFile, "agent-ca", "", "PEM file of roots that spaces need to trust the server")
	return cmd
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

// flagsFromEnvironment gives each flag that was not set the value of its YURT_ variable.
func flagsFromEnvironment(cmd *cobra.Command, _ []string) (err error) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name := "YURT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if failed := flag.Value.Set(value); failed != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, failed))
			}
		}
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
