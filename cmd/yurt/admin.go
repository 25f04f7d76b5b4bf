package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/server"
)

// An adminAction returns the line to print.
type adminAction func(cmd *cobra.Command, args []string) (string, error)

func adminCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "admin",
		Short:   "Work on a server's data folder and database, from its own machine",
		Example: "  yurt admin token",
	}
	var admin server.Admin
	add := func(sub *cobra.Command, run adminAction) {
		dataDirFlag(sub.Flags(), &admin.DataDir)
		databaseFlag(sub.Flags(), &admin.Database)
		sub.PreRunE = flagsFromEnvironment
		sub.RunE = func(sub *cobra.Command, args []string) error {
			result, err := run(sub, args)
			if err == nil {
				fmt.Fprintln(sub.OutOrStdout(), result)
			}
			return err
		}
		cmd.AddCommand(sub)
	}
	add(&cobra.Command{
		Use: "token", Short: "Print a new API token of the first admin", Args: cobra.NoArgs,
		Example: "  export YURT_TOKEN=$(yurt admin token)",
	}, func(sub *cobra.Command, _ []string) (string, error) { return admin.Token(sub.Context()) })
	add(&cobra.Command{
		Use: "link [USER]", Short: "Print a one-time sign-in link, by default the first admin's", Args: cobra.MaximumNArgs(1),
		Example: "  yurt admin link",
	}, func(sub *cobra.Command, args []string) (string, error) {
		return admin.Link(sub.Context(), cmp.Or(args...))
	})
	add(&cobra.Command{
		Use: "recover USER", Short: "Get a lost account back", Args: cobra.ExactArgs(1),
		Long: `Get a lost account back. This reinstates it, ends its password, its one-time codes and its
sign-ins, and prints a one-time link. The link works with passwords turned off too.`,
		Example: "  yurt admin recover ana",
	}, func(sub *cobra.Command, args []string) (string, error) { return admin.Recover(sub.Context(), args[0]) })
	add(&cobra.Command{
		Use: "nomad-env", Short: "Print the address and the management token of local mode's Nomad", Args: cobra.NoArgs,
		Example: `  eval "$(yurt admin nomad-env)" && nomad job status`,
	}, func(*cobra.Command, []string) (string, error) {
		address, token, err := admin.Nomad()
		return fmt.Sprintf("export NOMAD_ADDR=%s\nexport NOMAD_TOKEN=%s", address, token), err
	})
	add(backupCommand(&admin))
	add(restoreBackupCommand(&admin))
	add(moveDatabaseCommand(&admin))
	cmd.AddCommand(nomadPolicyCommand())
	return cmd
}
