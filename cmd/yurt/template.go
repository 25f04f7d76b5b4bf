package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func templateCommand() *cobra.Command {
	return group(&cobra.Command{Use: "template", Aliases: []string{"templates"}, Short: "Import, check and manage templates"},
		templateImportCommand(), templateListCommand(), templateShowCommand(), templateDeleteCommand(),
		templateCheckCommand(), templateRenderCommand(), templateExportCommand(), templateStartersCommand(), templateInstallCommand(),
		templateHistoryCommand(), templateDiffCommand(), templatePublishCommand(), templateRollbackCommand(), templateDeprecateCommand(),
		templateOpenCommand(), templateCloseCommand(), templateGrantCommand(), templateUngrantCommand(),
		templatePoolCommand(), templateImagesCommand())
}

func templateListCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the templates", Args: cobra.NoArgs,
		Example: "  yurt template list",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Template, error) {
		return s.api.Templates(ctx)
	}, table("There are no templates. `yurt template starters` lists some to install.",
		[]string{"NAME", "VERSION", "STATUS", "SPACES", "DESCRIPTION"}, func(t wire.Template) console.Row {
			return console.Row{t.Name, t.Version, templateStatus(t), t.Spaces, t.Description}
		}))
}

func templateStatus(t wire.Template) string {
	return cmp.Or(when(t.Published == 0, "draft"), when(t.Deprecated != "", "deprecated"), when(t.AdminOnly, "admin-only"), "open")
}

func versionFlag(cmd *cobra.Command) *int {
	return cmd.Flags().Int("version", 0, "another version than the published one")
}

func templateShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Describe a template and its variables", Args: cobra.ExactArgs(1),
		Example: "  yurt template show go", ValidArgsFunction: byPosition(templateNames),
	}
	version := versionFlag(cmd)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Template, error) {
		return s.api.Template(ctx, args[0], *version)
	}, showTemplate)
}

func showTemplate(c *console.Console, t wire.Template) {
	c.Fields(
		console.Row{"Name", t.Name},
		console.Row{"Description", t.Description},
		console.Row{"Version", fmt.Sprint(t.Version, when(t.Version != t.Published, " (not the published one)"))},
		console.Row{"Status", templateStatus(t)},
		console.Row{"Deprecated", t.Deprecated},
		console.Row{"Risks", lines(t.Risks, describeRisk)},
		console.Row{"Accepted risks", join(t.AcceptedRisks)},
		console.Row{"Variables", lines(t.Variables, func(v wire.Variable) string {
			return fmt.Sprintf("%s (%s) %s", v.Name, variableRules(v), v.Description)
		})},
		console.Row{"Presets", lines(t.Presets, func(p wire.Preset) string {
			return fmt.Sprintf("%s (%s) %s", p.Name, join(assignments(p.Values)), p.Description)
		})},
		console.Row{"Secrets", lines(slices.Sorted(maps.Keys(t.Secrets)), func(name string) string {
			return name + ": " + cmp.Or(when(t.Secrets[name] == "", "not granted"), "granted for "+string(t.Secrets[name]))
		})},
		console.Row{"Spaces", t.Spaces},
		console.Row{"Updated", t.UpdatedAt},
	)
}

func describeRisk(risk wire.Risk) string { return fmt.Sprintf("%s: %s", risk.Kind, risk.Detail) }

func templateDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete NAME", Aliases: []string{"rm"}, Short: "Delete a template that no space uses", Args: cobra.ExactArgs(1),
		Long:    "Delete a template that no space uses, with all its versions. On a terminal it asks first.",
		Example: "  yurt template delete go", ValidArgsFunction: byPosition(templateNames),
	}
	yes := yesFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		if err := s.Confirm(*yes || !s.Interactive(), fmt.Sprintf("this deletes the template %s with all its versions", args[0])); err != nil {
			return err
		}
		return s.donef(s.api.DeleteTemplate(ctx, args[0]), "Deleted the template %s", args[0])
	})
}
