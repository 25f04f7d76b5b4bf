package spaces

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

// Nomad delivers log lines in batches, so a task's last ones come after its end.
const logLag = 500 * time.Millisecond

// follow copies a task's log from the moment that it has one until the space's current run ends.
func (s *Service) follow(ctx context.Context, space *model.Space, task string, to io.Writer) error {
	out := &watchedWriter{Writer: to}
	if err := s.followLive(ctx, space, task, out); err != nil || out.written || ctx.Err() != nil {
		return err
	}
	// A short run can be over before Nomad has sent any of it.
	if log, found := s.logOfRun(ctx, space, task); found {
		if err := s.Nomad.CopyLog(ctx, log, to); !errors.Is(err, nomad.ErrNoLog) {
			return err
		}
	}
	return nil
}

type watchedWriter struct {
	io.Writer
	written bool
}

func (w *watchedWriter) Write(text []byte) (int, error) {
	w.written = true
	return w.Writer.Write(text)
}

func (s *Service) logOfRun(ctx context.Context, space *model.Space, task string) (nomad.Log, bool) {
	job, err := s.Nomad.Observe(ctx, render.JobOf(space))
	log, found := spaceLogs{space: space, job: job}.inNomad(task)
	return log, err == nil && found && job.Run == space.Run && job.Alloc != nil && job.Alloc.OfLastRun
}

func (s *Service) followLive(ctx context.Context, space *model.Space, task string, to io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for range s.Hub.Each(ctx, live.About(model.SpaceChanged, space.ID)) {
			now, err := s.DB.Read(ctx).Space(space.ID)
			if err != nil || now.Run != space.Run || now.State == wire.Stopped || now.State == wire.Failed {
				break
			}
		}
		time.AfterFunc(logLag, cancel)
	}()

	for ctx.Err() == nil {
		if log, found := s.logOfRun(ctx, space, task); found {
			if err := s.Nomad.FollowLog(ctx, log, to); !errors.Is(err, nomad.ErrNoLog) {
				return err
			}
		}
		select {
		case <-time.After(logLag / 2):
		case <-ctx.Done():
		}
	}
	return nil
}
