package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

var rolloutIDs = fromServer((*client.Client).Rollouts, func(r wire.Rollout) string { return r.ID + "\t" + string(r.State) })

func rolloutCommand() *cobra.Command {
	return group(&cobra.Command{Use: "rollout", Short: "Update or restart many spaces, a few at a time"},
		rolloutStartCommand(wire.UpdateRollout, "Move spaces to their template's published version; stopped ones stay stopped"),
		rolloutStartCommand(wire.RestartRollout, "Restart the spaces that run"),
		rolloutListCommand(),
		rolloutIDCommand("show", "Show how far a rollout has come", (*client.Client).Rollout, false),
		rolloutIDCommand("watch", "Follow a rollout until it finishes or halts", (*client.Client).Rollout, true),
		rolloutIDCommand("resume", "Let a halted rollout go on", (*client.Client).ResumeRollout, true),
		rolloutIDCommand("cancel", "Leave alone the spaces that a rollout has not begun with", (*client.Client).CancelRollout, false),
	)
}

func rolloutStartCommand(kind wire.RolloutKind, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use: string(kind) + " [SPACE]...", Short: short, Args: cobra.ArbitraryArgs, ValidArgsFunction: spaceNames,
		Long: short + ".\n\nIt takes the spaces that match everything given, shows what would happen to each, and asks.\n" +
			"The server carries it out, whether or not this command stays to watch.",
		Example: fmt.Sprintf("  yurt rollout %s --template go\n  yurt rollout %[1]s api@ana web@ben --at-once 1", kind),
	}
	request, flags := wire.NewRollout{Kind: kind}, cmd.Flags()
	flags.StringVar(&request.Template, "template", "", "only spaces of this template")
	flags.StringVar(&request.Owner, "owner", "", "only this user's spaces")
	flags.BoolVar(&request.Outdated, "outdated", false, "only spaces that are not on their template's published version")
	flags.BoolVar(&request.All, "all", false, "every space of every user")
	flags.IntVar(&request.AtOnce, "at-once", 3, "how many spaces are under way at a time")
	flags.IntVar(&request.MaxFailures, "max-failures", 0, "halt once more spaces than this have failed")
	completeFlag(cmd, "template", templateNames)
	completeFlag(cmd, "owner", userNames)
	dryRun := flags.Bool("dry-run", false, "only show what would happen")
	yes, noWait, asJSON := yesFlag(cmd), noWaitFlag(cmd), jsonFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		request.Spaces = args
		plan, err := s.api.PreviewRollout(ctx, request)
		switch {
		case err != nil:
			return err
		case *asJSON && (*dryRun || plan.Counts.Waiting == 0):
			return s.JSON(plan)
		case *dryRun || plan.Counts.Waiting == 0:
			showSteps(s.Console, plan.Steps)
			s.Notef("Nothing was changed.")
			return nil
		}
		showSteps(&console.Console{Out: s.Err, Err: s.Err}, plan.Steps)
		if err := s.Confirm(*yes, fmt.Sprintf("this %ss %s", kind, english.Plural(plan.Counts.Waiting, "space", ""))); err != nil {
			return err
		}
		request.Expect = plan.Digest
		rollout, err := s.api.StartRollout(ctx, request, client.NoWait)
		if err != nil {
			return err
		}
		return s.reportRollout(ctx, rollout, !*noWait, *asJSON)
	})
}

func rolloutListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the latest rollouts", Args: cobra.NoArgs, Example: "  yurt rollout list"}
	return gives(cmd, func(ctx context.Context, s *session, _ []string) ([]wire.Rollout, error) {
		return s.api.Rollouts(ctx)
	}, table("There has been no rollout.", []string{"ID", "KIND", "SPACES", "STATE", "PROGRESS", "BY", "STARTED"}, func(r wire.Rollout) console.Row {
		return console.Row{r.ID, r.Kind, r.Selection, r.State, r.Counts, r.Admin, r.CreatedAt}
	}))
}

func rolloutIDCommand(verb, short string, request func(*client.Client, context.Context, string, client.Wait) (wire.Rollout, error), follow bool) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " ID", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(rolloutIDs),
		Example: "  yurt rollout " + verb + " k3xq7m2vd5hbn4ta",
	}
	asJSON := jsonFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		rollout, err := request(s.api, ctx, args[0], client.NoWait)
		if err != nil {
			return err
		}
		return s.reportRollout(ctx, rollout, follow, *asJSON)
	})
}

// reportRollout prints a rollout. One that is followed to its end fails the command unless all went well.
func (s *session) reportRollout(ctx context.Context, rollout wire.Rollout, follow, asJSON bool) (err error) {
	if follow {
		if rollout, err = s.followRollout(ctx, rollout); err != nil {
			return err
		}
	}
	if asJSON {
		err = s.JSON(rollout)
	} else {
		s.Fields(console.Row{"Rollout", rollout.ID}, console.Row{"Does", fmt.Sprintf("%s %s", rollout.Kind, rollout.Selection)},
			console.Row{"State", rollout.State}, console.Row{"Reason", rollout.Reason}, console.Row{"Progress", rollout.Counts})
		s.Printf("")
		showSteps(s.Console, rollout.Steps)
	}
	switch {
	case err != nil || !follow:
		return err
	case rollout.State == wire.RolloutHalted:
		return fmt.Errorf("the rollout has halted: %s\nGo on with `yurt rollout resume %s`, or `yurt rollout cancel %[2]s`", rollout.Reason, rollout.ID)
	case rollout.State == wire.RolloutCancelled || rollout.Counts.Failed > 0:
		return fmt.Errorf("the rollout is %s with %s", rollout.State, rollout.Counts)
	}
	return nil
}

// followRollout shows progress until a rollout rests.
func (s *session) followRollout(ctx context.Context, rollout wire.Rollout) (wire.Rollout, error) {
	latest, err := poll(ctx, s, rollout, func(r wire.Rollout) string { return when(!r.Settled(), cmp.Or(r.Counts.String(), string(r.State))) },
		func() (wire.Rollout, error) { return s.api.Rollout(ctx, rollout.ID, client.NoWait) })
	if err != nil {
		return latest, fmt.Errorf("%w\nThe rollout stands; `yurt rollout watch %s` follows it", err, rollout.ID)
	}
	return latest, nil
}

func showSteps(c *console.Console, steps []wire.RolloutStep) {
	header := []string{"SPACE", "VERSION", "STATE", "DETAIL"}
	detaches := slices.ContainsFunc(steps, func(step wire.RolloutStep) bool { return len(step.Detaches) > 0 })
	if detaches {
		header = slices.Insert(header, 2, "DETACHES")
	}
	console.Table(c, steps, "No space matches.", header, func(step wire.RolloutStep) console.Row {
		detail, _, _ := strings.Cut(step.Detail, "\n")
		row := console.Row{step.Space, step.Versions(), step.State, detail}
		if detaches {
			row = slices.Insert(row, 2, any(join(step.Detaches)))
		}
		return row
	})
}
