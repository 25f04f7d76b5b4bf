//go:build unix

package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/yurt-spaces/yurt/agent/process"
)

const dotfilesTimeout = 5 * time.Minute

// installScripts are the names that other workspace tools look for too.
var installScripts = []string{
	"install.sh", "install", "bootstrap.sh", "bootstrap", "script/bootstrap", "setup.sh", "setup", "script/setup",
}

// repositoryFiles configure the repository, not its owner's programs.
var repositoryFiles = []string{".git", ".github", ".gitignore", ".gitattributes", ".gitmodules"}

// Dotfiles clones a repository into ~/.dotfiles and installs it, once per home
// folder. After a failure the next start pulls and tries again.
func (r Runner) Dotfiles(ctx context.Context, url string) error {
	if url == "" {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, dotfilesTimeout, fmt.Errorf("it ran past its limit of %s", dotfilesTimeout))
	defer cancel()
	return r.failure("installing the dotfiles", r.installOnce(ctx, url))
}

func (r Runner) installOnce(ctx context.Context, url string) error {
	dir := filepath.Join(r.Env.Home(), ".dotfiles")
	unfinished := filepath.Join(dir, ".git", "yurt-not-installed")
	switch {
	case !exists(dir):
		if err := r.clone(ctx, url, dir, filepath.Base(unfinished)); err != nil {
			return err
		}
	case !exists(unfinished):
		return nil
	case r.git(ctx, "-C", dir, "-c", "core.fileMode=false", "pull", "--quiet", "--ff-only", "--", url) != nil: // a mend may have been pushed
		r.Log.say("~/.dotfiles could not be updated, and is installed as it is; remove it to clone afresh")
	}
	if err := r.install(ctx, dir); err != nil {
		return err
	}
	return os.Remove(unfinished)
}

// clone works beside dir and then renames, so that an interrupted clone is never taken for a whole one.
func (r Runner) clone(ctx context.Context, url, dir, mark string) error {
	partial := dir + ".yurt-partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := r.git(ctx, "clone", "--quiet", "--recurse-submodules", "--", url, partial); err != nil {
		return fmt.Errorf("git clone: %w", err)
	}
	if err := os.WriteFile(filepath.Join(partial, ".git", mark), nil, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func (r Runner) git(ctx context.Context, args ...string) error {
	// Nobody is there to answer a prompt, and a new home knows no host keys.
	unattended := process.Environment{"GIT_TERMINAL_PROMPT": "0", "GIT_SSH_COMMAND": "ssh -o StrictHostKeyChecking=accept-new"}
	git, err := unattended.With(r.Env).Command(append([]string{"git"}, args...)...)
	if err == nil {
		_, err = r.run(ctx, git)
	}
	return err
}

func (r Runner) install(ctx context.Context, dir string) error {
	for _, name := range installScripts {
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil || info.IsDir() {
			continue
		}
		_ = os.Chmod(path, info.Mode()|0o100) // running it reports a failure
		// Through a shell, which also runs a script that has no #! line.
		command, err := r.Env.Script("./" + name)
		if err == nil {
			command.Dir = dir
			_, err = r.run(ctx, command)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}
	return r.link(dir, r.Env.Home(), func(name string) bool {
		return strings.HasPrefix(name, ".") && !slices.Contains(repositoryFiles, name)
	})
}

// link puts links to from's entries in to, entering folders that both have. It replaces nothing.
func (r Runner) link(from, to string, wanted func(name string) bool) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		if !wanted(entry.Name()) {
			continue
		}
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		existing, statErr := os.Lstat(target)
		switch {
		case statErr != nil:
			err = errors.Join(err, os.Symlink(source, target))
		case existing.IsDir() && entry.IsDir():
			err = errors.Join(err, r.link(source, target, func(string) bool { return true }))
		default:
			r.Log.say("dotfiles: kept the existing %s", target)
		}
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
