//go:build unix

package agent

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

const (
	firstRedial = 10 * time.Millisecond
	lastRedial  = time.Second
	dialTimeout = 10 * time.Second
)

// server is where the agent dials, as the task's environment says.
type server struct {
	url     string
	token   func() ([]byte, error)
	options []protocol.DialOption
}

func serverFromEnvironment() (server, error) {
	url := os.Getenv(protocol.EnvURL)
	if socket, ok := strings.CutPrefix(url, "unix://"); ok {
		return server{"http://localhost", readIdentity, []protocol.DialOption{protocol.WithDial(dialSocket(socket))}}, nil
	}
	if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		return server{}, fmt.Errorf("%s is %q, but must start with http://, https:// or unix://", protocol.EnvURL, url)
	}
	s := server{url: strings.TrimRight(url, "/"), token: readIdentity}
	if pem := os.Getenv(protocol.EnvCA); pem != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool() // an image need not have any
		}
		if !roots.AppendCertsFromPEM([]byte(pem)) {
			return server{}, errors.New(protocol.EnvCA + " holds no PEM certificate")
		}
		s.options = append(s.options, protocol.WithTLS(&tls.Config{RootCAs: roots}))
	}
	return s, nil
}

// dialSocket dials from inside the socket's folder, since an address holds only
// about 100 bytes. Nothing else in the agent depends on its working folder.
func dialSocket(path string) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, _, _ string) (net.Conn, error) {
		if err := os.Chdir(filepath.Dir(path)); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Base(path))
	}
}

// readIdentity is called for every dial, since Nomad renews the file.
func readIdentity() ([]byte, error) {
	return os.ReadFile(filepath.Join(os.Getenv(envSecretsDir), "nomad_"+protocol.Identity+".jwt"))
}

func (s server) dial(ctx context.Context) (*protocol.Link, error) {
	token, err := s.token()
	if err != nil {
		return nil, fmt.Errorf("reading the workload identity: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return protocol.Connect(ctx, s.url, strings.TrimSpace(string(token)), s.options...)
}

// stayConnected dials for ever. It logs a failure at most once a minute, so an outage does not fill the task's log.
func (a *agent) stayConnected(ctx context.Context, to server) {
	var complained time.Time
	for delay := firstRedial; ctx.Err() == nil; delay = min(2*delay, lastRedial) {
		link, err := to.dial(ctx)
		if err == nil {
			connected := time.Now()
			a.serve(link)
			if time.Since(connected) > lastRedial {
				delay, complained = firstRedial, time.Time{}
			}
		} else if delay == lastRedial && time.Since(complained) > time.Minute {
			complained = time.Now()
			log.Printf("cannot reach the server, and will keep trying: %v", err)
		}
		time.Sleep(delay/2 + rand.N(delay/2)) // spaces should not all return at once
	}
}

func (a *agent) serve(link *protocol.Link) {
	defer link.Close()
	config, err := link.NextConfig()
	if err != nil {
		return
	}
	a.link.Store(link)
	a.configure(config)
	go link.Serve(a.handle)
	a.changed() // a new server knows nothing yet
	for config, err = link.NextConfig(); err == nil; config, err = link.NextConfig() {
		a.configure(config)
	}
}

func (a *agent) report() {
	for range a.dirty {
		if link := a.link.Load(); link != nil {
			_ = link.Report(a.status()) // the next connection starts with a report
		}
	}
}
