package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/yurt-spaces/yurt/server"
)

// interruptible ends with the first signal, so that a command can tidy up. A second one kills the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// untilSignal ends with the first signal. A second one kills the process.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		received := <-signals
		signal.Stop(signals)
		if received == os.Interrupt {
			cancel(server.ErrInterrupted)
		}
		cancel(nil)
	}()
	return ctx
}
