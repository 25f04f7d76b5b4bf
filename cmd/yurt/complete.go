package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/plain"
)

const completionPatience = 2 * time.Second

// fromServer completes with a word for each item of a list. It offers nothing when the server fails.
func fromServer[T any](fetch func(*client.Client, context.Context) ([]T, error), word func(T) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (words []string, _ cobra.ShellCompDirective) {
		s, err := newSession(cmd)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		items, _ := fetch(s.api, ctx)
		for _, item := range items {
			if candidate, _, _ := strings.Cut(plain.Text(word(item), 200), "\n"); strings.HasPrefix(candidate, typed) {
				words = append(words, candidate)
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func ownSpaces(api *client.Client, ctx context.Context) ([]wire.Space, error) { //nolint:revive // shaped like a method expression
	return api.Spaces(ctx, wire.SpaceQuery{})
}

var (
	spaceNames    = fromServer(ownSpaces, func(s wire.Space) string { return s.Name + "\t" + string(s.State) })
	templateNames = fromServer((*client.Client).Templates, func(t wire.Template) string { return t.Name + "\t" + t.Description })
	userNames     = fromServer((*client.Client).Users, func(u wire.User) string { return u.Username })
)

func ownVolumes(api *client.Client, ctx context.Context) ([]wire.Volume, error) { //nolint:revive // shaped like a method expression
	return api.Volumes(ctx, false)
}

var volumeNames = fromServer(ownVolumes, func(v wire.Volume) string {
	if v.Scope == wire.PerSpace && len(v.Spaces) > 0 {
		return strings.TrimSuffix(v.Spaces[0], "@"+v.Owner) + ":" + v.Name
	}
	return v.ID + "\t" + v.Name + ", " + v.Use()
})

// snapshotNames completes from the volume that the first argument names.
func snapshotNames(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return fromServer(func(api *client.Client, ctx context.Context) ([]wire.Snapshot, error) {
		volume, err := api.Volume(ctx, args[0])
		return volume.Snapshots, err
	}, func(snapshot wire.Snapshot) string { return snapshot.Name })(cmd, args, typed)
}

func fileNames(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func choices[T ~string](words ...T) cobra.CompletionFunc {
	return cobra.FixedCompletions(strings.Split(join(words), ", "), cobra.ShellCompDirectiveNoFileComp)
}

// byPosition completes each argument in its own way. The last way serves the rest, unless it is the only one.
func byPosition(ways ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 && len(ways) == 1 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return ways[min(len(args), len(ways)-1)](cmd, args, typed)
	}
}

// partOfTemplate completes from the template that --template names, or else the first argument, or its space.
func partOfTemplate(words func(wire.Template) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		name := optional(args, 0)
		if flag := cmd.Flag("template"); flag != nil {
			name = flag.Value.String()
		}
		found, directive := fromServer(func(api *client.Client, ctx context.Context) ([]string, error) {
			if cmd.Name() == "update" {
				space, _ := api.Space(ctx, name) // without it no template is found either
				name = space.Template
			}
			template, err := api.Template(ctx, name, 0)
			return words(template), err
		}, strings.Clone)(cmd, args, typed)
		if slices.ContainsFunc(found, func(word string) bool { return strings.HasSuffix(word, "=") }) {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return found, directive
	}
}

var variableNames = partOfTemplate(func(template wire.Template) (words []string) {
	for _, variable := range template.Variables {
		if len(variable.Options) == 0 || variable.Type == wire.TypeList {
			words = append(words, variable.Name+"=")
			continue
		}
		for _, option := range variable.Options {
			words = append(words, variable.Name+"="+wire.ValueText(option))
		}
	}
	return words
})

var presetNames = partOfTemplate(func(template wire.Template) (words []string) {
	for _, preset := range template.Presets {
		words = append(words, preset.Name+"\t"+preset.Description)
	}
	return words
})

func completeFlag(cmd *cobra.Command, flag string, way cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, way))
}
