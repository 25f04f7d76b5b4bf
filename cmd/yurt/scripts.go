package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// withScripts adds --scripts to the command that prints a task's log.
func withScripts(logs *cobra.Command) *cobra.Command {
	scripts := logs.Flags().Bool("scripts", false, "only the output of the dotfiles, the scripts and the apps")
	logs.MarkFlagsMutuallyExclusive("scripts", "task")
	logs.MarkFlagsMutuallyExclusive("scripts", "failed")
	logs.Example += "\n  yurt logs api --scripts -f"
	taskLog := logs.RunE
	logs.RunE = func(cmd *cobra.Command, args []string) error {
		if !*scripts {
			return taskLog(cmd, args)
		}
		s, err := newSession(cmd)
		if err != nil {
			return err
		}
		follow, _ := cmd.Flags().GetBool("follow") // the command has that flag
		log, err := s.api.ScriptLog(cmd.Context(), args[0], follow)
		if err != nil {
			return err
		}
		defer log.Close()
		if err := s.Copy(log); err != nil {
			return fmt.Errorf("the log was cut short: %w", err)
		}
		return nil
	}
	return logs
}
