//go:build unix

package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

const (
	firstRestartDelay = 250 * time.Millisecond
	lastRestartDelay  = 30 * time.Second
	firstCheckDelay   = 50 * time.Millisecond
	lastCheckDelay    = 2 * time.Second
	checkTimeout      = 5 * time.Second
)

// Apps keeps a space's apps running and knows their health.
type Apps struct {
	changed func()
	holds   func(port int) bool
	syncing sync.Mutex

	mu     sync.Mutex
	byName map[string]*app
}

type app struct {
	protocol.App
	state protocol.AppState
	stop  func() // returns once the command has ended
}

// NewApps calls changed when the state of an app changes, and asks holds whether a port is the space's own.
func NewApps(changed func(), holds func(port int) bool) *Apps {
	return &Apps{changed: changed, holds: holds, byName: map[string]*app{}}
}

// States returns the health of each app.
func (a *Apps) States() map[string]protocol.AppState {
	a.mu.Lock()
	defer a.mu.Unlock()
	states := map[string]protocol.AppState{}
	for name, app := range a.byName {
		states[name] = app.state
	}
	return states
}

// Sync runs exactly the wanted apps, and leaves those alone that have not changed.
func (a *Apps) Sync(ctx context.Context, r Runner, wanted []protocol.App) {
	a.syncing.Lock()
	defer a.syncing.Unlock()
	defer a.changed()
	for name, old := range a.byName {
		if !slices.Contains(wanted, old.App) {
			old.stop()
			a.mu.Lock()
			delete(a.byName, name)
			a.mu.Unlock()
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, spec := range wanted {
		if a.byName[spec.Name] == nil {
			a.byName[spec.Name] = a.start(ctx, r, spec)
		}
	}
}

func (a *Apps) start(ctx context.Context, r Runner, spec protocol.App) *app {
	ctx, cancel := context.WithCancel(ctx)
	var supervisor sync.WaitGroup
	started := &app{App: spec, state: protocol.AppStarting, stop: func() {
		cancel()
		supervisor.Wait()
	}}
	go a.watch(ctx, started)
	if spec.Command != "" {
		supervisor.Go(func() { a.supervise(ctx, r, started) })
	}
	return started
}

func (a *Apps) supervise(ctx context.Context, r Runner, app *app) {
	for delay := firstRestartDelay; ; delay = min(2*delay, lastRestartDelay) {
		began := time.Now()
		outcome := r.runApp(ctx, app.Command)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > lastRestartDelay {
			delay = firstRestartDelay
		}
		a.set(app, func(protocol.AppState) protocol.AppState { return protocol.AppUnhealthy })
		r.Log.say("the app %q ended (%s); starting it again in %s", app.Name, outcome, delay)
		if !sleep(ctx, delay) {
			return
		}
	}
}

func (r Runner) runApp(ctx context.Context, text string) (outcome string) {
	command, tidy, err := r.interpret(text)
	defer tidy()
	if err != nil {
		return err.Error()
	}
	p, err := r.run(ctx, command)
	if p != nil {
		p.Terminate() // a leftover child would keep the port
	}
	if err != nil {
		return err.Error()
	}
	return "exit code 0"
}

// watch checks often at first, so that an app is offered as soon as it answers.
func (a *Apps) watch(ctx context.Context, app *app) {
	for delay := firstCheckDelay; sleep(ctx, delay); delay = min(delay*5/4, lastCheckDelay) {
		passed := healthy(ctx, app.App) && (!app.MustHold || a.holds(app.Port))
		a.set(app, func(state protocol.AppState) protocol.AppState {
			switch {
			case passed:
				delay = lastCheckDelay
				return protocol.AppHealthy
			case state == protocol.AppStarting:
				return state
			}
			return protocol.AppUnhealthy
		})
	}
}

func (a *Apps) set(app *app, next func(protocol.AppState) protocol.AppState) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if state := next(app.state); state != app.state {
		app.state = state
		a.changed()
	}
}

// healthy speaks HTTP on a bare connection: http.Client would add HTTP/2 to the agent's size.
func healthy(ctx context.Context, app protocol.App) bool {
	conn, err := DialPort(ctx, app.Port)
	if err != nil {
		return false
	}
	defer conn.Close()
	if app.Health == "" {
		return true
	}
	_ = conn.SetDeadline(time.Now().Add(checkTimeout))
	url := fmt.Sprintf("http://localhost:%d/%s", app.Port, strings.TrimPrefix(app.Health, "/"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil || request.Write(conn) != nil {
		return false
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // closing it would read all of it; conn is closed
	return err == nil && reply.StatusCode < http.StatusBadRequest
}

// DialPort connects to a port on the space's loopback, over IPv4 or else IPv6.
// It does not look up "localhost", which an image need not know.
func DialPort(ctx context.Context, port int) (protocol.Stream, error) {
	if port < 1 || port > 65535 {
		return nil, fmt.Errorf("%d is not a port number", port)
	}
	dialer := net.Dialer{Timeout: checkTimeout}
	var first error
	for _, host := range []string{"127.0.0.1", "::1"} {
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err == nil {
			return conn.(*net.TCPConn), nil
		}
		first = cmp.Or(first, err)
	}
	if errors.Is(first, syscall.ECONNREFUSED) {
		return nil, fmt.Errorf("nothing in the space listens on port %d", port)
	}
	return nil, fmt.Errorf("cannot reach port %d in the space: %w", port, first)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
