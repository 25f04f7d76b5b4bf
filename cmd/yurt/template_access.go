package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func templateOpenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "open NAME", Short: "Let members use an admin-only template", Args: cobra.ExactArgs(1), ValidArgsFunction: byPosition(templateNames),
		Long: `Accept, for members, the ways in which a template's job reaches beyond its own space.
A later version with another kind of risk is admin-only again.`,
		Example: `  yurt template open shell
  yurt template open builder --allow privileged --yes`,
	}
	allow := cmd.Flags().StringSlice("allow", nil, "also accept a `KIND` of risk that a variable may choose: "+join(wire.RiskKinds))
	completeFlag(cmd, "allow", choices(wire.RiskKinds...))
	yes := yesFlag(cmd)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Template, error) {
		template, err := s.api.Template(ctx, args[0], 0)
		if err != nil {
			return template, err
		}
		var also []wire.RiskKind
		risks := template.Risks
		for _, kind := range *allow {
			if err := oneOf("allow", wire.RiskKind(kind), wire.RiskKinds...); err != nil {
				return template, err
			}
			also = append(also, wire.RiskKind(kind))
			risks = append(risks, wire.Risk{Kind: wire.RiskKind(kind), Detail: "if a variable chooses it"})
		}
		risks = slices.DeleteFunc(risks, func(risk wire.Risk) bool { return slices.Contains(template.AcceptedRisks, risk.Kind) })
		consequence := fmt.Sprintf("this lets every member run %s, which reaches beyond its own space:\n%s", template.Name, listRisks(risks))
		if err := s.Confirm(*yes || len(risks) == 0, consequence); err != nil {
			return template, err
		}
		return s.api.OpenTemplate(ctx, args[0], also...)
	}, showAccess)
}

func showAccess(c *console.Console, t wire.Template) {
	if t.AdminOnly {
		c.Printf("%s is for admins only", t.Name)
	} else {
		c.Printf("%s is open to members", t.Name)
	}
}

func templateCloseCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "close NAME", Short: "Take back the risks that were accepted for members", Args: cobra.ExactArgs(1),
		Long:    "Take back the risks that were accepted for members. Their spaces run on, but do not start again.",
		Example: "  yurt template close shell", ValidArgsFunction: byPosition(templateNames),
	}, func(ctx context.Context, s *session, args []string) (wire.Template, error) {
		return s.api.CloseTemplate(ctx, args[0])
	}, showAccess)
}

var secretsOfTemplate = partOfTemplate(func(t wire.Template) []string { return slices.Sorted(maps.Keys(t.Secrets)) })

func templateGrantCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "grant NAME SECRET --for volumes|tasks", Short: "Let a template use a secret", Args: cobra.ExactArgs(2),
		Long: `Let a template use a secret. For volumes, it reaches only the storage plugin.
For tasks, it also enters the space, whose users can read it.`,
		Example: "  yurt template grant go ceph_key --for volumes", ValidArgsFunction: byPosition(templateNames, secretsOfTemplate),
	}
	use := cmd.Flags().String("for", "", "volumes or tasks")
	completeFlag(cmd, "for", choices(wire.ForVolumes, wire.ForTasks))
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		if err := oneOf("for", wire.SecretUse(*use), wire.ForVolumes, wire.ForTasks); err != nil {
			return err
		}
		_, err := s.api.Grant(ctx, args[0], args[1], wire.SecretUse(*use))
		return s.donef(err, "%s may use %s for %s", args[0], args[1], *use)
	})
}

func templateUngrantCommand() *cobra.Command {
	return does(&cobra.Command{
		Use: "ungrant NAME SECRET", Short: "Stop a template from using a secret", Args: cobra.ExactArgs(2),
		Example: "  yurt template ungrant go ceph_key", ValidArgsFunction: byPosition(templateNames, secretsOfTemplate),
	}, func(ctx context.Context, s *session, args []string) error {
		_, err := s.api.Grant(ctx, args[0], args[1], "")
		return s.donef(err, "%s may not use %s", args[0], args[1])
	})
}

func listRisks(risks []wire.Risk) string {
	return lines(risks, func(risk wire.Risk) string { return "  " + describeRisk(risk) })
}
