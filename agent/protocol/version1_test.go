package protocol

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/net/websocket"
)

// Agents outlive the server that delivered them. These tests play an agent of version 1 with
// literal bytes and none of this package's code. A message may gain fields; nothing else may change.

type version1Agent struct {
	*testing.T
	server  *Conn
	session *yamux.Session
	control net.Conn
}

func connectVersion1(t *testing.T) *version1Agent {
	a, accepted, routes := &version1Agent{T: t}, make(chan *Conn, 1), http.NewServeMux()
	routes.HandleFunc(Path, func(w http.ResponseWriter, r *http.Request) {
		conn, _ := Accept(w, r) // the dial fails with it
		accepted <- conn
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	ws, err := websocket.Dial("ws://"+server.Listener.Addr().String()+"/agent/connect", "yurt-agent.v1", server.URL)
	a.check(err)
	ws.PayloadType = websocket.BinaryFrame
	a.check(ws.SetDeadline(time.Now().Add(time.Minute)))
	a.session, err = yamux.Client(ws, nil)
	a.check(err)
	t.Cleanup(func() { a.session.Close() })
	a.control, a.server = a.accept(), <-accepted
	return a
}

func (a *version1Agent) check(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *version1Agent) accept() net.Conn {
	stream, err := a.session.Accept()
	a.check(err)
	return stream
}

func (a *version1Agent) send(stream net.Conn, kind byte, payload string) {
	_, err := stream.Write(append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload...))
	a.check(err)
}

func (a *version1Agent) read(stream net.Conn, size int) []byte {
	a.Helper()
	got := make([]byte, size)
	_, err := io.ReadFull(stream, got)
	a.check(err)
	return got
}

func (a *version1Agent) wantBytes(stream net.Conn, want string) {
	a.Helper()
	if got := a.read(stream, len(want)); string(got) != want {
		a.Errorf("got %q, want %q", got, want)
	}
}

func (a *version1Agent) wantMessage(stream net.Conn, kind byte, fields string) {
	a.Helper()
	a.wantBytes(stream, string(kind))
	var got, want map[string]any
	a.check(json.Unmarshal(a.read(stream, int(binary.BigEndian.Uint32(a.read(stream, 4)))), &got))
	a.check(json.Unmarshal([]byte(fields), &want))
	for name := range want {
		if !reflect.DeepEqual(got[name], want[name]) {
			a.Errorf("field %s is %v, want %v", name, got[name], want[name])
		}
	}
}

// open has the server make a request, and the agent answer it.
func (a *version1Agent) open(request Request, fields, refusal string) (ours net.Conn, theirs Stream, err error) {
	a.Helper()
	opened := make(chan error)
	go func() {
		var err error
		theirs, err = a.server.Open(a.Context(), request)
		opened <- err
	}()
	ours = a.accept()
	a.wantMessage(ours, 19, fields)
	a.send(ours, 20, refusal)
	err = <-opened
	return ours, theirs, err
}

func TestVersion1ConfigAndStatus(t *testing.T) {
	a := connectVersion1(t)
	a.check(a.server.Configure(Config{
		Space: "api", Owner: "ana", Shell: "zsh", Env: map[string]string{"A": "b"}, Dotfiles: "https://example.com/d.git",
		Startup: Script{Text: "make", Timeout: time.Second}, Shutdown: Script{Text: "sync"},
		Apps: []App{{Name: "editor", Port: 8080, Command: "serve", Health: "/up"}}, HostKey: []byte{1, 2, 3}, Stopping: true,
		Unowned: true, Prepare: Script{Text: "fetch"}, PrepareEnv: map[string]string{"C": "d"},
	}))
	a.wantMessage(a.control, 16, `{"Space":"api","Owner":"ana","Shell":"zsh","Env":{"A":"b"},"Dotfiles":"https://example.com/d.git",
		"Startup":{"Text":"make","Timeout":1000000000},"Shutdown":{"Text":"sync","Timeout":0},
		"Apps":[{"Name":"editor","Port":8080,"Command":"serve","Health":"/up"}],"HostKey":"AQID","Stopping":true,
		"Unowned":true,"Prepare":{"Text":"fetch","Timeout":0},"PrepareEnv":{"C":"d"}}`)

	phases := map[string]Phase{"preparing": PhasePreparing, "warm": PhaseWarm, "starting": PhaseStarting, "ready": PhaseReady, "stopped": PhaseStopped}
	for text, phase := range phases {
		a.send(a.control, 17, `{"Phase":"`+text+`","Prepared":true,"Problem":"p","DotfilesProblem":"d","ShutdownProblem":"s","Ports":[22],
			"Apps":{"a":"starting","b":"healthy","c":"unhealthy"},"Terminals":["main"],"SSHClients":2,
			"Usage":{"CPU":0.5,"Memory":1,"MemoryLimit":2,"Disk":3,"DiskLimit":4},
			"LastUsed":"2020-01-01T00:00:00Z","LastActive":"2020-01-02T00:00:00Z"}`)
		want := Status{
			Phase: phase, Prepared: true, Problem: "p", DotfilesProblem: "d", ShutdownProblem: "s", Ports: []int{22},
			Apps: map[string]AppState{"a": AppStarting, "b": AppHealthy, "c": AppUnhealthy}, Terminals: []string{"main"}, SSHClients: 2,
			Usage:    Usage{CPU: 0.5, Memory: 1, MemoryLimit: 2, Disk: 3, DiskLimit: 4},
			LastUsed: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), LastActive: time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC),
		}
		if got, err := a.server.NextStatus(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v (%v), want %+v", got, err, want)
		}
	}
}

