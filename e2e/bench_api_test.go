package e2e

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

const (
	apiConnections      = 16
	apiRounds, apiRound = 10, 300 * time.Millisecond
	pagePath            = "/api/v1/spaces?limit=100"
)

// A call picks the next request: who sends it, and its path.
type call func() (*user, string)

// benchAPI reads from a server that has 100 spaces, and then 10,000.
func benchAPI(b *testing.B, t *table) {
	n := nomadtest.Start(b, nomadtest.Options{ServerOnly: true})
	p := populate(b, n.Address, n.Token, 50)
	grow := func(size int) {
		p.grow(b, size, func(space *model.Space) {
			if rand.N(10) == 0 {
				space.State, space.Reason, space.Failure = wire.Failed, "It ran out of memory", "It ran out of memory"
			}
		})
		p.Start(b)
	}
	always := func(path string) call { return func() (*user, string) { return p.Admin, path } }
	amidChanges := func(next call) figure {
		defer p.keepChanging(b)()
		return requestRate(b, p.URL, next)
	}
	anyPage := func() (*user, string) { return p.Admin, pagePath + "&all=true" + p.anyCursor(len(p.spaces)-100) }

	grow(100)
	first, one := always(pagePath+"&all=true"), always("/api/v1/spaces/"+p.spaces[7].ID)
	same, differing := requestRate(b, p.URL, first), amidChanges(anyPage)
	t.add(row{"One space", requestRate(b, p.URL, one), "its bytes from a plain server", plainRate(b, one), "26,000 req/s", "13,155 req/s"})
	t.add(row{"A page of 100 spaces", same, "its bytes from a plain server", plainRate(b, first), "2,500 req/s", "468 req/s"})
	t.add(row{"A page, never the same request, amid changes", differing, "the same request", same, "2,500 req/s", ""})

	grow(10_000)
	t.add(row{"A page, of 10,000", requestRate(b, p.URL, first), "of 100", same, "0.77 ×", ""})
	p.profile(b, "pages", 12)
	t.add(row{"Any page of 10,000, amid changes", amidChanges(anyPage), "of 100", differing, "0.77 ×", ""})
	t.add(row{"The same, with any filter", amidChanges(p.anyFilter), "of 100, unfiltered", differing, "0.77 ×", ""})
}

// anyCursor starts a page at one of the first so many spaces. No two are the same, so no reply can be repeated.
func (p *population) anyCursor(among int) string {
	position := fmt.Appendf(nil, "%s/%d", p.spaces[rand.N(max(among, 1))].Name, rand.Int())
	return "&cursor=" + base64.RawURLEncoding.EncodeToString(position)
}

// anyFilter asks for a full page of someone's own spaces, or of those with an owner, a template, a state or a part of a name.
func (p *population) anyFilter() (*user, string) {
	path := pagePath + p.anyCursor(len(p.spaces)/4)
	filter := anyOf([]string{"", "owner=" + anyOf(p.people).Name, "template=" + anyOf(p.originals).Template.Name, "state=failed", fmt.Sprint("search=", 1+rand.N(9))})
	if filter == "" {
		return anyOf(p.people), path
	}
	return p.Admin, path + "&all=true&" + filter
}

// plainRate is the rate of a server that only sends the reply to a call, from memory.
func plainRate(b *testing.B, next call) figure {
	u, path := next()
	reply := []byte(wantGet(b, 200, u.URL+path, bearer(u)...).Text(b))
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
		_, _ = w.Write(reply)
	}))
	defer plain.Close()
	return requestRate(b, plain.URL, next)
}

func requestRate(b *testing.B, url string, next call) figure {
	hammer(b, url, next, time.Second) // to warm up
	rate := figure{unit: "req/s"}
	for range apiRounds {
		began := time.Now()
		answered := len(hammer(b, url, next, apiRound))
		rate.samples = append(rate.samples, float64(answered)/time.Since(began).Seconds())
	}
	return rate
}

// hammer keeps every connection busy for a time, and returns how long each request took.
// It writes them by hand, to leave the cores to the server.
func hammer(b *testing.B, url string, next call, length time.Duration) []time.Duration {
	var connections sync.WaitGroup
	taken, end := make([][]time.Duration, apiConnections), time.Now().Add(length)
	for i := range taken {
		conn := must(net.Dial("tcp", strings.TrimPrefix(url, "http://")))(b)
		connections.Go(func() {
			defer conn.Close()
			replies := bufio.NewReaderSize(conn, 64<<10)
			for began := time.Now(); began.Before(end); began = time.Now() {
				u, path := next()
				fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n\r\n", path, conn.RemoteAddr(), u.Token)
				reply, err := http.ReadResponse(replies, nil)
				if err != nil || reply.StatusCode != http.StatusOK {
					b.Errorf("%s: %v, %v", path, reply, err)
					return
				}
				_, _ = io.Copy(io.Discard, reply.Body)
				reply.Body.Close()
				taken[i] = append(taken[i], time.Since(began))
			}
		})
	}
	connections.Wait()
	if b.Failed() {
		b.FailNow()
	}
	return slices.Concat(taken...)
}
