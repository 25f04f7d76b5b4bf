package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func templateHistoryCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "history NAME", Short: "List a template's versions, newest first", Args: cobra.ExactArgs(1),
		Example: "  yurt template history go", ValidArgsFunction: byPosition(templateNames),
	}, func(ctx context.Context, s *session, args []string) ([]wire.Version, error) {
		return s.api.Versions(ctx, args[0])
	}, table("It has no versions.", []string{"VERSION", "STATUS", "AUTHOR", "CREATED", "MESSAGE"}, func(v wire.Version) console.Row {
		return console.Row{v.Number, cmp.Or(when(v.Published, "published"), when(v.Draft, "draft")), v.Author, v.CreatedAt, v.Message}
	}))
}

// versionArg reads the version at args[index]. If there is none, pick chooses from the history of the template args[0].
func (s *session) versionArg(ctx context.Context, args []string, index int, pick func([]wire.Version) (int, error)) (int, error) {
	if index >= len(args) {
		history, err := s.api.Versions(ctx, args[0])
		if err != nil {
			return 0, err
		}
		return pick(history)
	}
	number, err := strconv.Atoi(strings.TrimPrefix(args[index], "v"))
	if err != nil || number < 1 {
		return 0, fmt.Errorf("%q is not a version's number; `yurt template history %s` lists them", args[index], args[0])
	}
	return number, nil
}

func newest(history []wire.Version) (int, error) { return len(history), nil }

func beforePublished(history []wire.Version) (int, error) {
	if at := slices.IndexFunc(history, func(v wire.Version) bool { return v.Published }); at >= 0 {
		for _, older := range history[at+1:] {
			if !older.Draft {
				return older.Number, nil
			}
		}
	}
	return 0, errors.New("no earlier version has been published")
}

func templateDiffCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "diff NAME [FROM [TO]]", Short: "Compare two versions of a template", Args: cobra.RangeArgs(1, 3),
		Long: "Compare two versions of a template. By default TO is the newest, and FROM the one before it.",
		Example: `  yurt template diff go
  yurt template diff go 2 5`,
		ValidArgsFunction: byPosition(templateNames),
	}, func(ctx context.Context, s *session, args []string) (wire.Diff, error) {
		to, err := s.versionArg(ctx, args, 2, newest)
		if err != nil {
			return wire.Diff{}, err
		}
		from, err := s.versionArg(ctx, args, 1, func([]wire.Version) (int, error) { return max(to-1, 1), nil })
		if err != nil {
			return wire.Diff{}, err
		}
		return s.api.Diff(ctx, args[0], from, to)
	}, func(c *console.Console, diff wire.Diff) {
		if diff.Diff == "" {
			c.Notef("There is no difference.")
		}
		_ = c.Copy(strings.NewReader(diff.Diff)) // like Printf, it has nowhere to report a failed write
	})
}

func templatePublishCommand() *cobra.Command {
	return publishing(&cobra.Command{
		Use: "publish NAME [VERSION]", Short: "Give new spaces a version, by default the newest",
		Example: "  yurt template publish go",
	}, newest)
}

func templateRollbackCommand() *cobra.Command {
	return publishing(&cobra.Command{
		Use: "rollback NAME [VERSION]", Short: "Give new spaces an earlier version, by default the one before",
		Example: "  yurt template rollback go",
	}, beforePublished)
}

func publishing(cmd *cobra.Command, pick func([]wire.Version) (int, error)) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = cobra.RangeArgs(1, 2), byPosition(templateNames)
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Template, error) {
		version, err := s.versionArg(ctx, args, 1, pick)
		if err != nil {
			return wire.Template{}, err
		}
		return s.api.Publish(ctx, args[0], version)
	}, func(c *console.Console, t wire.Template) {
		c.Printf("New spaces of %s get version %d", t.Name, t.Published)
	})
}

func templateDeprecateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "deprecate NAME", Short: "Stop new spaces of a template, leaving those that exist", Args: cobra.ExactArgs(1),
		Example: `  yurt template deprecate go --message "Use go-2 instead"
  yurt template deprecate go --undo`,
		ValidArgsFunction: byPosition(templateNames),
	}
	message := cmd.Flags().StringP("message", "m", "", "shown to those who try to use it")
	undo := cmd.Flags().Bool("undo", false, "allow new spaces again")
	cmd.MarkFlagsMutuallyExclusive("message", "undo")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Template, error) {
		return s.api.Deprecate(ctx, args[0], when(!*undo, cmp.Or(strings.TrimSpace(*message), "Choose another template.")))
	}, func(c *console.Console, t wire.Template) {
		c.Printf("%s takes %snew spaces", t.Name, when(t.Deprecated != "", "no "))
	})
}
