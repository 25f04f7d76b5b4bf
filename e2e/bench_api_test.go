package e2e

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/yurt-spaces/yurt/client"
	"github.com/yurt-spaces/yurt/client/wire"
)

// BenchmarkAPI reads over 16 connections, from a server that has 100 spaces and then 2,000.
func BenchmarkAPI(b *testing.B) {
	s := startServer(b, localMode("raw_exec"))
	created := 0
	for _, spaces := range []int{100, 2000} {
		for ; created < spaces; created++ {
			request := wire.NewSpace{Name: fmt.Sprint("space-", created), Template: "shell", Start: new(false)}
			must(s.Admin.Create(b.Context(), request, client.NoWait))(b)
		}
		for _, path := range []string{"/healthz", "/api/v1/spaces/space-7", "/api/v1/spaces?limit=100"} {
			b.Run(fmt.Sprint(spaces, path), func(b *testing.B) { hammer(b, s, func(int64) string { return path }) })
		}
		// No reply can be remembered from an earlier request.
		b.Run(fmt.Sprint(spaces, "/uncached-page"), func(b *testing.B) {
			hammer(b, s, func(n int64) string { return fmt.Sprint("/api/v1/spaces?limit=100&cursor=", cursorBefore(n)) })
		})
	}
}

// cursorBefore returns a different cursor for each n, all of which lead to the first page.
func cursorBefore(n int64) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "a/%d", n))
}

// hammer writes its requests by hand, to leave the cores to the server.
func hammer(b *testing.B, s *yurtServer, path func(n int64) string) {
	var sent atomic.Int64
	var connections sync.WaitGroup
	for range 16 {
		conn := must(net.Dial("tcp", strings.TrimPrefix(s.URL, "http://")))(b)
		connections.Go(func() {
			defer conn.Close()
			replies := bufio.NewReaderSize(conn, 64<<10)
			for n := sent.Add(1); n <= int64(b.N); n = sent.Add(1) {
				fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n", path(n), conn.RemoteAddr(), s.Admin.Token)
				reply, err := http.ReadResponse(replies, nil)
				if err != nil || reply.StatusCode != http.StatusOK {
					b.Errorf("%s: %v, %v", path(n), reply, err)
					return
				}
				_, _ = io.Copy(io.Discard, reply.Body)
				reply.Body.Close()
			}
		})
	}
	connections.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "req/s")
}
