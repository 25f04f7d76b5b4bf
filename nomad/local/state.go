package local

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/uuid"
)

const stateFile = "node.json"

// state is what must stay the same from one start to the next.
type state struct {
	Driver    string `json:"driver"`
	Token     string `json:"token"`
	GossipKey []byte `json:"gossip_key"`
	MutualTLS bool   `json:"mutual_tls,omitempty"`
	Ports     struct {
		HTTP       int `json:"http"`
		RPC        int `json:"rpc"`
		Gossip     int `json:"gossip"`
		ClientHTTP int `json:"client_http"`
	} `json:"ports"`
}

func (st state) address() string {
	scheme := "http"
	if st.MutualTLS {
		scheme = "https"
	}
	return fmt.Sprintf("%s://127.0.0.1:%d", scheme, st.Ports.HTTP)
}

func readState(dir string) (state, error) {
	var st state
	path := filepath.Join(dir, stateFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return st, err
	}
	if err := json.Unmarshal(text, &st); err != nil {
		return st, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return st, nil
}

// settleState reads the earlier choices, makes the missing ones and saves them.
func (n *Node) settleState() (state, error) {
	st, err := readState(n.opts.Dir)
	if errors.Is(err, os.ErrNotExist) {
		st.Token, st.GossipKey = uuid.NewString(), make([]byte, 32)
		_, err = rand.Read(st.GossipKey)
	}
	if err != nil {
		return st, err
	}
	if st.Driver != "" && n.opts.Driver != "" && st.Driver != n.opts.Driver {
		return st, fmt.Errorf("the homes in %s were made for the %s driver; use another data folder for %s", n.opts.Dir, st.Driver, n.opts.Driver)
	}
	if n.Form, err = n.machine.form(cmp.Or(st.Driver, n.opts.Driver)); err != nil {
		return st, err
	}
	st.Driver, st.MutualTLS = n.Form.Driver, n.opts.MutualTLS
	if err := n.settlePorts(&st); err != nil {
		return st, err
	}
	text, err := json.MarshalIndent(st, "", "  ")
	if err != nil {
		return st, err
	}
	return st, replaceFile(n.path(stateFile), text, 0o600)
}

// settlePorts keeps each port that is still free or held by our own process.
func (n *Node) settlePorts(st *state) error {
	p := &st.Ports
	for port, owner := range map[*int]*process{&p.HTTP: n.server, &p.RPC: n.server, &p.Gossip: n.server, &p.ClientHTTP: n.client} {
		if *port != 0 && (owner.running() || portFree(*port)) {
			continue
		}
		picked, err := pickPort(p.HTTP, p.RPC, p.Gossip, p.ClientHTTP)
		if err != nil {
			return err
		}
		*port = picked
	}
	return nil
}

// pickPort stays below the ports that Nomad gives to tasks and the kernel to
// outgoing connections, either of which could take one while Nomad is down.
func pickPort(except ...int) (int, error) {
	const first, count = 10000, 10000
	for range 100 {
		if port := first + mathrand.IntN(count); !slices.Contains(except, port) && portFree(port) {
			return port, nil
		}
	}
	return 0, fmt.Errorf("found no free port on 127.0.0.1 between %d and %d", first, first+count)
}

func portFree(port int) bool {
	address := fmt.Sprintf("127.0.0.1:%d", port)
	tcp, err := net.Listen("tcp", address)
	if err != nil {
		return false
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", address) // gossip uses both
	return err == nil && udp.Close() == nil
}
