package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/server"
)

func backupCommand(admin *server.Admin) (*cobra.Command, adminAction) {
	cmd := &cobra.Command{
		Use: "backup FILE", Short: "Write the database and the secret key to one file", Args: cobra.ExactArgs(1),
		Long: `Write the database, as it is at one moment, and the secret key to one private file. The server
may run meanwhile. An older backup of that name is replaced once the new one is whole.

The file opens every secret, so keep it as you keep those. It does not hold what is in volumes.`,
		Example: "  yurt admin backup /var/backups/yurt.tar.gz",
	}
	return cmd, func(_ *cobra.Command, args []string) (string, error) {
		rows, err := admin.Backup(untilSignal(), args[0])
		return fmt.Sprintf("Wrote %d rows and the secret key to %s\nIt does not hold what is in volumes, such as homes.", rows, args[0]), err
	}
}

func restoreBackupCommand(admin *server.Admin) (*cobra.Command, adminAction) {
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Restore a backup into an empty data folder or database", Args: cobra.ExactArgs(1),
		Long: `Restore a backup into an empty data folder and, with --database, an empty PostgreSQL database.
A backup of either database can be restored to either.

Stop the servers that it replaces first. Spaces may run on: the restored server adopts them.

Every API token and sign-in ends, since the backup cannot know which were revoked after it.`,
		Example: "  yurt admin restore /var/backups/yurt.tar.gz --data-dir /var/lib/yurt",
	}
	var options server.RestoreOptions
	cmd.Flags().BoolVar(&options.KeepTokens, "keep-tokens", false, "leave API tokens and sign-ins valid, if none was revoked since the backup")
	return cmd, func(_ *cobra.Command, args []string) (string, error) {
		done := "Restored. Start the server at its old address, then run `yurt doctor` to see what has changed since the backup."
		if !options.KeepTokens {
			done += "\nEvery API token and sign-in has ended. `yurt admin token` and `yurt admin link` let you back in."
		}
		return done, admin.Restore(untilSignal(), args[0], options)
	}
}

func moveDatabaseCommand(admin *server.Admin) (*cobra.Command, adminAction) {
	cmd := &cobra.Command{
		Use: "move-database --to URL", Short: "Move an installation from SQLite to PostgreSQL", Args: cobra.NoArgs,
		Long: `Move an installation from SQLite to an empty PostgreSQL database, and check every row that was
copied. Stop the server first; spaces may run on. Afterwards Yurt refuses the SQLite file.`,
		Example: "  yurt admin move-database --to postgres://yurt@db.example.com/yurt",
	}
	to := cmd.Flags().String("to", "", "postgres:// URL of an empty database (default: --database)")
	return cmd, func(*cobra.Command, []string) (string, error) {
		rows, err := admin.MoveDatabase(untilSignal(), *to)
		return fmt.Sprintf("Moved and checked %d rows. From now on, start the server with --database, and give each further one the same secret key.", rows), err
	}
}
