// Package server starts Yurt: it opens the data folder, connects to Nomad or runs
// one, wires the use cases to the dashboard and the API, and stops it all again.
// It also serves probes and metrics, and does the work of `yurt admin`: tokens, links and backups.
// Rules and permissions are left to control.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"sync/atomic"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"github.com/yurt-spaces/yurt/control"
	"github.com/yurt-spaces/yurt/control/monitor"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// ErrInterrupted is the cause for Run's context that also stops local mode's spaces
// and Nomad. With any other cause they run on, for the next server to adopt.
var ErrInterrupted = errors.New("interrupted")

type server struct {
	config  Config
	url     *url.URL
	local   *localNomad  // nil on an existing cluster
	peers   net.Listener // nil unless other servers may share the database
	control *control.Control

	archives *archives
	monitor  *monitor.Service
	metrics  *metrics
	stopping atomic.Bool

	certificates  certificates // none without TLS
	clientAddress echo.IPExtractor
}

// Run serves until ctx ends. It tells the person who started it how to get in on out.
func Run(ctx context.Context, config Config, out io.Writer) error {
	address, err := config.listenAddress()
	if err != nil {
		return err
	}
	s := &server{config: config}
	if s.certificates, err = loadCertificates(config.TLSCerts, config.TLSKeys); err != nil {
		return err
	}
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
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	if s.url, err = config.publicURL(listener.Addr()); err != nil {
		return err
	}
	if s.clientAddress, err = config.clientAddress(); err != nil {
		return err
	}
	if err := s.wire(ctx, db); err != nil {
		return err
	}
	if config.Unattended {
		out = io.Discard
		slog.Info("serving", "url", s.url.String(), "listen", listener.Addr().String())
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
	if err := s.listenForPeers(ctx, &options); err != nil {
		return err
	}
	cluster := nomad.Config{Namespaces: s.config.namespaces()}
	if cluster.Installation, err = introduce(ctx, db, options.URL); err != nil {
		return err
	}
	s.archives = &archives{db: db, dir: dataDir(s.config.DataDir).agents()}
	if s.config.Local {
		if s.local, err = prepareLocal(s.config); err != nil {
			return err
		}
		s.local.configure(&cluster)
	} else if cluster.Agent, err = s.archives.publish(ctx, s.config, options.URL); err != nil {
		return err
	}
	if options.Nomad, err = nomad.New(cluster); err != nil {
		return err
	}
	if s.control, err = control.New(ctx, options); err != nil {
		return err
	}
	s.monitor = &monitor.Service{DB: db, Nomad: options.Nomad, Agents: s.control.Agents, Log: options.Log}
	s.metrics = newMetrics(s.monitor, s.certificates)
	if s.local == nil {
		return nil
	}
	return s.control.Catalog.InstallShell(ctx, s.local.machine())
}

// welcome prints a sign-in link in local mode, and elsewhere for as long as the first admin has no other way in.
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
	if s.config.Unattended {
		slog.Info("`yurt admin link` prints a link to sign in with", "user", admin.Username)
		return nil
	}
	link, err := s.control.Accounts.NewLink(ctx, admin.Username, s.url.String())
	if err == nil {
		fmt.Fprintf(out, "\nSign in as %s with this one-time link:\n\n  %s\n\n", admin.Username, link.URL)
	}
	return err
}

func (s *server) serve(ctx context.Context, listener net.Listener, out io.Writer) error {
	// The parts outlive ctx, because stopping spaces needs them.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	parts, running := errgroup.WithContext(running)
	if s.config.MetricsListen != "" {
		scrapes, err := net.Listen("tcp", s.config.MetricsListen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --metrics-listen", err)
		}
		slog.Info("serving metrics", "listen", scrapes.Addr().String())
		parts.Go(func() error { return serveHTTP(running, scrapes, s.metrics.routes()) })
	}
	if s.local != nil {
		socket, err := s.local.listenForAgents()
		if err != nil {
			return err
		}
		parts.Go(func() error { return serveHTTP(running, socket, agentRoutes(s.control)) })
		parts.Go(func() error { return s.local.run(running) })
	} else {
		parts.Go(func() error { s.archives.tend(running); return nil })
	}
	front := s.newFront(running)
	go spareMemory(running)
	parts.Go(func() error { return front.serve(listener) })
	parts.Go(func() error { return s.servePeers(running) })
	parts.Go(func() error { return s.control.Run(running) })
	parts.Go(func() error { s.monitor.Run(running); return nil })

	select {
	case <-running.Done():
	case <-ctx.Done():
	}
	s.stopping.Store(true)
	var err error
	stopsNomad := s.local != nil && errors.Is(context.Cause(ctx), ErrInterrupted)
	if stopsNomad {
		fmt.Fprintln(out, "Stopping spaces and Nomad. The next start brings them back.")
		err = s.local.stopSpaces(running, s.control)
	}
	front.drain(running, s.config.ShutdownDelay, s.config.ShutdownTimeout)
	stop()
	if err = errors.Join(err, parts.Wait()); stopsNomad {
		err = errors.Join(err, s.local.Stop(context.WithoutCancel(ctx)))
	}
	return err
}

// introduce records where the server is, and returns the ID that marks this installation's jobs.
func introduce(ctx context.Context, db *model.DB, serverURL string) (installation string, err error) {
	err = db.Change(ctx, model.System, func(tx *model.Tx) error {
		installation = model.NewID()[:8]
		if err := tx.Setting(model.InstallationID, &installation); err != nil {
			return err
		}
		return errors.Join(tx.SetSetting(model.InstallationID, installation), tx.SetSetting(model.ServerURL, serverURL))
	})
	return installation, err
}
