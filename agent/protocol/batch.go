package protocol

import (
	"net"
	"sync"
)

// Batched returns conn with writes that return at once, and that travel together when they
// come faster than they leave. It is for SSH and SFTP, whose small packets would otherwise each
// wake every hop. A failure is reported by a later Write, and Close drops what has not left.
func Batched(conn net.Conn) net.Conn {
	b := &batched{Conn: conn}
	b.room.L = &b.mu
	return b
}

type batched struct {
	net.Conn

	mu      sync.Mutex
	room    sync.Cond
	waiting []byte // in one of chunks; nil while nothing waits
	sending bool
	err     error
}

func (b *batched) Write(p []byte) (n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for n < len(p) && b.err == nil {
		if len(b.waiting) == chunkSize {
			b.room.Wait()
			continue
		}
		if b.waiting == nil {
			b.waiting = chunks.Get().(*[chunkSize]byte)[:0]
		}
		fits := min(len(p)-n, chunkSize-len(b.waiting))
		b.waiting, n = append(b.waiting, p[n:n+fits]...), n+fits
		if !b.sending {
			b.sending = true
			go b.send()
		}
	}
	return n, b.err
}

func (b *batched) send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.waiting != nil && b.err == nil {
		batch := b.waiting
		b.waiting = nil
		b.room.Broadcast()
		b.mu.Unlock()
		_, err := b.Conn.Write(batch)
		chunks.Put((*[chunkSize]byte)(batch[:chunkSize]))
		b.mu.Lock()
		b.err = err
	}
	b.sending = false
	b.room.Broadcast()
}
