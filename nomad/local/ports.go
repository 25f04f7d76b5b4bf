package local

import (
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
)

// These stay below the ports that Nomad gives to tasks and the kernel to outgoing
// connections, either of which could take one while Nomad is down.
const firstPort, portCount = 10000, 5000

// settlePorts keeps each port that is still free or held by our own process.
func (n *Node) settlePorts(st *state) (err error) {
	p := &st.Ports
	for port, owner := range map[*int]*process{&p.HTTP: n.server, &p.RPC: n.server, &p.Gossip: n.server, &p.ClientHTTP: n.client} {
		if *port != 0 && (owner.running() || portFree(*port)) {
			continue
		}
		if *port, err = n.pickPort(p.HTTP, p.RPC, p.Gossip, p.ClientHTTP); err != nil {
			return err
		}
	}
	return nil
}

// pickPort also holds the port's twin, further up, for as long as the Node lasts. That
// tells other nodes on this machine that the port is taken before Nomad has bound it.
func (n *Node) pickPort(except ...int) (int, error) {
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		twin, err := net.ListenPacket("udp", loopback(port+portCount))
		if err != nil {
			continue
		}
		if slices.Contains(except, port) || !portFree(port) {
			twin.Close()
			continue
		}
		n.mu.Lock()
		n.twinPorts = append(n.twinPorts, twin)
		n.mu.Unlock()
		return port, nil
	}
	return 0, fmt.Errorf("found no free port on 127.0.0.1 between %d and %d", firstPort, firstPort+portCount)
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

func portFree(port int) bool {
	tcp, err := net.Listen("tcp", loopback(port))
	if err != nil {
		return false
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", loopback(port)) // gossip uses both
	return err == nil && udp.Close() == nil
}
