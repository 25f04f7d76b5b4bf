package main

import "github.com/spf13/cobra"

func shareCommands() []*cobra.Command { return nil }
