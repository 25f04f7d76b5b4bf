//go:build unix

package process

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// restorePath runs before bash's first prompt. Debian's /etc/profile overwrites
// PATH, which would hide the very tools that an image was chosen for.
const restorePath = `if [ -n "${YURT_TASK_PATH-}" ]; then while [ -n "$YURT_TASK_PATH" ]; do ` +
	`case ":$PATH:" in *":${YURT_TASK_PATH##*:}:"*) ;; *) PATH="${YURT_TASK_PATH##*:}:$PATH" ;; esac; ` +
	`YURT_TASK_PATH="${YURT_TASK_PATH%:*}"; done; unset YURT_TASK_PATH; fi`

// Environment is the variables of a space's shells and scripts. It is not changed once made.
type Environment map[string]string

// TaskEnvironment is this program's own environment, with working values where
// the driver gave none: exec, for one, sets HOME=/nonexistent.
func TaskEnvironment() Environment {
	env := Environment{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	user, home, shell := account()
	workDir, _ := os.Getwd()
	env["PATH"] = cmp.Or(env["PATH"], defaultPath)
	env["LANG"] = cmp.Or(env["LANG"], "C.UTF-8")
	env["USER"] = cmp.Or(env["USER"], user)
	env["LOGNAME"] = cmp.Or(env["LOGNAME"], env["USER"])
	env["HOME"] = firstDir(env[protocol.EnvHome], env["HOME"], home, env["NOMAD_TASK_DIR"], workDir)
	env["SHELL"] = env.firstShell(env["SHELL"], shell, "bash", "sh")
	if env["TERM"] == "" {
		env["TERM"] = "xterm-256color"
	}
	delete(env, "PWD") // it names where the agent started
	return env
}

// account reads this user's line of /etc/passwd, since os/user omits the shell.
func account() (name, home, shell string) {
	uid := strconv.Itoa(os.Getuid())
	passwd, _ := os.ReadFile("/etc/passwd") // an image need not have one
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 7 && fields[2] == uid {
			return fields[0], fields[5], fields[6]
		}
	}
	return uid, "", ""
}

func firstDir(candidates ...string) string {
	for _, dir := range candidates {
		if info, err := os.Stat(dir); err == nil && info.IsDir() && unix.Access(dir, unix.X_OK) == nil {
			return dir
		}
	}
	return "/"
}

func (e Environment) firstShell(candidates ...string) string {
	for _, name := range candidates {
		if path, err := e.lookPath(name); err == nil && !slices.Contains([]string{"nologin", "false"}, filepath.Base(path)) {
			return path
		}
	}
	return "/bin/sh"
}

// With returns e with more variables, which win.
func (e Environment) With(more map[string]string) Environment {
	merged := maps.Clone(e)
	maps.Copy(merged, more)
	return merged
}

// WithShell returns e with the named shell, if the space has it.
func (e Environment) WithShell(name string) Environment {
	return e.With(Environment{"SHELL": e.firstShell(name, filepath.Base(name), e["SHELL"])})
}

// Home is where commands start.
func (e Environment) Home() string { return firstDir(e["HOME"]) }

// Command finds args[0] as a shell in the home folder would.
func (e Environment) Command(args ...string) (Command, error) {
	if len(args) == 0 {
		return Command{}, errors.New("no command was given")
	}
	path, err := e.lookPath(args[0])
	command := Command{Path: path, Args: args, Dir: e.Home()}
	for _, name := range slices.Sorted(maps.Keys(e)) {
		command.Env = append(command.Env, name+"="+e[name])
	}
	return command, err
}

// LoginShell is the user's interactive shell.
func (e Environment) LoginShell() (Command, error) {
	name := filepath.Base(e["SHELL"])
	if name == "bash" {
		prompt := strings.TrimSuffix(restorePath+"; "+e["PROMPT_COMMAND"], "; ")
		e = e.With(Environment{"YURT_TASK_PATH": ":" + e["PATH"], "PROMPT_COMMAND": prompt})
	}
	command, err := e.Command(e["SHELL"])
	if err != nil {
		return command, fmt.Errorf("this space has no shell: %w", err)
	}
	command.Args = []string{"-" + name}
	return command, nil
}

// Script runs a template's shell text. The user's own shell may speak another language.
func (e Environment) Script(text string) (Command, error) {
	return e.Command(e.firstShell("bash", "sh"), "-c", text)
}

func (e Environment) lookPath(name string) (string, error) {
	dirs := filepath.SplitList(e["PATH"])
	if strings.Contains(name, "/") {
		dirs = []string{""}
	}
	err := fmt.Errorf("%s: command not found", name)
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(e.Home(), path)
		}
		if isFile(path) {
			if unix.Access(path, unix.X_OK) == nil {
				return path, nil
			}
			err = fmt.Errorf("%s is not executable", path)
		}
	}
	return "", err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// TaskCommand finds a task's command where Nomad's exec and raw_exec drivers
// would: in the task's local folder, in its own folder, then on PATH. It keeps
// this program's environment and folder.
func TaskCommand(args []string) (Command, error) {
	workDir, _ := os.Getwd()
	command := Command{Args: args, Env: os.Environ(), Dir: workDir}
	var candidates []string
	if local := os.Getenv("NOMAD_TASK_DIR"); local != "" {
		candidates = []string{filepath.Join(local, args[0]), filepath.Join(filepath.Dir(local), args[0])}
	}
	for _, path := range candidates {
		if isFile(path) {
			if unix.Access(path, unix.X_OK) != nil {
				_ = os.Chmod(path, 0o755) // artifacts arrive as 0644; Start reports a failure
			}
			command.Path = path
			return command, nil
		}
	}
	var err error
	command.Path, err = Environment{"HOME": workDir, "PATH": cmp.Or(os.Getenv("PATH"), defaultPath)}.lookPath(args[0])
	return command, err
}
