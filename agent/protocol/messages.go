// Package protocol is what the server, the CLI and the agent say to each other:
// the agent's one multiplexed connection, byte streams over WebSockets, and the
// framing of commands and terminals. It builds on every system, starts no
// process and authorizes nobody. What it hands the server from a space is
// already bounded in size, count and rate.
package protocol

import (
	"net"
	"time"
)

const (
	// Path is where the server accepts agents.
	Path = "/agent/connect"
	// EnvURL names the variable with the server's address: http(s)://host[/prefix] or unix:///path.
	EnvURL = "YURT_AGENT_URL"
	// EnvCA names the variable with PEM roots that the agent trusts besides the system's.
	EnvCA = "YURT_AGENT_CA"
	// EnvHome names the variable with the HOME that the task asked for, which some drivers overwrite.
	EnvHome = "YURT_HOME"
	// Identity is the name of the Nomad workload identity that the agent presents.
	Identity = "yurt"
	// Version is the WebSocket subprotocol. It changes when old and new ends cannot talk.
	Version = "yurt-agent.v1"
)

// Config tells the agent whose space it serves and what to run. It may be sent
// again at any time; new shells see the newest one.
type Config struct {
	Space string // the space's name
	Owner string
	Shell string // a name or a path; one that the space lacks is passed over
	Env   map[string]string
	// Unowned keeps the space warm: nothing but Prepare runs until a Config comes without it.
	Unowned bool `json:",omitempty"`
	// Prepare runs first, with PrepareEnv in place of Env.
	Prepare    Script
	PrepareEnv map[string]string
	// Startup runs once per agent process, and Shutdown once when Stopping is set.
	Startup, Shutdown Script
	Dotfiles          string // a git URL
	Apps              []App
	HostKey           []byte // the ed25519 seed of the SSH host key
	Stopping          bool
}

// Script is shell text with a time limit. A zero Timeout means none.
type Script struct {
	Text    string
	Timeout time.Duration
}

// App is a service in the space that the agent watches and, given a Command, runs.
type App struct {
	Name    string
	Port    int
	Command string
	Health  string // an HTTP path on Port; without one, an open port is healthy
	// MustHold keeps it from being healthy while Port is not one of the space's own processes'.
	MustHold bool `json:",omitempty"`
}

// Kind says what a stream is for.
type Kind string

// The kinds of stream, with the fields of Request that each one reads.
const (
	KindExec          Kind = "exec"           // Command; the client calls Exec
	KindTerminal      Kind = "terminal"       // Terminal, Cols, Rows; the client calls NewTerminal
	KindCloseTerminal Kind = "close-terminal" // Terminal; the stream carries nothing
	KindSSH           Kind = "ssh"            // an SSH server that asks for no credentials
	KindFiles         Kind = "files"          // plain SFTP, starting in the home folder
	KindPort          Kind = "port"           // Port, on the space's loopback
	KindScriptLog     Kind = "script-log"     // Follow; the output of scripts and apps, as text
	KindNotice        Kind = "notice"         // Text, shown in every terminal; the stream carries nothing
)

// DefaultTerminal is the terminal of a Request that names none.
const DefaultTerminal = "main"

// Request opens a stream.
type Request struct {
	Kind       Kind
	Command    []string `json:",omitempty"`
	Terminal   string   `json:",omitempty"`
	Cols, Rows int      `json:",omitempty"`
	Port       int      `json:",omitempty"`
	Follow     bool     `json:",omitempty"` // keep sending new output rather than end
	Text       string   `json:",omitempty"`
}

// NoticeLine is how a terminal shows a notice: a bell and a line of its own, with no escape sequence.
func NoticeLine(text string) []byte { return []byte("\a\r\n[Yurt] " + plainText(text) + "\r\n") }

// Stream is a connection whose two directions end separately.
type Stream interface {
	net.Conn
	// CloseWrite makes the other end read io.EOF; reading goes on.
	CloseWrite() error
}

// RefusedError is the agent's reason for not opening a stream, in plain words.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

// FilePacket is the most that one SFTP read on a KindFiles stream returns. A client
// that asks for more, several times at once, is left with gaps in its file.
const FilePacket = 128 << 10
