package gateway

import (
	"bytes"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/control/accounts"
	"github.com/yurt-spaces/yurt/web/visitor"
)

// sessionMarker comes right before the secret of a session, in a request's Cookie header.
var sessionMarker = []byte(visitor.SessionCookie + "=" + accounts.SecretPrefix)

// masked blanks the dashboard's session in what is written to a forwarded port. Cookies
// ignore ports, so a browser sends that of 127.0.0.1:7420 to 127.0.0.1:8080 too. Another
// host name would not help, since the forwarded page could redirect to the dashboard's.
// No byte is held back and no length changes, so any protocol can pass.
type masked struct {
	protocol.Stream
	tail    []byte // the end of what was written, where a marker may have begun
	pending int    // how much of a secret is still to come
}

func (m *masked) Write(p []byte) (int, error) {
	reach := len(sessionMarker) - 1
	seam := append(m.tail, p[:min(len(p), reach)]...) //nolint:gocritic // tail is rebuilt from it below
	if at := bytes.Index(seam, sessionMarker); at >= 0 {
		p = m.blank(p, at+len(sessionMarker)-len(m.tail), accounts.SecretLength, false)
	} else if m.pending > 0 {
		p = m.blank(p, 0, m.pending, false)
	}
	for from, owned := 0, false; ; owned = true {
		at := bytes.Index(p[from:], sessionMarker)
		if at < 0 {
			break
		}
		from += at + len(sessionMarker)
		p = m.blank(p, from, accounts.SecretLength, owned)
	}
	m.tail = append(m.tail, p[max(0, len(p)-reach):]...)
	m.tail = m.tail[max(0, len(m.tail)-reach):]
	return m.Stream.Write(p)
}

// blank overwrites count bytes from an offset, in a copy unless p is one, and leaves the rest for later writes.
func (m *masked) blank(p []byte, from, count int, owned bool) []byte {
	if !owned {
		p = bytes.Clone(p)
	}
	m.pending = count - copy(p[from:], bytes.Repeat([]byte{'x'}, count))
	return p
}

// Gone passes on the stream's own.
func (m *masked) Gone() <-chan struct{} { return protocol.Gone(m.Stream) }
