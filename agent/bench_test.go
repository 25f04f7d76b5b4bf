//go:build linux

package agent_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

func listen(b *testing.B, serve func(net.Conn)) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	b.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return listener
}

// BenchmarkPort sends through a local port, a WebSocket, the server's splice and the agent, as yurt forward does.
func BenchmarkPort(b *testing.B) {
	s := newSpace(b).launch("run").ready()
	for _, name := range []string{"loopback", "up", "down"} {
		b.Run(name, func(b *testing.B) {
			accepted := make(chan net.Conn)
			entry := listen(b, func(conn net.Conn) { accepted <- conn })
			if request := (protocol.Request{Kind: protocol.KindPort, Port: portOf(entry)}); name != "loopback" {
				entry = listen(b, func(conn net.Conn) { protocol.Splice(conn, s.open(request)) })
			}
			from, to := must(net.Dial("tcp", entry.Addr().String())), <-accepted
			defer from.Close()
			defer to.Close()
			if name == "down" {
				from, to = to, from
			}
			sent, received := make([]byte, 1<<20), make([]byte, 1<<20)
			go func() {
				for err := error(nil); err == nil; {
					_, err = from.Write(sent)
				}
			}()
			b.SetBytes(int64(len(received)))
			for b.Loop() {
				must(io.ReadFull(to, received))
			}
			s.reportMemory(b)
		})
	}
}

// BenchmarkEcho is the round trip of one keystroke.
func BenchmarkEcho(b *testing.B) {
	key := []byte{'x'}
	b.Run("loopback", func(b *testing.B) {
		listener := listen(b, func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
		conn := must(net.Dial("tcp", listener.Addr().String()))
		defer conn.Close()
		for b.Loop() {
			must(conn.Write(key))
			must(conn.Read(key))
		}
	})
	b.Run("terminal", func(b *testing.B) {
		s := newSpace(b).launch("run").ready()
		stream := s.open(terminalRequest("main"))
		terminal, frames := protocol.NewTerminal(stream), protocol.NewFrameReader(stream)
		next := func() string {
			_, payload, err := frames.Next()
			check(err)
			return string(payload)
		}
		must(io.WriteString(terminal, "stty raw -echo; echo go-$?; exec cat\n"))
		for seen := ""; !strings.HasSuffix(seen, "go-0\n"); {
			seen += next()
		}
		for b.Loop() {
			must(terminal.Write(key))
			next()
		}
		s.reportMemory(b)
		b.ReportMetric(float64(must(os.Stat(agentProgram)).Size())/1e6, "disk-MB")
	})
}

// reportMemory tells the agent's own memory apart from the pages of its program file.
func (s *space) reportMemory(b *testing.B) {
	var resident, fromFile int
	must(fmt.Sscan(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.agent.Process.Pid)))), new(int), &resident, &fromFile))
	b.ReportMetric(float64(resident*os.Getpagesize())/1e6, "resident-MB")
	b.ReportMetric(float64((resident-fromFile)*os.Getpagesize())/1e6, "private-MB")
}