func TestVersion1Requests(t *testing.T) {
	a := connectVersion1(t)
	for fields, request := range map[string]Request{
		`{"Kind":"close-terminal","Terminal":"t"}`: {Kind: KindCloseTerminal, Terminal: "t"},
		`{"Kind":"ssh"}`:                      {Kind: KindSSH},
		`{"Kind":"files"}`:                    {Kind: KindFiles},
		`{"Kind":"port","Port":80}`:           {Kind: KindPort, Port: 80},
		`{"Kind":"script-log","Follow":true}`: {Kind: KindScriptLog, Follow: true},
		`{"Kind":"notice","Text":"hi"}`:       {Kind: KindNotice, Text: "hi"},
	} {
		if _, _, err := a.open(request, fields, "not now"); err == nil || err.Error() != "not now" {
			t.Errorf("%s: got %v, want the agent's refusal", fields, err)
		}
	}
}

func TestVersion1Commands(t *testing.T) {
	a := connectVersion1(t)
	ours, theirs, err := a.open(Request{Kind: KindExec, Command: []string{"ls"}}, `{"Kind":"exec","Command":["ls"]}`, "")
	a.check(err)
	a.send(ours, 0, "out")
	a.send(ours, 1, "err")
	a.send(ours, 3, "\x07")
	var stdout, stderr bytes.Buffer
	if code, err := Exec(theirs, strings.NewReader(""), &stdout, &stderr); code != 7 || stdout.String() != "out" || stderr.String() != "err" {
		t.Errorf("got %d, %q and %q (%v)", code, &stdout, &stderr, err)
	}
	a.wantBytes(a.control, "\x12\x00\x00\x00\x04\x00\x00\x00\x04") // stream 4 is closed for good
}

func TestVersion1Terminals(t *testing.T) {
	a := connectVersion1(t)
	ours, theirs, err := a.open(Request{Kind: KindTerminal, Terminal: "t", Cols: 80, Rows: 24}, `{"Kind":"terminal","Terminal":"t","Cols":80,"Rows":24}`, "")
	a.check(err)
	terminal := NewTerminal(theirs)
	_, err = terminal.Write([]byte("ls"))
	a.check(err)
	a.check(terminal.Resize(258, 3))
	a.check(terminal.Ack(9))
	a.wantBytes(ours, "\x00\x00\x00\x00\x02ls"+"\x02\x00\x00\x00\x04\x01\x02\x00\x03"+"\x04\x00\x00\x00\x04\x00\x00\x00\x09")
}
