package main

import "github.com/spf13/cobra"

func volumeCommands() []*cobra.Command { return nil }
