package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/login"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/sshconfig"
)

func sshConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ssh-config", Short: "Let OpenSSH and editors reach every space as NAME.yurt", Args: cobra.NoArgs,
		Long: `Add one entry for *.yurt to the top of OpenSSH's configuration, and change nothing else.
Then ssh, scp, sftp, rsync, git and editors reach your spaces, present and future, as
NAME.yurt, and someone else's as NAME.OWNER.yurt. The entry holds no token.`,
		Example: `  yurt ssh-config
  ssh api.yurt`,
	}
	file := cmd.Flags().String("file", "", "the configuration to change (default: ~/.ssh/config)")
	remove := cmd.Flags().Bool("remove", false, "take the entry out again")
	printOnly := cmd.Flags().Bool("print", false, "print the entry, and change no file")
	cmd.MarkFlagsMutuallyExclusive("remove", "print")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		entry := ""
		if !*remove {
			if entry, err = sshEntry(); err != nil {
				return err
			}
		}
		if *printOnly {
			_, err = fmt.Fprint(cmd.OutOrStdout(), entry)
			return err
		}
		return updateSSHConfig(consoleOf(cmd), *file, entry)
	}
	return cmd
}

func sshEntry() (string, error) {
	// The path that this program was called by outlasts an upgrade; the target of a link may not.
	program, err := exec.LookPath(os.Args[0])
	if err != nil {
		program, err = os.Executable()
	}
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return "", err
	}
	knownHosts, err := login.Path("known_hosts")
	if err != nil {
		return "", err
	}
	return sshconfig.Entry(program, knownHosts)
}

func updateSSHConfig(c *console.Console, path, entry string) error {
	if path == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		path = filepath.Join(home, ".ssh", "config")
	}
	changed, err := sshconfig.Update(path, entry)
	switch {
	case err != nil:
		return fmt.Errorf("%w\nNothing was changed. `yurt ssh-config --print` shows the entry, for editing by hand", err)
	case !changed:
		c.Printf("%s needs no change", path)
	case entry == "":
		c.Printf("Removed Yurt's entry from %s", path)
	default:
		c.Printf("Updated %s; try `ssh NAME.yurt`", path)
	}
	if saved, _ := login.Saved(); entry != "" && saved.Token == "" {
		c.Notef("No login is saved, so only programs that have %s and %s can connect. For an editor, run `yurt login URL`.", login.EnvURL, login.EnvToken)
	}
	return nil
}
