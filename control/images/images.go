// Package images owns the pulling of templates' container images onto nodes ahead of
// time. A request records the wish, and Run makes Nomad agree. Which nodes are eligible,
// and the pulling and removing themselves, stay with Nomad.
package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/catalog"
	"github.com/yurt-spaces/yurt/control/live"
	"github.com/yurt-spaces/yurt/control/render"
	"github.com/yurt-spaces/yurt/internal/plain"
	"github.com/yurt-spaces/yurt/model"
	"github.com/yurt-spaces/yurt/nomad"
)

const (
	pollInterval  = time.Second
	longestDetail = 1000
)

// Service is the use cases of images.
type Service struct {
	DB       *model.DB
	Nomad    *nomad.Client
	Renderer *render.Renderer
	Hub      *live.Hub
	Log      *slog.Logger
}

// Get describes a template's images, and how far each node is with them.
func (s *Service) Get(ctx context.Context, who model.Actor, name string) (wire.Images, error) {
	if !access.CanRead(who, access.ManageTemplates) {
		if err := access.RequireRead(who, access.ManageCluster); err != nil {
			return wire.Images{}, err
		}
	}
	template, _, err := catalog.Find(s.DB.Read(ctx), who, name, 0)
	if err != nil {
		return wire.Images{}, err
	}
	view := wire.Images{Template: template.Name, Images: []string{}, Skipped: []string{}, State: wire.ImagesNotHeld, Nodes: []wire.NodeImage{}}
	// A version that no longer renders must not hide what the nodes still hold.
	if images, err := s.imagesOf(ctx, template); err != nil {
		view.Reason = err.Error()
	} else {
		view.Images, view.Skipped = namesOf(images.Known), wire.List(images.Skipped)
	}
	pull, err := s.DB.Read(ctx).ImagePull(template.ID)
	if errors.Is(err, model.ErrNotFound) {
		return view, nil
	}
	if err != nil {
		return view, err
	}
	held, err := s.Nomad.ObserveImages(ctx, refOf(pull))
	for _, node := range held.Nodes {
		node.Detail = plain.Text(node.Detail, longestDetail)
		view.Nodes = append(view.Nodes, node)
	}
	view.State, view.Reason = summarize(pull, editionOf(template, pull), held)
	return view, err
}

func (s *Service) imagesOf(ctx context.Context, template *model.Template) (*render.Images, error) {
	if template.Published == 0 {
		return nil, model.Errorf(model.ErrConflict, "template %q has no published version", template.Name)
	}
	return s.Renderer.Images(ctx, template)
}

func namesOf(images []nomad.Image) []string {
	names := []string{}
	for _, image := range images {
		names = append(names, image.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func refOf(pull *model.ImagePull) nomad.ImagesRef {
	return nomad.ImagesRef{TemplateID: pull.TemplateID, Namespace: pull.Namespace}
}

func editionOf(template *model.Template, pull *model.ImagePull) string {
	return fmt.Sprintf("%d.%d", template.Published, pull.Attempt)
}

func summarize(pull *model.ImagePull, edition string, held nomad.ImagesState) (state wire.ImagesState, reason string) {
	some := func(state wire.ImagesState) bool {
		return slices.ContainsFunc(held.Nodes, func(node wire.NodeImage) bool { return node.State == state })
	}
	switch {
	case pull.Released:
		return wire.ImagesRemoving, pull.Trouble
	case pull.Trouble != "":
		return wire.ImagesFailed, pull.Trouble
	case held.Edition != edition, held.Scheduling, some(wire.ImagesPulling):
		return wire.ImagesPulling, ""
	case held.Unplaced != "", some(wire.ImagesFailed):
		return wire.ImagesFailed, held.Unplaced
	}
	return wire.ImagesPulled, ""
}

func (s *Service) findToManage(ctx context.Context, who model.Actor, name string) (*model.Template, error) {
	if err := access.Require(who, access.ManageCluster); err != nil {
		return nil, err
	}
	template, _, err := catalog.Find(s.DB.Read(ctx), who, name, 0)
	return template, err
}

// Pull has every eligible node pull and hold a template's images, those that join later and
// those of later versions too. Asked again, every node tries again.
func (s *Service) Pull(ctx context.Context, who model.Actor, name string) (wire.Images, error) {
	template, err := s.findToManage(ctx, who, name)
	if err != nil {
		return wire.Images{}, err
	}
	images, err := s.imagesOf(ctx, template)
	if err != nil {
		return wire.Images{}, err
	}
	if len(images.Known) == 0 {
		return wire.Images{}, model.Errorf(model.ErrConflict, "template %q names no Docker image that can be pulled ahead", template.Name)
	}
	if _, _, err := s.Renderer.ImagesJob(ctx, template, images, ""); err != nil {
		return wire.Images{}, err
	}
	err = s.DB.Change(ctx, who, func(tx *model.Tx) error {
		err := tx.EditImagePull(template.ID, func(pull *model.ImagePull) { pull.Attempt, pull.Released, pull.Trouble = pull.Attempt+1, false, "" })
		if errors.Is(err, model.ErrNotFound) {
			return tx.AddImagePull(&model.ImagePull{TemplateID: template.ID, Namespace: images.Namespace, Attempt: 1})
		}
		return err
	})
	view, readErr := s.Get(ctx, who, name)
	return view, cmp.Or(err, readErr)
}

// Remove lets go of a template's images. Nomad then removes each from the nodes where no task uses it.
func (s *Service) Remove(ctx context.Context, who model.Actor, name string) (wire.Images, error) {
	template, err := s.findToManage(ctx, who, name)
	if err != nil {
		return wire.Images{}, err
	}
	err = s.DB.Change(ctx, who, func(tx *model.Tx) error {
		return tx.EditImagePull(template.ID, func(pull *model.ImagePull) { pull.Released, pull.Trouble = true, "" })
	})
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return wire.Images{}, err
	}
	return s.Get(ctx, who, name)
}

// Watch signals whenever it is worth reading a template's images again, until ctx ends.
func (s *Service) Watch(ctx context.Context) <-chan struct{} {
	signal := make(chan struct{})
	go func() {
		for ticks := time.Tick(pollInterval); ctx.Err() == nil; <-ticks {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	}()
	return signal
}

// Follow yields a template's images now and from time to time, until ctx ends or they cannot be read.
func (s *Service) Follow(ctx context.Context, who model.Actor, name string) iter.Seq2[wire.Images, error] {
	return func(yield func(wire.Images, error) bool) {
		for ticks := time.Tick(pollInterval); ; <-ticks {
			if view, err := s.Get(ctx, who, name); ctx.Err() != nil || !yield(view, err) || err != nil {
				return
			}
		}
	}
}
