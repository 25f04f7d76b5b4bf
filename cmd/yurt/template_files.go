package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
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
	cmd.Flags().BoolVar(&request.Draft, "draft", false, "keep the version for admins and authors to try, and publish it later")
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

func templateExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export NAME DIR", Short: "Write a template's files to a folder", Args: cobra.ExactArgs(2),
		Example: "  yurt template export go ./go", ValidArgsFunction: byPosition(templateNames, fileNames),
	}
	version, force := versionFlag(cmd), cmd.Flags().Bool("force", false, "overwrite files that have other content")
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		files, err := s.api.Files(ctx, args[0], *version)
		if err != nil {
			return err
		}
		others, err := folder.Write(args[1], files, *force)
		if err != nil {
			return err
		}
		s.Printf("%s", lines(files, func(file wire.File) string { return filepath.Join(args[1], file.Path) }))
		if len(others) > 0 {
			s.Warnf("%s also holds files that are not the template's, such as %s; importing the folder would add them", args[1], others[0])
		}
		return nil
	})
}

func templateStartersCommand() *cobra.Command {
	return gives(&cobra.Command{
		Use: "starters", Short: "List the templates that come with Yurt", Args: cobra.NoArgs,
		Example: "  yurt template starters",
	}, func(ctx context.Context, s *session, _ []string) ([]wire.Starter, error) {
		return s.api.Starters(ctx)
	}, table("There are no starters.", []string{"NAME", "INSTALLED", "DESCRIPTION"}, func(starter wire.Starter) console.Row {
		return console.Row{starter.Name, when(starter.Installed, "yes"), starter.Description}
	}))
}

func templateInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "install STARTER", Short: "Import a template that comes with Yurt", Args: cobra.ExactArgs(1),
		Example:           "  yurt template install ubuntu --plugin ebs",
		ValidArgsFunction: byPosition(fromServer((*client.Client).Starters, func(s wire.Starter) string { return s.Name + "\t" + s.Description })),
	}
	plugin := cmd.Flags().String("plugin", "", "the CSI plugin for its volumes (default: the first healthy one)")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (wire.Imported, error) {
		return s.api.InstallStarter(ctx, args[0], *plugin)
	}, showImported)
}
