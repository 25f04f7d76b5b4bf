package main

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/yurt-spaces/yurt/agent/protocol"
	"github.com/yurt-spaces/yurt/client/wire"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/console"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/sshconfig"
	"github.com/yurt-spaces/yurt/cmd/yurt/internal/transfer"
)

func cpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "cp SRC DST", Short: "Copy files and folders to or from a space", Args: cobra.ExactArgs(2), ValidArgsFunction: spacesOrFiles,
		Long: `Copy a file or a folder, with modes, times and links. NAME:PATH is a path in a space,
counted from its home folder. If DST is a folder the copy goes inside it; end SRC with /.
to copy only what it holds. A file is replaced only once its copy is whole.`,
		Example: `  yurt cp ./src api:
  yurt cp api:build/report.html .`,
	}
	cmd.Flags().BoolP("recursive", "r", true, "accepted out of habit")
	cobra.CheckErr(cmd.Flags().MarkHidden("recursive"))
	return does(cmd, func(ctx context.Context, s *session, args []string) error {
		fromSpace, fromPath := splitPlace(args[0])
		toSpace, toPath := splitPlace(args[1])
		if fromSpace == "" && toSpace == "" {
			return errors.New("SRC or DST must be in a space, as NAME:PATH")
		}
		from, to, err := s.sides(ctx, fromSpace, toSpace)
		if err != nil {
			return err
		}
		return s.copyFiles(ctx, transfer.Place{Side: from, Path: fromPath}, transfer.Place{Side: to, Path: toPath})
	})
}

// splitPlace reads NAME:PATH. As with scp, a colon after a slash is part of a local path.
func splitPlace(arg string) (space, path string) {
	space, path, remote := strings.Cut(arg, ":")
	if !remote || space == "" || strings.ContainsAny(space, `/\`) || filepath.VolumeName(arg) != "" {
		return "", filepath.ToSlash(arg)
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = "." + path[1:]
	}
	return sshconfig.Space(space), cmp.Or(path, ".")
}

// sides connects to both ends of a copy. Two names of one space give the same side.
func (s *session) sides(ctx context.Context, fromSpace, toSpace string) (from, to transfer.Side, err error) {
	if from, err = s.side(ctx, fromSpace); err != nil {
		return nil, nil, err
	}
	if fromSpace != "" && toSpace != "" {
		source, sourceErr := s.api.Space(ctx, fromSpace)
		target, targetErr := s.api.Space(ctx, toSpace)
		if err := cmp.Or(sourceErr, targetErr); err != nil || source.ID == target.ID {
			return from, from, err
		}
	}
	to, err = s.side(ctx, toSpace)
	return from, to, err
}

func (s *session) side(ctx context.Context, space string) (transfer.Side, error) {
	if space == "" {
		return transfer.Local(), nil
	}
	stream, err := s.enter(ctx, space, protocol.Request{Kind: protocol.KindFiles})
	if err != nil {
		return nil, err
	}
	return transfer.Space(protocol.Batched(stream))
}

func (s *session) copyFiles(ctx context.Context, from, to transfer.Place) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	defer collectSeldom()()
	var progress transfer.Progress
	erase := s.Animate(func(elapsed time.Duration) string {
		return console.Bar(progress.Bytes.Load(), progress.TotalBytes.Load(), elapsed)
	})
	skipped, err := transfer.Copy(ctx, from, to, &progress)
	erase()
	for _, path := range skipped {
		s.Warnf("%s is left out: it is not a file, a folder or a link", path)
	}
	return s.donef(err, "Copied %s, %s", english.Plural(int(progress.Files.Load()), "file", ""), humanize.Bytes(uint64(progress.Bytes.Load())))
}

// spacesOrFiles completes NAME:, and leaves it to the shell's files when no space matches.
func spacesOrFiles(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	spaces, _ := fromServer(ownSpaces, func(space wire.Space) string { return space.Name + ":" })(cmd, args, typed)
	if len(spaces) == 0 || typed == "" {
		return fileNames(cmd, args, typed)
	}
	return spaces, cobra.ShellCompDirectiveNoSpace
}
