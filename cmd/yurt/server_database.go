package main

import (
	"github.com/spf13/pflag"

	"github.com/yurt-spaces/yurt/server"
)

func databaseFlag(flags *pflag.FlagSet, url *string) {
	flags.StringVar(url, "database", "", "postgres:// URL of a database that several servers can share (default: SQLite, in --data-dir)")
}

func peerFlags(*pflag.FlagSet, *server.Peers) {}
