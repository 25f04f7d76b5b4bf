package main

import "github.com/spf13/cobra"

func pinCommand() *cobra.Command { return &cobra.Command{Use: "pin", Hidden: true} }

func unpinCommand() *cobra.Command { return &cobra.Command{Use: "unpin", Hidden: true} }
