//go:build unix

package local_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/yurt-spaces/yurt/internal/await"
	"github.com/yurt-spaces/yurt/nomad/local"
	"github.com/yurt-spaces/yurt/nomad/nomadtest"
)

func TestAdoptionAndSupervision(t *testing.T) {
	t.Parallel()
	opts := options(t, local.RawExec)
	first, err := local.Prepare(opts)
	check(t, err)
	startErr := first.Start(t.Context())
	node := prepare(t, opts)
	check(t, startErr)
	dev := runSpace(t, first, "dev", makeHome(t, first))
	pids := map[string]int{"server": pidOf(t, opts, "server"), "client": pidOf(t, opts, "client")}

	check(t, node.Start(t.Context()))
	if address, token, err := local.Env(opts.Dir); err != nil || address != first.Address || token != first.Token {
		t.Errorf("Env gave %s and %v; want %s with the same token", address, err, first.Address)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go node.Supervise(ctx)
	for role, pid := range pids {
		if now := pidOf(t, opts, role); now != pid {
			t.Fatalf("the %s was replaced rather than adopted", role)
		}
		if group, err := syscall.Getpgid(pid); err != nil || group == syscall.Getpgrp() {
			t.Errorf("the %s would get the terminal's Ctrl-C (%v)", role, err)
		}
	}
	for _, role := range []string{"server", "client"} {
		check(t, syscall.Kill(pids[role], syscall.SIGKILL))
		await.Until(t, "the "+role+" is back", func() error {
			if pidOf(t, opts, role) == pids[role] {
				return errors.New("it is not")
			}
			return nil
		})
	}
	check(t, node.Start(t.Context())) // waits its turn behind the supervisor
	await.Until(t, "both have read their state again", func() error {
		_, _, err := dev.client.AllocFS().Stat(dev.alloc, "alloc", nil)
		return err
	})
	dev.want(t, "echo alive", "alive")
}

func TestMovesOffATakenPort(t *testing.T) {
	t.Parallel()
	opts := options(t, local.RawExec)
	first := start(t, opts)
	self, err := first.API().Agent().Self()
	check(t, err)
	check(t, first.Stop(t.Context()))
	if same := prepare(t, opts); same.Address != first.Address {
		t.Fatalf("a free port changed from %s to %s", first.Address, same.Address)
	}
	for _, address := range []string{strings.TrimPrefix(first.Address, "http://"), "127.0.0.1:" + self.Member.Tags["port"]} {
		squatter, err := net.Listen("tcp", address)
		check(t, err)
		defer squatter.Close()
	}
	// A recorded process ID that now belongs to another program: this one.
	check(t, os.WriteFile(filepath.Join(opts.Dir, "server.pid"), fmt.Append(nil, os.Getpid()), 0o600))

	moved := start(t, opts)
	runSpace(t, moved, "dev", makeHome(t, moved)).want(t, "echo moved", "moved")
	anonymous, err := api.NewClient(&api.Config{Address: moved.Address})
	check(t, err)
	_, _, err = anonymous.Jobs().List(nil)
	wantError(t, err, "403")
}

func TestPrepareRefuses(t *testing.T) {
	for want, change := range map[string]func(*local.Options){
		`unknown driver "podman"`:                        func(o *local.Options) { o.Driver = "podman" },
		"no Docker answers at " + nomadtest.NoDocker:     func(o *local.Options) { o.Driver = local.Docker },
		"ssh://far is not a unix:// socket":              func(o *local.Options) { o.Driver, o.Docker = local.Docker, "ssh://far" },
		"`make nomad` provides it":                       func(o *local.Options) { o.Nomad = "/no/nomad" },
		"would expand the ${":                            func(o *local.Options) { o.Dir += "${x}" },
		"were made for the raw_exec driver; use another": func(o *local.Options) { prepare(t, *o); o.Driver = local.Docker },
	} {
		opts := options(t, local.RawExec)
		change(&opts)
		_, err := local.Prepare(opts)
		wantError(t, err, want)
	}
	_, _, err := local.Env(t.TempDir())
	wantError(t, err, "holds no local Nomad")
}

func TestKeysArePrivate(t *testing.T) {
	opts := options(t, local.RawExec)
	check(t, os.MkdirAll(opts.Dir, 0o755))
	prepare(t, opts)
	for _, name := range []string{".", "node.json", "server.hcl", "tls/server-key.pem"} {
		info, err := os.Stat(filepath.Join(opts.Dir, name))
		if check(t, err); info.Mode()&0o077 != 0 {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}
}

func TestStartSaysWhyNomadExited(t *testing.T) {
	opts := options(t, local.RawExec)
	opts.Nomad = filepath.Join(t.TempDir(), "nomad")
	check(t, os.WriteFile(opts.Nomad, []byte("#!/bin/sh\necho the disk is full; exit 1\n"), 0o700))
	wantError(t, prepare(t, opts).Start(t.Context()), "the disk is full")
}
