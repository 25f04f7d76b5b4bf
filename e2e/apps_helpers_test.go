package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/internal/await"
)

// Started in a space with this variable set, the test program is the app.
func init() {
	if os.Getenv("E2E_BE_APP") != "" {
		httptest.NewServer(testApp())
		time.Sleep(time.Hour)
		os.Exit(0)
	}
}

func testApp() http.Handler {
	app := http.NewServeMux()
	app.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = []string{"own=1", "yurt_app=planted", "yurt_session=planted"}
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprintf(w, "uri %s\nhost %s\npeer %s\n", r.RequestURI, r.Host, r.RemoteAddr)
		_ = r.Header.Write(w)
	})
	app.HandleFunc("/ws", func(w http.ResponseWriter, r *http.Request) {
		conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		for err == nil {
			var message []byte
			if _, message, err = conn.ReadMessage(); err == nil {
				err = conn.WriteMessage(websocket.TextMessage, message)
			}
		}
	})
	app.HandleFunc("/drip", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "!")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	app.HandleFunc("/source", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.CopyBuffer(struct{ io.Writer }{w}, endless{}, make([]byte, 1<<20))
	})
	app.HandleFunc("/sink", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, make([]byte, 1<<20))
	})
	return app
}

// endless reads as fast as memory allows, and leaves the buffer as it is.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

// spaceWithApp starts a space in which testApp listens, undeclared, and returns the port that the agent noticed.
func spaceWithApp(t testing.TB, u *user) (space wire.Space, port wire.Port) {
	t.Helper()
	startup := fmt.Sprintf("E2E_BE_APP=1 %s >/dev/null 2>&1 &", must(os.Executable())(t))
	space = u.NewSpace(t, u.NewTemplate(t, rawTemplate(fmt.Sprintf("yurt { startup = %q }", startup), "")))
	return space, awaitPort(t, u, space.ID, "listening")
}

func awaitPort(t testing.TB, u *user, ref, state string) (port wire.Port) {
	t.Helper()
	await.Until(t, "the first port is "+state, func() error {
		ports := must(u.Ports(t.Context(), ref))(t)
		if len(ports) == 0 || ports[0].State != state {
			return fmt.Errorf("the ports are %+v", ports)
		}
		port = ports[0]
		return nil
	})
	return port
}

// dialLoopback resolves *.localhost as browsers and curl do.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if host, port, _ := net.SplitHostPort(address); !net.ParseIP(host).IsLoopback() {
		address = "127.0.0.1:" + port
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

var appClient = &http.Client{
	Transport:     &http.Transport{DialContext: dialLoopback},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func headerOf(pairs ...string) http.Header {
	header := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		header.Add(pairs[i], pairs[i+1])
	}
	return header
}

// appReply is an answer whose body closes with the test.
type appReply struct {
	http.Header
	io.Reader
}

func (r appReply) Text(t testing.TB) string { return string(must(io.ReadAll(r))(t)) }

// wantStatus sends a request, with pairs of header names and values.
func wantStatus(t testing.TB, status int, method, url string, body io.Reader, header ...string) appReply {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, url, body))(t)
	request.Header = headerOf(header...)
	reply, err := appClient.Do(request)
	check(t, err)
	t.Cleanup(func() { reply.Body.Close() })
	if reply.StatusCode != status {
		t.Fatalf("%s %s with %q: got %s, want %d: %s", method, url, header, reply.Status, status, must(io.ReadAll(io.LimitReader(reply.Body, 1000)))(t))
	}
	return appReply{reply.Header, reply.Body}
}

func wantGet(t testing.TB, status int, url string, header ...string) appReply {
	t.Helper()
	return wantStatus(t, status, http.MethodGet, url, nil, header...)
}

// sessionOf signs a user in, and returns their cookie as NAME=VALUE.
func sessionOf(t testing.TB, u *user) string {
	t.Helper()
	form := strings.NewReader("username=" + u.Name + "&password=" + u.Password)
	return cookieIn(wantStatus(t, 303, "POST", u.URL+"/signin", form, "Content-Type", "application/x-www-form-urlencoded"))
}

func cookieIn(reply appReply) string {
	pair, _, _ := strings.Cut(reply.Get("Set-Cookie"), ";")
	return pair
}

// entranceTo follows a browser from an app to the dashboard, and returns where that sends it.
func entranceTo(t testing.TB, url, session string) string {
	t.Helper()
	return wantGet(t, 303, wantGet(t, 303, url, "Accept", "text/html").Get("Location"), "Cookie", session).Get("Location")
}

// echoing opens a WebSocket to testApp and checks that it works.
func echoing(t testing.TB, url string, header ...string) *websocket.Conn {
	t.Helper()
	conn, reply, err := (&websocket.Dialer{NetDialContext: dialLoopback}).Dial("ws"+strings.TrimPrefix(url, "http")+"ws", headerOf(header...))
	check(t, err)
	reply.Body.Close()
	t.Cleanup(func() { conn.Close() })
	check(t, conn.SetReadDeadline(time.Now().Add(await.Patience)))
	check(t, conn.WriteMessage(websocket.TextMessage, []byte("hello")))
	if _, message, err := conn.ReadMessage(); string(message) != "hello" {
		t.Fatalf("the echo is %q, %v", message, err)
	}
	return conn
}

func wantCutOff(t testing.TB, conn *websocket.Conn) {
	t.Helper()
	if _, _, err := conn.ReadMessage(); err == nil || os.IsTimeout(err) {
		t.Errorf("the connection stayed open: %v", err)
	}
}

// atPort is an app's URL for another port of the same space.
func atPort(port wire.Port, other string) string {
	return strings.Replace(port.URL, "//"+strconv.Itoa(port.Port)+"-", "//"+other+"-", 1)
}
