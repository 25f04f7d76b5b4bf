package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
)

func jobDefaultsCommand() *cobra.Command {
	show := gives(&cobra.Command{
		Use: "show", Short: "Show the job defaults", Args: cobra.NoArgs,
		Example: "  yurt job-defaults show",
	}, func(ctx context.Context, s *session, _ []string) (wire.JobDefaults, error) {
		return s.api.JobDefaults(ctx)
	}, showJobDefaults)
	return group(&cobra.Command{Use: "job-defaults", Short: "Manage what applies to every template's job"}, show, jobDefaultsSetCommand())
}

func showJobDefaults(c *console.Console, defaults wire.JobDefaults) {
	constraints := lines(defaults.Constraints, func(c wire.Constraint) string {
		return c.Attribute + " " + cmp.Or(c.Operator, "=") + " " + c.Value
	})
	c.Fields(
		console.Row{"Node pool", cmp.Or(defaults.NodePool, "-")},
		console.Row{"Datacenters", cmp.Or(join(defaults.Datacenters), "-")},
		console.Row{"Constraints", cmp.Or(constraints, "-")},
		console.Row{"Environment", cmp.Or(pairLines(defaults.Env), "-")},
		console.Row{"Meta", cmp.Or(pairLines(defaults.Meta), "-")},
	)
}

func jobDefaultsSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set [FILE]", Short: "Change the job defaults", Args: cobra.MaximumNArgs(1), ValidArgsFunction: fileNames,
		Long: `Change the job defaults. A flag changes only its own setting. A FILE, or - for standard
input, replaces them all with JSON in the form that "show --json" prints.`,
		Example: `  yurt job-defaults set --node-pool dev --env TZ=UTC
  echo '{"constraints": [{"attribute": "${attr.cpu.arch}", "value": "amd64"}]}' | yurt job-defaults set -`,
	}
	flags := cmd.Flags()
	pool := flags.String("node-pool", "", "the node pool; empty for none")
	datacenters := flags.StringSlice("datacenters", nil, "the datacenters, with commas between them; empty for none")
	env := flags.StringArray("env", nil, "set an environment variable as `NAME=VALUE`, or remove it as NAME")
	meta := flags.StringArray("meta", nil, "set a meta key as `NAME=VALUE`, or remove it as NAME")
	return gives(cmd, func(ctx context.Context, s *session, args []string) (defaults wire.JobDefaults, err error) {
		if len(args) == 0 {
			defaults, err = s.api.JobDefaults(ctx)
		} else {
			defaults, err = readJobDefaults(s.Console, args[0])
		}
		if err != nil {
			return defaults, err
		}
		if flags.Changed("node-pool") {
			defaults.NodePool = *pool
		}
		if flags.Changed("datacenters") {
			defaults.Datacenters = *datacenters
		}
		defaults.Env, defaults.Meta = assign(defaults.Env, *env), assign(defaults.Meta, *meta)
		return defaults, s.api.SetJobDefaults(ctx, defaults)
	}, showJobDefaults)
}

func assign(old map[string]string, changes []string) map[string]string {
	values := maps.Collect(maps.All(old))
	for _, change := range changes {
		if name, value, set := strings.Cut(change, "="); set {
			values[name] = value
		} else {
			delete(values, name)
		}
	}
	return values
}

func readJobDefaults(c *console.Console, path string) (defaults wire.JobDefaults, err error) {
	text, err := readText(c, path)
	if err != nil {
		return defaults, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&defaults); err == nil && decoder.More() {
		err = errors.New("there is text after the closing brace")
	}
	if err != nil {
		return defaults, fmt.Errorf("%s is not job defaults in the form of `yurt job-defaults show --json`: %w", path, err)
	}
	return defaults, nil
}
