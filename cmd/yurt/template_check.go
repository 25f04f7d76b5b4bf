package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/folder"
)

func templateCheckCommand() *cobra.Command {
	return trialCommand(&cobra.Command{
		Use: "check PATH...", Short: "Find faults in a template's files, storing nothing", Args: cobra.MinimumNArgs(1),
		Long: `Render files for a sample space, and have Nomad validate and plan the job. A PATH is a
file, a folder, or - for standard input. A fault exits with 1; warnings alone exit with 0.`,
		Example: `  yurt template check ./go
  yurt template check go.nomad.hcl --var memory=8192`,
	}, func(c *console.Console, preview wire.Preview) error {
		c.Printf("No faults%s", when(len(preview.Diagnostics) > 0, ", but see the warnings"))
		if len(preview.Risks) > 0 {
			c.Notef("It will be for admins only, until one accepts these risks:\n%s", listRisks(preview.Risks))
		}
		return nil
	})
}

func templateRenderCommand() *cobra.Command {
	return trialCommand(&cobra.Command{
		Use: "render NAME | PATH...", Short: "Print the job and volumes that a sample space would get",
		Long: `Print, in Nomad's JSON form, the job and volumes that a sample space would get from a
stored template or from files. If a file has the name of a template, the file is meant.`,
		Example: `  yurt template render go --var memory=8192
  yurt template render ./go | jq .job.TaskGroups`,
	}, func(c *console.Console, preview wire.Preview) error {
		if preview.Job == nil {
			return errors.New("the job could not be rendered with sample values; give others with --var")
		}
		return c.JSON(map[string]any{"job": preview.Job, "volumes": preview.Volumes})
	})
}

// trialCommand gives cmd a body that tries a template, prints the findings, and calls show unless one is a fault.
func trialCommand(cmd *cobra.Command, show func(*console.Console, wire.Preview) error) *cobra.Command {
	cmd.ValidArgsFunction = fileNames
	template := cmd.Flags().StringP("template", "t", "", "the stored template whose globals and secret grants apply")
	completeFlag(cmd, "template", templateNames)
	version, variables, asJSON := versionFlag(cmd), varFlag(cmd), jsonFlag(cmd)
	return does(cmd, func(ctx context.Context, s *session, args []string) (err error) {
		trial := wire.Trial{Template: *template, Version: *version}
		if trial.Variables, err = variables(); err != nil {
			return err
		}
		if cmd.Name() == "render" && len(args) == 1 && *template == "" && isStoredName(args[0]) {
			trial.Template, args = args[0], nil
		}
		preview, err := s.try(ctx, trial, args)
		if client.Status(err) == http.StatusNotFound && trial.Template != *template {
			return fmt.Errorf("%w, nor is there a file of that name", err)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			err = s.JSON(preview)
		} else if s.Diagnostics(preview.Diagnostics); !preview.Diagnostics.Failed() {
			err = show(s.Console, preview)
		}
		if err == nil && preview.Diagnostics.Failed() {
			return exitError{code: 1}
		}
		return err
	})
}

func isStoredName(arg string) bool {
	_, err := os.Lstat(arg)
	return err != nil && arg != "-" && !strings.ContainsAny(arg, `/\`)
}

// try checks the files at some paths, or without any the trial's stored template.
func (s *session) try(ctx context.Context, trial wire.Trial, paths []string) (wire.Preview, error) {
	if len(paths) == 0 && trial.Template == "" {
		return wire.Preview{}, errors.New("name a stored template, or files")
	}
	if len(paths) == 0 {
		return s.api.Check(ctx, trial)
	}
	source, err := folder.Read(paths, s.In)
	if err != nil {
		return wire.Preview{}, err
	}
	trial.Files = source.Files
	preview, err := s.api.Check(ctx, trial)
	preview.Diagnostics = source.Locate(preview.Diagnostics)
	return preview, err
}
