package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var (
	substitution = regexp.MustCompile(`\$\(([^)]*)\)`)
	shellWord    = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	quoted       = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// callsIn returns the arguments of each run of yurt in a line of shell.
func callsIn(line string) (calls [][]string) {
	for _, inner := range substitution.FindAllStringSubmatch(line, -1) {
		calls = append(calls, callsIn(inner[1])...)
	}
	var command []string
	for _, word := range append(shellWord.FindAllString(substitution.ReplaceAllString(line, "x"), -1), ";") {
		switch {
		case slices.Contains([]string{"|", "&&", ";", "<", ">", "&", "#"}, word):
			if len(command) > 0 && command[0] == "yurt" {
				calls = append(calls, command[1:])
			}
			command = nil
		case len(command) > 0 || !strings.Contains(word, "="): // a command may follow variables
			command = append(command, quoted.ReplaceAllString(word, "$1$2"))
		}
	}
	return calls
}

// parse does all that cobra does before it runs a command.
func parse(args []string) (*cobra.Command, error) {
	cmd, rest, err := rootCommand().Find(args)
	if err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err != nil {
		return cmd, err
	}
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		return cmd, refuseUnknown(cmd, cmd.Flags().Args())
	}
	return cmd, errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestEveryExampleParses(t *testing.T) {
	for _, cmd := range documented(rootCommand()) {
		shown := false
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", " ")) {
			for _, args := range callsIn(line) {
				ran, err := parse(args)
				if err != nil {
					t.Errorf("the example %q of %s: %v", line, cmd.CommandPath(), err)
				}
				shown = shown || strings.HasPrefix(ran.CommandPath()+" ", cmd.CommandPath()+" ")
			}
		}
		if !shown {
			t.Errorf("no example of %s runs it", cmd.CommandPath())
		}
	}
}

func TestAWrongExampleDoesNotParse(t *testing.T) {
	for _, line := range []string{"yurt crate api", "yurt volume grew a 1GiB", "x=$(yurt list --no-such)", "yurt rename 'a b'", "a | yurt audit --limit many"} {
		if _, err := parse(callsIn(line)[0]); err == nil {
			t.Errorf("%q parsed", line)
		}
	}
}

func TestEveryTypedFlagRefusesNonsenseByName(t *testing.T) {
	for _, cmd := range documented(rootCommand()) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if strings.HasPrefix(flag.Value.Type(), "string") { // what it means is judged by the server
				return
			}
			for _, value := range []string{"nonsense", strings.Repeat("9", 30)} {
				if err := cmd.ParseFlags([]string{"--" + flag.Name + "=" + value}); err == nil || !strings.Contains(err.Error(), "--"+flag.Name) {
					t.Errorf("%s --%s=%s: got %v", cmd.CommandPath(), flag.Name, value, err)
				}
			}
		})
	}
}
