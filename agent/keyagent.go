//go:build unix

package agent

import (
	"io"
	"log"
	"net"
	"os"
	"path/filepath"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

// serveKeyAgent makes the agent's private folder, and in it an SSH_AUTH_SOCK
// that leads to the server, where the user's key stays. The candidates allow for
// a read-only root and for paths too long for a socket.
func (a *agent) serveKeyAgent() {
	for _, parent := range []string{os.TempDir(), "/tmp", "/dev/shm", os.Getenv(envSecretsDir)} {
		dir, err := os.MkdirTemp(parent, "yurt-")
		if err != nil {
			continue
		}
		listener, err := net.Listen("unix", filepath.Join(dir, "git-key-agent.sock"))
		if err != nil {
			os.Remove(dir)
			continue
		}
		a.tempDir = dir
		a.taskEnv["SSH_AUTH_SOCK"] = listener.Addr().String()
		go a.forwardKeyAgent(listener)
		return
	}
	log.Print("found no writable temporary folder, so this space has no SSH_AUTH_SOCK")
}

func (a *agent) forwardKeyAgent(listener net.Listener) {
	protocol.Forward(listener, func(net.Conn) (io.ReadWriteCloser, error) {
		if link := a.link.Load(); link != nil {
			return link.OpenKeyAgent()
		}
		return nil, protocol.ErrDisconnected
	})
}
