package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func quotaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "quota", Short: "Show what you may use, and what is left", Args: cobra.NoArgs,
		Example: "  yurt quota\n  yurt quota --user ana",
	}
	user := cmd.Flags().String("user", "", "for admins: another user's quota")
	gives(cmd, func(ctx context.Context, s *session, _ []string) (wire.Quota, error) { return s.api.Quota(ctx, *user) }, showQuota)
	cmd.AddCommand(quotaListCommand(), quotaSetCommand(), quotaCostCommand())
	return cmd
}

func showQuota(c *console.Console, quota wire.Quota) {
	console.Table(c, wire.Resources, "", []string{"RESOURCE", "USED", "LIMIT", "LEFT", "SET BY"}, func(r wire.Resource) console.Row {
		return console.Row{r.Label, r.Text(r.Of(quota.Used)), cmp.Or(r.LimitText(quota.Limits), "none"), quota.LeftText(r), quota.SetBy[r.Name]}
	})
}

func quotaListCommand() *cobra.Command {
	header := []string{"FOR"}
	for _, resource := range wire.Resources {
		header = append(header, strings.ToUpper(resource.Name))
	}
	return gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the limits that are set", Args: cobra.NoArgs, Example: "  yurt quota list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.QuotaRule, error) {
		return s.api.QuotaRules(ctx)
	}, table("No limits are set.", header, func(rule wire.QuotaRule) console.Row {
		row := console.Row{rule.Holder()}
		for _, resource := range wire.Resources {
			row = append(row, cmp.Or(resource.LimitText(rule.Limits), "-"))
		}
		return row
	}))
}

func quotaSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set user|group|default [NAME]", Short: "Set limits for a user, each member of a group, or everyone", Args: cobra.RangeArgs(1, 2),
		Long: `Set limits. Those that you do not name stay as they are, and "none" takes one away.

Every limit is per person. A user's own limit wins, then the highest among their groups, then the default.`,
		Example: `  yurt quota set default --spaces 5 --running 2
  yurt quota set group data --memory 64GiB --storage 500GiB
  yurt quota set user ana --running none`,
	}
	for _, resource := range wire.Resources {
		cmd.Flags().String(resource.Name, "", resource.Hint()+", or none")
	}
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		rule := wire.QuotaRule{Kind: args[0], Name: strings.TrimSpace(optional(args, 1))}
		given := slices.DeleteFunc(slices.Clone(wire.Resources), func(r wire.Resource) bool { return !cmd.Flags().Changed(r.Name) })
		if len(given) == 0 {
			return errors.New("name a limit, as in --spaces 5")
		}
		rules, err := s.api.QuotaRules(ctx)
		if err != nil {
			return err
		}
		if rule.Kind == wire.UserQuota && rule.Name != "" {
			quota, err := s.api.Quota(ctx, rule.Name) // the name may be an e-mail address
			if err != nil {
				return err
			}
			rule.Name = quota.User
		}
		if at := slices.IndexFunc(rules, func(old wire.QuotaRule) bool { return strings.EqualFold(old.Holder(), rule.Holder()) }); at >= 0 {
			rule = rules[at]
		}
		for _, resource := range given {
			if *resource.Limit(&rule.Limits), err = resource.Parse(cmd.Flag(resource.Name).Value.String()); err != nil {
				return err
			}
		}
		return s.donef(s.api.SetQuota(ctx, rule.Kind, rule.Name, rule.Limits), "Set the limits: %s", rule.Holder())
	})
}

func quotaCostCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "cost TEMPLATE", Short: "Show what a new space would cost", Args: cobra.ExactArgs(1),
		Example: "  yurt quota cost go --var memory=8192",
	}
	variables := varFlag(cmd)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Estimate, error) {
		values, err := variables()
		if err != nil {
			return wire.Estimate{}, err
		}
		return s.api.Estimate(ctx, wire.NewSpace{Template: args[0], Variables: values})
	}, func(c *console.Console, estimate wire.Estimate) {
		console.Table(c, wire.Resources, "", []string{"RESOURCE", "COST", "LEFT NOW", "FITS"}, func(r wire.Resource) console.Row {
			fits := cmp.Or(when(estimate.Quota.Fits(r, estimate.Cost), "yes"), "no")
			return console.Row{r.Label, r.Text(r.Of(estimate.Cost)), estimate.Quota.LeftText(r), fits}
		})
	})
}
