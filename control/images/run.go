package images

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	// This catches what nothing announces, such as a changed global or secret, or a job stopped by hand.
	sweepInterval   = 30 * time.Second
	retryInterval   = 2 * time.Second
	releaseInterval = 250 * time.Millisecond
)

// Run keeps a job in Nomad for each template whose images are to be held, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	changed := s.Hub.Watch(ctx, live.AboutAny(model.TemplateChanged))
	for {
		next := sweepInterval
		pulls, err := s.DB.Read(ctx).ImagePulls()
		for _, pull := range pulls {
			again, failure := s.pass(ctx, &pull)
			next, err = min(next, again), errors.Join(err, failure)
		}
		if err != nil && ctx.Err() == nil {
			s.Log.Warn("cannot tend the images that nodes hold; trying on", "error", err)
			next = min(next, retryInterval)
		}
		select {
		case <-changed:
		case <-time.After(next):
		case <-ctx.Done():
			return
		}
	}
}

// pass takes a pull one step further, records any trouble on it, and says when to look again.
func (s *Service) pass(ctx context.Context, pull *model.ImagePull) (again time.Duration, err error) {
	template, err := s.DB.Read(ctx).Template(pull.TemplateID)
	var failure error
	switch {
	case pull.Released, errors.Is(err, model.ErrNotFound):
		var gone bool
		if gone, failure = s.release(ctx, pull); gone {
			return sweepInterval, s.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.RemoveImagePull(pull) })
		}
		again = releaseInterval
	case err != nil:
		return retryInterval, err
	default:
		if again, failure = s.hold(ctx, template, pull); isFault(failure) && len(pull.SecretPaths) > 0 {
			if gone, err := s.withdraw(ctx, pull); err != nil {
				return retryInterval, err
			} else if !gone {
				return releaseInterval, nil
			}
		}
	}
	if errors.Is(failure, nomad.ErrUnreachable) || ctx.Err() != nil {
		return retryInterval, nil //nolint:nilerr // whoever looks is told so by Nomad's own silence
	}
	trouble := ""
	if failure != nil {
		again, trouble = sweepInterval, plain.Text(failure.Error(), longestDetail)
	}
	if trouble == pull.Trouble {
		return again, nil
	}
	return again, s.edit(ctx, pull, func(pull *model.ImagePull) { pull.Trouble = trouble })
}

func (s *Service) edit(ctx context.Context, pull *model.ImagePull, edit func(*model.ImagePull)) error {
	return s.DB.Change(ctx, model.Observer, func(tx *model.Tx) error { return tx.EditImagePull(pull.TemplateID, edit) })
}

func (s *Service) release(ctx context.Context, pull *model.ImagePull) (gone bool, err error) {
	if gone, err = s.Nomad.ReleaseImages(ctx, refOf(pull)); !gone {
		return false, err
	}
	err = s.Nomad.DeleteSecrets(ctx, pull.Namespace, pull.SecretPaths)
	return err == nil, err
}

// isFault tells a template that may not or cannot be pulled, as without its secret or the grant, from passing trouble.
func isFault(err error) bool {
	return render.IsFault(err) || errors.Is(err, model.ErrInvalid) || errors.Is(err, model.ErrConflict)
}

// withdraw takes a job and its secrets out of Nomad. The pull stays, so the job returns once the fault is mended.
func (s *Service) withdraw(ctx context.Context, pull *model.ImagePull) (gone bool, err error) {
	if gone, err = s.release(ctx, pull); !gone {
		return false, err
	}
	return true, s.edit(ctx, pull, func(pull *model.ImagePull) { pull.SecretPaths = nil })
}

// hold submits the job for the template's published version, unless Nomad has that very job.
func (s *Service) hold(ctx context.Context, template *model.Template, pull *model.ImagePull) (again time.Duration, err error) {
	images, err := s.imagesOf(ctx, template)
	if err != nil {
		return 0, err
	}
	if len(images.Known) == 0 {
		return releaseInterval, s.edit(ctx, pull, func(pull *model.ImagePull) { pull.Released = true })
	}
	images.Namespace = pull.Namespace
	job, secrets, err := s.Renderer.ImagesJob(ctx, template, images, editionOf(template, pull))
	if err != nil {
		return 0, err
	}
	held, err := s.Nomad.ObserveImages(ctx, job.ImagesRef)
	if err != nil {
		return 0, err
	}
	if err := s.handOver(ctx, pull, job.Secrets, secrets); err != nil || held.Digest == job.Digest() {
		return sweepInterval, err
	}
	return sweepInterval, s.Nomad.SubmitImages(ctx, job, held)
}

// handOver leaves Nomad with the present values of the secrets that a job needs, and no others.
// It writes them every time: the job's digest, which many can see, must say nothing of their values.
func (s *Service) handOver(ctx context.Context, pull *model.ImagePull, tasks []nomad.TaskSecrets, secrets map[string]string) error {
	var paths []string
	for _, task := range tasks {
		paths = append(paths, task.Path)
	}
	unneeded := slices.DeleteFunc(slices.Clone(pull.SecretPaths), func(path string) bool { return slices.Contains(paths, path) })
	if err := s.Nomad.DeleteSecrets(ctx, pull.Namespace, unneeded); err != nil {
		return err
	}
	if !slices.Equal(paths, pull.SecretPaths) { // on record before they are in Nomad
		if err := s.edit(ctx, pull, func(pull *model.ImagePull) { pull.SecretPaths = paths }); err != nil {
			return err
		}
	}
	for _, task := range tasks {
		if err := s.Nomad.PutSecrets(ctx, pull.Namespace, task, secrets); err != nil {
			return err
		}
	}
	return nil
}
