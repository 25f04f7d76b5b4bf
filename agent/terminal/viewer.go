//go:build unix

package terminal

import (
	"bufio"
	"encoding/binary"

	"github.com/yurt-spaces/yurt/agent/process"
	"github.com/yurt-spaces/yurt/agent/protocol"
)

const (
	// sendSize is small so that even a slow viewer is seen to make progress.
	sendSize = 16 << 10
	// ackWindow is how far output may run ahead of a viewer that acknowledges it.
	ackWindow = 128 << 10
)

// viewer is one connection to a terminal, whose lock guards its fields.
type viewer struct {
	*Terminal
	window    size
	queue     []byte
	replaying int  // how much of the queue is a replay, which does not count against its limit
	behind    bool // it has missed output and needs a replay
	acks      bool
	undrawn   int64
	left      bool
}

func (v *viewer) catchUp() {
	v.queue, v.behind = v.screen.replay(), false
	v.replaying = len(v.queue)
	if v.screen.onAlternate && v.screen.alternate.trimmed {
		v.askToRedraw()
	}
}

func (v *viewer) serve(stream protocol.Stream) {
	defer v.leave()
	go v.readInput(stream)
	frames := protocol.NewFrameWriter(stream)
	for chunk := v.nextOutput(); chunk != nil; chunk = v.nextOutput() {
		if _, err := frames.Stream(protocol.FrameData).Write(chunk); err != nil {
			return
		}
	}
	select {
	case <-v.shell.Done():
		_ = frames.Exit(v.shell.Wait()) // the viewer may have left
	default:
	}
}

func (v *viewer) leave() {
	v.update(func() {
		v.left = true
		delete(v.viewers, v)
	})
}

// nextOutput returns nil once the viewer has left or has seen the shell's last output.
func (v *viewer) nextOutput() (chunk []byte) {
	v.update(func() {
		for !v.left && !v.ended && !v.canSend() {
			v.changed.Wait()
		}
		if v.behind && !v.left {
			v.catchUp()
		}
		if n := min(len(v.queue), sendSize); n > 0 && !v.left {
			chunk, v.queue = v.queue[:n], v.queue[n:]
			v.replaying = max(0, v.replaying-n)
			v.undrawn += int64(n)
		}
	})
	return chunk
}

func (v *viewer) canSend() bool {
	return (v.behind || len(v.queue) > 0) && (!v.acks || v.undrawn < ackWindow)
}

func (v *viewer) inUse() {
	v.typed()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.resize(v.window) // of several viewers, the one in use sets the size
	if v.smudged {
		v.smudged = false
		v.askToRedraw()
	}
}

func (v *viewer) readInput(stream protocol.Stream) {
	defer v.leave()
	frames := protocol.NewFrameReader(bufio.NewReader(stream))
	for {
		kind, payload, err := frames.Next()
		switch {
		case err != nil:
			return
		case kind == protocol.FrameData:
			if process.IsTyping(payload) {
				v.inUse()
			}
			_, _ = v.pty.Write(payload) // serve reports a shell that has ended
		case kind == protocol.FrameResize:
			if cols, rows, ok := protocol.ParseResize(payload); ok {
				v.update(func() {
					v.window = size{cols, rows}
					v.resize(v.window)
				})
			}
		case kind == protocol.FrameAck && len(payload) == 4:
			v.update(func() {
				v.acks = true
				v.undrawn -= int64(binary.BigEndian.Uint32(payload))
			})
		}
	}
}
