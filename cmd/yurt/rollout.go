package main

import "github.com/spf13/cobra"

func rolloutCommands() []*cobra.Command { return nil }
