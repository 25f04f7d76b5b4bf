package main

import "github.com/spf13/cobra"

func templatePoolCommand() *cobra.Command { return &cobra.Command{Use: "pool", Hidden: true} }
