package spaces

import (
	"cmp"
	"context"
	"io"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/model"
)

// ScriptProblem says what went wrong with the dotfiles or scripts of a space that runs on, or returns "".
func (s *Service) ScriptProblem(ctx context.Context, who model.Actor, ref string) (string, error) {
	space, err := Find(s.DB.Read(ctx), who, access.See, ref)
	if err != nil {
		return "", err
	}
	status := s.Agents.State(space.ID).Status
	return cmp.Or(status.Problem, status.DotfilesProblem), nil
}

// ScriptLog finds the output of a space's dotfiles, scripts and apps. Following waits
// for the agent of a space that is starting, and ends when the run does, or with ctx.
func (s *Service) ScriptLog(ctx context.Context, who model.Actor, ref string, follow bool) (Log, error) {
	space, err := Find(s.DB.Read(ctx), who, access.Enter, ref)
	if err != nil {
		return nil, err
	}
	if follow {
		s.awaitAgent(ctx, who, space.ID)
	}
	output, err := s.Open(ctx, who, space.ID, protocol.Request{Kind: protocol.KindScriptLog, Follow: follow})
	if err != nil {
		return nil, err
	}
	return func(to io.Writer) error {
		defer output.Close()
		if _, err := io.Copy(to, output); err != nil && !follow {
			return model.Errorf(model.ErrUnavailable, "the connection to the space ended")
		}
		return nil
	}, nil
}

func (s *Service) awaitAgent(ctx context.Context, who model.Actor, id string) {
	for range s.Hub.Each(ctx, func(changed model.Changed) bool { return changed.ID == id }) {
		if space, err := s.Get(ctx, who, id); err != nil || space.State != wire.Starting || s.Agents.State(id).Connected {
			return
		}
	}
}
