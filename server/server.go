// Package server starts Yurt: it opens the data folder, connects to Nomad or runs
// one, wires the use cases to the dashboard and the API, and stops it all again.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// ErrInterrupted is the cause for Run's context that also stops local mode's spaces
// and Nomad. With any other cause they run on, for the next server to adopt.
var ErrInterrupted = errors.New("interrupted")

type server struct {
	config  Config
	url     *url.URL
	local   *localNomad // nil on an existing cluster
	control *control.Control

	clientAddress echo.IPExtractor
}

// Run serves until ctx ends. It tells the person who started it how to get in on out.
func Run(ctx context.Context, config Config, out io.Writer) error {
	dir := dataDir(config.DataDir)
	lock, err := dir.claim()
	if err != nil {
		return err
	}
	defer lock.Close()
	db, err := model.Open(ctx, cmp.Or(config.Database, dir.database()))
	if err != nil {
		return err
	}
	defer db.Close()
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	s := &server{config: config}
	if s.url, err = config.publicURL(listener.Addr()); err != nil {
		return err
	}
	if s.clientAddress, err = config.clientAddress(); err != nil {
		return err
	}
	if err := s.wire(ctx, db); err != nil {
		return err
	}
	if err := s.welcome(ctx, out); err != nil {
		return err
	}
	return s.serve(ctx, listener, out)
}

func (s *server) wire(ctx context.Context, db *model.DB) (err error) {
	options := control.Options{DB: db, URL: s.url.String(), Log: slog.Default(), NoPasswords: s.config.NoPasswords}
	if options.SSO, err = s.config.singleSignOn(options.URL); err != nil {
		return err
	}
	if options.AppsDomain, err = s.config.appsDomain(s.url); err != nil {
		return err
	}
	if options.SecretKey, err = dataDir(s.config.DataDir).secretKey(ctx, db); err != nil {
		return err
	}
	cluster := nomad.Config{Namespaces: s.config.namespaces()}
	if cluster.Installation, err = introduce(ctx, db, options.URL); err != nil {
		return err
	}
	if s.config.Local {
		if s.local, err = prepareLocal(s.config); err != nil {
			return err
		}
		s.local.configure(&cluster)
	} else if cluster.Agent, err = publishAgent(s.config, options.URL); err != nil {
		return err
	}
	if options.Nomad, err = nomad.New(cluster); err != nil {
		return err
	}
	if s.control, err = control.New(ctx, options); err != nil || s.local == nil {
		return err
	}
	return s.control.Catalog.InstallShell(ctx, s.local.machine())
}

// welcome prints a sign-in link for as long as the first admin has no other way in.
func (s *server) welcome(ctx context.Context, out io.Writer) error {
	admin, err := s.control.Accounts.FirstAdmin(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Yurt is at %s\n", s.url)
	identity, err := s.control.SSO.Identity(ctx, admin.Actor())
	if err != nil {
		return err
	}
	if hasWayIn := identity != nil || admin.PasswordHash != "" && !s.config.NoPasswords; hasWayIn && s.local == nil {
		return nil
	}
	link, err := signInLink(ctx, s.control.Accounts, s.url.String(), admin.Username)
	if err == nil {
		fmt.Fprintf(out, "\nSign in as %s with this one-time link:\n\n  %s\n\n", admin.Username, link)
	}
	return err
}

func (s *server) serve(ctx context.Context, listener net.Listener, out io.Writer) error {
	// The parts outlive ctx, because stopping spaces needs them.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	parts, running := errgroup.WithContext(running)
	if s.local != nil {
		socket, err := s.local.listenForAgents()
		if err != nil {
			return err
		}
		parts.Go(func() error { return serveHTTP(running, socket, agentRoutes(s.control)) })
		parts.Go(func() error { return s.local.run(running) })
	}
	parts.Go(func() error {
		return serveHTTP(running, listener, routes(s.control, s.url, dataDir(s.config.DataDir), s.clientAddress))
	})
	parts.Go(func() error { return s.servePeers(running) })
	parts.Go(func() error { s.control.Run(running); return nil })

	select {
	case <-running.Done():
	case <-ctx.Done():
	}
	if s.local == nil || !errors.Is(context.Cause(ctx), ErrInterrupted) {
		stop()
		return parts.Wait()
	}
	fmt.Fprintln(out, "Stopping spaces and Nomad. The next start brings them back.")
	err := s.local.stopSpaces(running, s.control)
	stop()
	return errors.Join(err, parts.Wait(), s.local.Stop(context.WithoutCancel(ctx)))
}

// serveHTTP serves until ctx ends, which also ends every stream that is open.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx }, ConnContext: withPeer,
	}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
