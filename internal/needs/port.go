package needs

import (
	"math/rand/v2"
	"net"
	"sync/atomic"
)

var lastPort atomic.Int32

// Browsers refuse some ports below 6700.
func init() { lastPort.Store(6700 + rand.Int32N(2500)) }

// VacantAddress is for a program that must be told its port. It is not one that the kernel
// or a local Nomad hands out, so nothing takes it before that program starts.
func VacantAddress() *net.TCPAddr {
	for {
		address := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(lastPort.Add(1))}
		if listener, err := net.ListenTCP("tcp", address); err == nil {
			listener.Close()
			return address
		}
	}
}
