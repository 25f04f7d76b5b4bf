package e2e

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

// withFullPage returns someone who has a hundred spaces.
func withFullPage(b *testing.B) *user {
	n := nomadtest.Start(b, nomadtest.Options{ServerOnly: true})
	p := populate(b, n.Address, n.Token, 1)
	p.grow(b, 100, func(*model.Space) {})
	p.Start(b)
	return p.people[0]
}

func benchCLI(b *testing.B, t *table) {
	me := withFullPage(b)
	command := func(args ...string) figure { return inMilliseconds(repeat(40, func() { me.CLI(b, args...) })) }
	t.add(row{"`yurt list` of 100, whole process", command("list"), "`yurt --version`", command("--version"), "30 ms", ""})
}

// countedConn adds up the bytes that arrive.
type countedConn struct {
	net.Conn
	received *atomic.Int64
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, err
}

var assetURL = regexp.MustCompile(`/assets/[^"]+`)

// benchDashboard counts what a browser with an empty cache receives: a full page, its assets and its first live update.
func benchDashboard(b *testing.B, t *table) {
	me := withFullPage(b)
	load := func(compressed bool) figure {
		var received atomic.Int64
		browser := &http.Client{Transport: &http.Transport{
			DisableCompression: !compressed,
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dialLoopback(ctx, network, address)
				return countedConn{conn, &received}, err
			},
		}}
		page := must(io.ReadAll(openPage(b, browser, me, "/spaces", "text/html")))(b)
		for _, asset := range slices.Compact(slices.Sorted(slices.Values(assetURL.FindAllString(string(page), -1)))) {
			must(io.ReadAll(openPage(b, browser, me, asset, "*/*")))(b)
		}
		awaitEvent(b, openPage(b, browser, me, "/spaces", "text/event-stream"))
		return figure{[]float64{float64(received.Load()) / 1e3}, "kB"}
	}
	t.add(row{"Dashboard, first load of the space list", load(true), "uncompressed", load(false), "100 kB", "878 kB"})
}

func openPage(b *testing.B, browser *http.Client, u *user, path, accept string) io.Reader {
	request := must(http.NewRequestWithContext(b.Context(), http.MethodGet, u.URL+path, nil))(b)
	request.Header = headerOf(append(bearer(u), "Accept", accept)...)
	reply, err := browser.Do(request)
	check(b, err)
	b.Cleanup(func() { reply.Body.Close() })
	if reply.StatusCode != http.StatusOK || reply.Request.URL.Path != request.URL.Path {
		b.Fatalf("%s: got %s from %s", path, reply.Status, reply.Request.URL)
	}
	return reply.Body
}

// awaitEvent reads to the end of a stream's first redrawing of its page.
func awaitEvent(b *testing.B, stream io.Reader) {
	lines := bufio.NewReader(stream)
	for _, awaited := range []string{"event: regions\n", "\n"} {
		for must(lines.ReadString('\n'))(b) != awaited {
			continue
		}
	}
}
