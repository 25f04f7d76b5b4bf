package main

import "github.com/spf13/cobra"

func templateImagesCommand() *cobra.Command { return &cobra.Command{Use: "images", Hidden: true} }
