package main

import "github.com/spf13/cobra"

func updateCommands() []*cobra.Command { return nil }
