package protocol

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// chunkSize is the most that is moved at once. Large chunks spread the cost of
// system calls and wake-ups; a copy takes one only after a large read.
const (
	chunkSize      = 256 << 10
	smallChunkSize = 4 << 10
)

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// Gone is closed once the other end has closed conn altogether, not just ended
// its direction. What it sent before can still be read. For a connection that
// cannot tell, having no such method, the channel is nil.
func Gone(conn any) <-chan struct{} {
	if watched, ok := conn.(interface{ Gone() <-chan struct{} }); ok {
		return watched.Gone()
	}
	return nil
}

// Splice copies between a and b, passing on the end of each direction, until
// both directions have ended or one side is lost. It closes both.
func Splice(a, b io.ReadWriteCloser) {
	defer a.Close()
	defer b.Close()
	finished := make(chan struct{})
	defer close(finished)
	events := make(chan bool, 4) // a direction ended; true if the whole splice is over
	relay := func(dst, src io.ReadWriteCloser) {
		readErr, writeErr := pump(dst, src)
		if writeErr != nil {
			// What dst said before it stopped listening is still on its way to
			// src, whose peer may not read until it has finished writing.
			events <- false
			_, _ = io.Copy(io.Discard, src)
			return
		}
		if readErr == nil {
			closeWrite(dst)
		}
		events <- readErr != nil
		select {
		case <-Gone(src):
			events <- true
		case <-finished:
		}
	}
	go relay(a, b)
	go relay(b, a)
	for range 2 {
		select {
		case over := <-events:
			if over {
				return
			}
		case <-broken(a):
			return
		case <-broken(b):
			return
		}
	}
}

// broken notices a lost WebSocket that nobody is reading because the other side is full.
func broken(conn any) <-chan struct{} {
	if s, ok := conn.(*socket); ok {
		return s.broken.Done()
	}
	return nil
}

func closeWrite(conn io.Closer) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // the other direction reports a lost connection
	} else {
		conn.Close()
	}
}

// pump is io.Copy that tells whose fault an error was, and that holds little
// memory while src sends little.
func pump(dst io.Writer, src io.Reader) (readErr, writeErr error) {
	small := make([]byte, smallChunkSize)
	for busy := false; readErr == nil && writeErr == nil; {
		var n int
		if busy {
			chunk := chunks.Get().(*[chunkSize]byte)
			n, readErr, writeErr = moveOnce(dst, src, chunk[:])
			chunks.Put(chunk)
		} else {
			n, readErr, writeErr = moveOnce(dst, src, small)
		}
		busy = n >= smallChunkSize
	}
	if errors.Is(readErr, io.EOF) {
		readErr = nil
	}
	return readErr, writeErr
}

func moveOnce(dst io.Writer, src io.Reader, buf []byte) (n int, readErr, writeErr error) {
	if n, readErr = src.Read(buf); n > 0 {
		_, writeErr = dst.Write(buf[:n])
	}
	return n, readErr, writeErr
}

// Forward splices each connection to listener with what open returns for it, or
// closes it if open fails. It returns when the listener is closed.
func Forward(listener net.Listener, open func(net.Conn) (io.ReadWriteCloser, error)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of file descriptors, for now
			continue
		}
		go func() {
			defer conn.Close()
			if other, err := open(conn); err == nil {
				Splice(conn, other)
			}
		}()
	}
}
