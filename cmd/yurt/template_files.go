package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/folder"
)

func templateImportCommand() *cobra.Command {
	var request wire.Import
	cmd := &cobra.Command{
		Use: "import NAME PATH...", Short: "Check files and store them as a template's next version", Args: cobra.MinimumNArgs(2),
		Long: `Check files and store them as a template's next version. A PATH is a file, a folder,
or - for standard input. Importing the same files again makes no new version.`,
		Example: `  yurt template import go go.nomad.hcl home.volume.hcl
  yurt template import go ./go --draft --message "Try Go 1.26"`,
		ValidArgsFunction: byPosition(templateNames, fileNames),
	}
	cmd.Flags().StringVarP(&request.Message, "message", "m", "", "what has changed, for the history")
	cmd.Flags().BoolVar(&request.Draft, "draft", false, "keep the version for admins to try, and publish it later")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Imported, error) {
		source, err := folder.Read(args[1:], s.In)
		if err != nil {
			return wire.Imported{}, err
		}
		request.Files = source.Files
		imported, err := s.api.Import(ctx, args[0], request)
		if problem, ok := errors.AsType[*wire.Problem](err); ok {
			problem.Diagnostics = source.Locate(problem.Diagnostics)
		}
		imported.Warnings = source.Locate(imported.Warnings)
		return imported, err
	}, showImported)
}

func showImported(c *console.Console, imported wire.Imported) {
	t := imported.Template
	c.Diagnostics(imported.Warnings)
	if imported.Unchanged {
		c.Printf("%s is unchanged, at version %d", t.Name, t.Version)
	} else {
		c.Printf("Imported %s, version %d", t.Name, t.Version)
	}
	if t.Version != t.Published {
		c.Notef("It is a draft. Try it with `yurt create NAME --template %s --version %d`, then `yurt template publish %[1]s %[2]d`.", t.Name, t.Version)
	}
	if t.AdminOnly {
		c.Notef("Only admins can use it until `yurt template open %s` accepts its risks.", t.Name)
	}
}
