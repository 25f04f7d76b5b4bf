package nomadtest

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/yurt-spaces/yurt/nomad/csidir"
)

const (
	dirPluginArg   = "nomadtest-dir-plugin"
	cloudPluginArg = "nomadtest-cloud-plugin"
)

// PluginCommand returns a command for local.Options.Plugin: the test program itself.
func PluginCommand(t testing.TB) []string {
	t.Helper()
	return selfCommand(t, dirPluginArg)
}

func selfCommand(t testing.TB, args ...string) []string {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	return append([]string{self}, args...)
}

// init turns the test program into a plugin when Nomad runs it as one, which spares every suite a build.
func init() {
	args := os.Args[1:]
	var serve func(context.Context) error
	switch {
	case len(args) == 3 && args[0] == dirPluginArg:
		serve = func(ctx context.Context) error {
			return csidir.Serve(ctx, csidir.Options{Dir: args[1], Socket: args[2]})
		}
	case len(args) == 4 && args[0] == cloudPluginArg:
		serve = func(ctx context.Context) error { return serveCloud(ctx, args[1], args[2], args[3]) }
	default:
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := serve(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
