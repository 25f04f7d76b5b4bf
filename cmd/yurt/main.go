// The editor posts two parts for each of a template's files.
//go:debug multipartmaxparts=2000

// Command yurt is Yurt's server and its command-line client.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func main() {
	if cmd, err := rootCommand().ExecuteC(); err != nil {
		os.Exit(report(consoleOf(cmd), err))
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "yurt",
		Short: "Remote development workspaces on Nomad",
		Long: `Yurt gives you spaces: remote development workspaces on Nomad.

Commands talk to the server that "yurt login" saved, or to YURT_URL with YURT_TOKEN.
A space is named by NAME, by NAME@OWNER or by its ID.

Results go to standard output and all else to standard error. A failure exits with 1.
Commands that run something in a space exit with its code, or with 255 if Yurt fails.`,
		Example: `  yurt login https://yurt.example.com
  yurt create api --template go
  yurt ssh api`,
		Version: version(), SilenceUsage: true, SilenceErrors: true,
	}
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Spaces", createCommand(), listCommand(), showCommand(), startCommand(), stopCommand(), restartCommand(),
		deleteCommand(), eventsCommand(), logsCommand(), usageCommand())
	section("Working in a space", sshCommand(), terminalCommand(), execCommand(), runCommand(), cpCommand(), forwardCommand(),
		portsCommand(), openCommand(), sshConfigCommand())
	section("Changing a space", updateCommand(), rollbackCommand(), renameCommand(), describeCommand(), protectCommand(true),
		protectCommand(false), scheduleCommand(), holdCommand(), volumeCommand())
	section("Sharing a space", shareCommand(), unshareCommand(), guestsCommand())
	section("Your account", loginCommand(), logoutCommand(), whoamiCommand(), profileCommand(), passwordCommand(), tokenCommand())
	section("Templates", templateCommand(), globalCommand(), secretCommand(), jobDefaultsCommand())
	section("People and policy", userCommand(), groupCommand(), roleCommand(), quotaCommand(), transferCommand(), sharingCommand(),
		unusedAfterCommand(), auditCommand(), webhookCommand())
	section("Running Yurt", serverCommand(), adminCommand(), doctorCommand(), nodeCommand(), pinCommand(), unpinCommand(), rolloutCommand())
	root.AddCommand(versionCommand(), pluginCommand())
	root.InitDefaultCompletionCmd()
	explainMisuse(root)
	return root
}

// release is set by the linker. Without it, the version is the one that Go recorded.
var release string

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && release == "" {
		return build.Main.Version
	}
	return release
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print this program's version", Args: cobra.NoArgs,
		Example: "  yurt version",
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "yurt %s %s/%s\n", version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
