package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "doctor", Short: "Compare the database with Nomad, and say what is wrong", Args: cobra.NoArgs,
		Long:    "Compare the database with Nomad, and say what is wrong and how to mend it.\n\nIt changes nothing, and exits with 1 if it finds anything.",
		Example: "  yurt doctor",
	}
	cmd.AddCommand(doctorFixCommand())
	asJSON := jsonFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, _ []string) error {
		checkup, err := s.api.Checkup(ctx)
		if err != nil {
			return err
		}
		err = printResult(s, *asJSON, checkup, showCheckup)
		if err == nil && len(checkup.Findings) > 0 {
			return exitError{code: 1}
		}
		return err
	})
}

func showCheckup(c *console.Console, checkup wire.Checkup) {
	for _, finding := range checkup.Findings {
		offer := ""
		if action := finding.Action; action != nil {
			offer = fmt.Sprintf("%s: yurt doctor fix %s%s", action.Label, finding.ID, when(action.NeedsOwner, " --owner USER"))
		}
		c.Fields(console.Row{"Found", finding.Title}, console.Row{"Detail", finding.Detail}, console.Row{"Remedy", finding.Remedy}, console.Row{"Action", offer})
		c.Printf("")
	}
	for _, gap := range checkup.Unchecked {
		c.Notef("Not checked. %s.", gap)
	}
	c.Printf("Found %s.", english.Plural(len(checkup.Findings), "problem", ""))
}

func doctorFixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fix FINDING", Short: "Carry out the action that the doctor offers for a finding", Args: cobra.ExactArgs(1),
		Example: "  yurt doctor fix orphaned-job-k3xq7m2vd5hbn4ta",
	}
	var fix wire.Fix
	cmd.Flags().StringVar(&fix.Owner, "owner", "", "who gets an orphaned volume")
	cmd.Flags().StringVar(&fix.Name, "name", "", "what an orphaned volume is called (default: recovered)")
	completeFlag(cmd, "owner", userNames)
	yes := yesFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		checkup, err := s.api.Checkup(ctx)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(checkup.Findings, func(finding wire.Finding) bool { return finding.ID == args[0] })
		if at < 0 {
			return fmt.Errorf("there is no finding %q; `yurt doctor` lists those that stand", args[0])
		}
		finding := checkup.Findings[at]
		if finding.Action == nil {
			return fmt.Errorf("this finding has no action. %s", finding.Remedy)
		}
		s.Notef("%s\n%s", finding.Title, finding.Detail)
		if err := s.Confirm(*yes, finding.Action.Consequence); err != nil {
			return err
		}
		return s.donef(s.api.Fix(ctx, finding.ID, fix), "Done: %s", finding.Action.Label)
	})
}
