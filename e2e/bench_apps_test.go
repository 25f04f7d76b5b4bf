package e2e

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

func BenchmarkAppProxy(b *testing.B) {
	const size = 64 << 20
	me := sharedServer(b).Admin
	_, port := spaceWithApp(b, me)
	token, buffer := []string{"Yurt-Token", me.Token}, make([]byte, 1<<20)
	for _, way := range [][2]string{{"loopback", fmt.Sprintf("http://127.0.0.1:%d/", port.Port)}, {"proxy", port.URL}} {
		b.Run("from-space/"+way[0], func(b *testing.B) {
			source := wantGet(b, 200, way[1]+"source", token...)
			b.SetBytes(int64(len(buffer)))
			for b.Loop() {
				must(io.ReadFull(source, buffer))(b)
			}
		})
		b.Run("to-space/"+way[0], func(b *testing.B) {
			body := strings.Repeat("x", size)
			b.SetBytes(size)
			for b.Loop() {
				wantStatus(b, 200, "PUT", way[1]+"sink", strings.NewReader(body), token...)
			}
		})
		b.Run("request/"+way[0], func(b *testing.B) {
			for b.Loop() {
				wantGet(b, 200, way[1], token...).Text(b)
			}
		})
	}
}

func BenchmarkKeystrokeEcho(b *testing.B) {
	key := []byte{'x'}
	b.Run("loopback", func(b *testing.B) {
		conn := dialPort(b, serveTCP(b, func(conn net.Conn) { _, _ = io.Copy(conn, conn) }))
		defer conn.Close()
		for b.Loop() {
			must(conn.Write(key))(b)
			must(conn.Read(key))(b)
		}
	})
	b.Run("terminal", func(b *testing.B) {
		me := sharedServer(b).Admin
		space, _ := bareSpace(b, me)
		stream := must(me.Stream(b.Context(), space, protocol.Request{Kind: protocol.KindTerminal, Cols: 80, Rows: 24}))(b)
		defer stream.Close()
		terminal, frames := protocol.NewTerminal(stream), protocol.NewFrameReader(stream)
		next := func() string {
			_, payload, err := frames.Next()
			check(b, err)
			return string(payload)
		}
		must(io.WriteString(terminal, "stty raw -echo; echo go-$?; exec cat\n"))(b)
		for seen := ""; !strings.HasSuffix(seen, "go-0\n"); {
			seen += next()
		}
		for b.Loop() {
			must(terminal.Write(key))(b)
			next()
		}
	})
}
