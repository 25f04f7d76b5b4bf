package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

//go:generate go test -run TestReferenceIsCurrent . -update

var update = flag.Bool("update", false, "rewrite docs/cli.md")

// documented returns cmd and the commands below it, but for hidden ones and cobra's own.
func documented(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		if !child.Hidden && child.Name() != "completion" {
			all = append(all, documented(child)...)
		}
	}
	return all
}

func reference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString("# Command line\n\nThis page is generated from the help text by `go generate ./cmd/yurt`. " +
		"`yurt completion --help` sets up completion for bash, zsh, fish and PowerShell.\n")
	for _, cmd := range documented(root) {
		cmd.DisableFlagsInUseLine = true
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n", cmd.CommandPath(), cmp.Or(cmd.Long, cmd.Short+"."))
		if cmd.HasSubCommands() {
			page.WriteString("| Command | Purpose |\n|---|---|\n")
			for _, child := range documented(cmd) {
				if child.Parent() == cmd {
					fmt.Fprintf(&page, "| [%s](#%s) | %s |\n", child.Name(), strings.ReplaceAll(child.CommandPath(), " ", "-"), child.Short)
				}
			}
			continue
		}
		cmd.InheritedFlags() // merges them into Flags
		fmt.Fprintf(&page, "```\n%s\n%s\nExamples:\n%s\n```\n", cmd.UseLine(), cmd.Flags().FlagUsages(), cmd.Example)
	}
	return page.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/cli.md"
	t.Setenv("XDG_DATA_HOME", "~/.local/share")
	want := reference(rootCommand())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); string(got) != want {
		t.Fatalf("docs/cli.md is out of date (%v); run `go generate ./cmd/yurt`", err)
	}
}

func TestEveryCommandHasAnExampleOfItself(t *testing.T) {
	for _, cmd := range documented(rootCommand()) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has the summary %q and the example %q", cmd.CommandPath(), cmd.Short, cmd.Example)
		}
	}
}
