package main

import (
	"context"
	"fmt"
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
		consequence := fmt.Sprintf("this lets every member run %s, which reaches beyond its own space:\n%s",
			template.Name, lines(risks, func(risk wire.Risk) string { return "  " + describeRisk(risk) }))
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
