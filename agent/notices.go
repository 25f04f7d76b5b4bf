//go:build unix

package agent

import (
	"io"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

// showNotice shows a line from the server in every terminal, as wall does.
func (a *agent) showNotice(text string) {
	line := protocol.NoticeLine(text)
	a.terminals.Show(line)
	for screen := range a.sshScreens.Range {
		// A client that has stalled must not hold up the others, and one that has left needs no notice.
		go func() { _, _ = screen.(io.Writer).Write(line) }()
	}
}

// addScreen has notices go to an SSH client's terminal too, until remove is called.
func (a *agent) addScreen(screen io.Writer) (remove func()) {
	a.sshScreens.Store(screen, true)
	return func() { a.sshScreens.Delete(screen) }
}
