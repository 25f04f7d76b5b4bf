package server

import "context"

// Peers is how servers that share a database reach each other.
type Peers struct {
	Listen    string
	Advertise string
}

func (s *server) servePeers(context.Context) error { return nil }
