package main

import "github.com/spf13/cobra"

func appCommands() []*cobra.Command { return nil }
