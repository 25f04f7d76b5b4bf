package spaces

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/control/access"
	"github.com/yurt-spaces/yurt/control/audit"
	"github.com/yurt-spaces/yurt/model"
)

const longestExecOutput = 16 << 20

// Open starts a stream into a space: a command, a terminal, and so on. The stream
// closes when ctx ends, or who may no longer enter. It needs only the agent, so it works while Nomad is down.
func (s *Service) Open(ctx context.Context, who model.Actor, ref string, request protocol.Request) (protocol.Stream, error) {
	space, err := Find(s.DB.Read(ctx), who, access.Enter, ref)
	if err != nil {
		return nil, err
	}
	if err := audit.Stream(ctx, s.DB, who, space.ID, request); err != nil {
		return nil, err
	}
	if err := NoteEntry(ctx, s.DB, who, space); err != nil {
		return nil, err
	}
	ctx = s.whileAllowed(ctx, who, space, access.Enter)
	if request.Kind == protocol.KindExec {
		if ctx, err = s.untilDeadline(ctx, space); err != nil {
			return nil, err
		}
	}
	stream, err := s.Agents.Open(ctx, space, request)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { stream.Close() })
	return stream, nil
}

// untilDeadline ends the commands of a throwaway when its time is up, even if the space is then kept.
func (s *Service) untilDeadline(ctx context.Context, space *model.Space) (context.Context, error) {
	throwaway, err := s.DB.Read(ctx).ThrowawayIn(space.ID)
	if errors.Is(err, model.ErrNotFound) {
		return ctx, nil
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithDeadline(ctx, throwaway.Deadline)
	context.AfterFunc(ctx, cancel)
	return ctx, nil
}

// HostKey returns the key that a space's SSH server proves itself with.
func (s *Service) HostKey(ctx context.Context, who model.Actor, ref string) (key wire.HostKey, err error) {
	space, err := Find(s.DB.Read(ctx), who, access.Enter, ref)
	if err == nil {
		key.PublicKey = s.Agents.HostKey(space.ID)
	}
	return key, err
}

// Exec runs a command in a space to its end. If it is cut short, the result holds its output until then.
func (s *Service) Exec(ctx context.Context, who model.Actor, ref string, request wire.Exec) (wire.ExecResult, error) {
	stream, err := s.Open(ctx, who, ref, protocol.Request{Kind: protocol.KindExec, Command: request.Command})
	if err != nil {
		return wire.ExecResult{}, err
	}
	var stdout, stderr cappedText
	code, err := protocol.Exec(stream, strings.NewReader(request.Stdin), &stdout, &stderr)
	if err != nil {
		err = model.Errorf(model.ErrUnavailable, "the connection to the space ended before the command did")
	}
	return wire.ExecResult{
		ExitCode: code, Stdout: stdout.text.String(), Stderr: stderr.text.String(), Truncated: stdout.cut || stderr.cut,
		StdoutBase64: stdout.unlessText(), StderrBase64: stderr.unlessText(),
	}, err
}

// cappedText keeps the start of a stream and swallows the rest.
type cappedText struct {
	text strings.Builder
	cut  bool
}

func (c *cappedText) Write(p []byte) (int, error) {
	room := longestExecOutput - c.text.Len()
	c.cut = c.cut || len(p) > room
	c.text.Write(p[:min(len(p), room)])
	return len(p), nil
}

func (c *cappedText) unlessText() []byte {
	if utf8.ValidString(c.text.String()) {
		return nil
	}
	return []byte(c.text.String())
}
