package local

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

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
