package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func updateCommand() *cobra.Command {
	var request wire.Update
	cmd := &cobra.Command{
		Use: "update NAME", Short: "Move a space to its template's new version, or change its variables", Args: cobra.ExactArgs(1),
		Long: `Show what would change, ask, and then do exactly that. A running space restarts.

Variables that you do not name keep their values, and no volume is erased.
On a terminal it asks for the required variables that a new version adds.`,
		Example: `  yurt update api
  yurt update api --keep-version --var memory=8192 --yes`,
		ValidArgsFunction: byPosition(spaceNames),
	}
	cmd.Flags().BoolVar(&request.KeepVersion, "keep-version", false, "stay on the version that the space is on")
	cmd.Flags().IntVar(&request.Version, "version", 0, "for admins and authors: a draft or older version of the template")
	cmd.MarkFlagsMutuallyExclusive("keep-version", "version")
	variables, volumes, how := varFlag(cmd), volumeFlags(cmd), updateFlags(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) (err error) {
		if request.Variables, err = variables(); err != nil {
			return err
		}
		if request.Volumes, err = volumes(); err != nil {
			return err
		}
		return s.update(ctx, args[0], request, how)
	})
}

func rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rollback NAME", Short: "Return a space to the version and variables with which it last ran", Args: cobra.ExactArgs(1),
		Example: "  yurt rollback api", ValidArgsFunction: byPosition(spaceNames),
	}
	how := updateFlags(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		return s.update(ctx, args[0], wire.Update{Rollback: true}, how)
	})
}

// updateOptions are the flags of every command that is an update of a space.
type updateOptions struct{ yes, noWait, dryRun, asJSON *bool }

func updateFlags(cmd *cobra.Command) updateOptions {
	return updateOptions{yesFlag(cmd), noWaitFlag(cmd), cmd.Flags().Bool("dry-run", false, "only print what would change"), jsonFlag(cmd)}
}

// update shows a plan, asks, and carries out that plan and no other.
func (s *session) update(ctx context.Context, ref string, request wire.Update, how updateOptions) error {
	space, err := s.api.Space(ctx, ref)
	if err != nil {
		return err
	}
	plan, err := s.preview(ctx, space, &request)
	switch {
	case err != nil:
		return err
	case *how.dryRun:
		return printResult(s, *how.asJSON, plan, func(c *console.Console, plan wire.Plan) { c.Printf("%s", planText(space, plan)) })
	case !plan.Changes:
		s.Notef("%s", planText(space, plan))
		return printResult(s, *how.asJSON, space, showState)
	}
	s.Notef("%s\n", planText(space, plan))
	if err := s.Confirm(*how.yes, "this changes "+space.Name+when(plan.Restarts, " and restarts it")); err != nil {
		return err
	}
	request.Previewed = plan.Digest
	if space, err = s.api.Update(ctx, space.ID, request, client.NoWait); err == nil && plan.Restarts && !*how.noWait {
		space, err = s.reach(ctx, space, wire.Running)
	}
	if err != nil {
		return err
	}
	return printResult(s, *how.asJSON, space, showState)
}

// preview returns an update's plan. On a terminal it asks for each variable that stands in the way.
func (s *session) preview(ctx context.Context, space wire.Space, request *wire.Update) (wire.Plan, error) {
	for {
		plan, err := s.api.PreviewUpdate(ctx, space.ID, *request)
		problem, refused := errors.AsType[*wire.Problem](err)
		if !refused || !s.Interactive() || request.KeepVersion || request.Rollback {
			return plan, err
		}
		template, _ := s.api.Template(ctx, space.Template, request.Version) // without it, the refusal stands
		questions := atFault(template.Variables, problem)
		if len(questions) == 0 {
			return plan, err
		}
		s.Warnf("%s", problem.Fields)
		if err := s.askVariables(questions, request.Variables); err != nil {
			return plan, err
		}
	}
}

func planText(space wire.Space, plan wire.Plan) string {
	if !plan.Changes {
		return fmt.Sprintf("Nothing to change: %s is on version %d of %s", space.Name, plan.ToVersion, space.Template)
	}
	var parts []string
	section := func(title, text string) {
		if text != "" {
			parts = append(parts, title+"\n  "+strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "))
		}
	}
	section("Job", plan.JobDiff)
	section("Scripts and apps", plan.ScriptsDiff)
	section("Version", when(plan.FromVersion != plan.ToVersion, fmt.Sprintf("%s, from %d to %d", space.Template, plan.FromVersion, plan.ToVersion)))
	section("Variables", lines(plan.Variables, variableChangeText))
	section("Volumes", lines(plan.Volumes, func(volume wire.VolumeFate) string { return volume.Name + " " + volume.Detail }))
	return strings.Join(append(parts, plan.Effect()), "\n")
}

func variableChangeText(change wire.VariableChange) string {
	switch {
	case change.From == nil:
		return fmt.Sprintf("%s is new: %s", change.Name, change.To)
	case change.To == nil:
		return fmt.Sprintf("%s is dropped; it was %s", change.Name, change.From)
	}
	return fmt.Sprintf("%s changes from %s to %s", change.Name, change.From, change.To)
}
