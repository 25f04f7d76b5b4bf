package main

import (
	"github.com/spf13/pflag"

	"github.com/yurt-spaces/yurt/server"
)

func databaseFlag(flags *pflag.FlagSet, url *string) {
	flags.StringVar(url, "database", "", "postgres:// URL of a database that several servers can share (default: SQLite, in --data-dir)")
}

func peerFlags(flags *pflag.FlagSet, peers *server.Peers) {
	flags.StringVar(&peers.Listen, "peer-listen", "", "address on which to listen for the other servers (default: a free port, on the way to PostgreSQL)")
	flags.StringVar(&peers.Address, "peer-address", "", "HOST:PORT at which the other servers reach this one (default: --peer-listen)")
}
