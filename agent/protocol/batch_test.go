package protocol

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"slices"
	"testing"
)

func TestBatchedWritesArriveInOrder(t *testing.T) {
	sent := make([]byte, 3*chunkSize+5)
	rand.Read(sent)
	for _, size := range []int{100, 32 << 10, chunkSize, len(sent)} {
		near, far := net.Pipe()
		go func() {
			conn := Batched(near)
			for part := range slices.Chunk(sent, size) {
				_, _ = conn.Write(part)
			}
		}()
		got := make([]byte, len(sent))
		if _, err := io.ReadFull(far, got); err != nil || !bytes.Equal(got, sent) {
			t.Errorf("writes of %d bytes arrived changed (%v)", size, err)
		}
	}
}

func TestClosingEndsABatchedWriteThatWaits(t *testing.T) {
	near, far := net.Pipe()
	conn := Batched(near)
	go func() {
		_, _ = far.Read(make([]byte, 1))
		conn.Close()
	}()
	if _, err := conn.Write(make([]byte, 3*chunkSize)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the connection's error", err)
	}
}
