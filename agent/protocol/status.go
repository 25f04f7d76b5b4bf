package protocol

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// The most that a Status holds. The server drops the rest.
const (
	MaxPorts     = 256
	MaxApps      = 64
	MaxTerminals = 32

	maxProblemRunes = 2000
	maxAppNameBytes = 128
	maxCores        = 1 << 16
)

// Phase is how far the agent has come. It only advances.
type Phase string

// The phases, in order.
const (
	PhasePreparing Phase = "preparing" // the prepare script has not finished
	PhaseWarm      Phase = "warm"      // it waits for an owner
	PhaseStarting  Phase = "starting"  // the dotfiles and the start-up script have not finished
	PhaseReady     Phase = "ready"
	PhaseStopped   Phase = "stopped" // the shutdown script has finished
)

// AppState is the result of an app's health check.
type AppState string

// The states of an app.
const (
	AppStarting  AppState = "starting" // it has not passed a check yet
	AppHealthy   AppState = "healthy"
	AppUnhealthy AppState = "unhealthy" // it passed before and fails now, or its command ended
)

// Status is the whole state of a space as its agent sees it.
type Status struct {
	Phase    Phase
	Prepared bool `json:",omitempty"` // the prepare script, if it was given one, has succeeded
	// What failed, if anything. The space stays usable.
	Problem         string // the prepare or the start-up script
	DotfilesProblem string
	ShutdownProblem string

	Ports      []int
	Apps       map[string]AppState
	Terminals  []string
	Usage      Usage
	SSHClients int
	LastUsed   time.Time // by a person: typing, or the traffic of a connection
	LastActive time.Time // that, a busy CPU, or becoming ready
	Clock      time.Time `json:",omitzero"` // the agent's, as it sent this; the server's end corrects the others by it
}

// Usage is what a space consumes. Sizes are bytes, and a zero limit is unknown.
type Usage struct {
	CPU                 float64 // cores in use
	Memory, MemoryLimit int64
	Disk, DiskLimit     int64
}

var terminalName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9 ._-]*$`)

// CheckTerminalName refuses a name that a terminal cannot have.
func CheckTerminalName(name string) error {
	if len(name) > 64 || !terminalName.MatchString(name) {
		return &RefusedError{"a terminal's name is up to 64 letters, digits, spaces, dots, dashes and underscores, and starts with a letter or digit"}
	}
	return nil
}

// Bounded returns s with only what is safe to store and show.
func (s Status) Bounded(now time.Time) Status {
	if !slices.Contains([]Phase{PhasePreparing, PhaseWarm, PhaseReady, PhaseStopped}, s.Phase) {
		s.Phase = PhaseStarting
	}
	s.Problem, s.DotfilesProblem, s.ShutdownProblem = plainText(s.Problem), plainText(s.DotfilesProblem), plainText(s.ShutdownProblem)
	s.Ports = sortedSet(s.Ports, MaxPorts, func(port int) bool { return port > 0 && port < 1<<16 })
	s.Terminals = sortedSet(s.Terminals, MaxTerminals, func(name string) bool { return CheckTerminalName(name) == nil })
	s.Apps = boundedApps(s.Apps)
	s.Usage.CPU = min(max(s.Usage.CPU, 0), maxCores)
	for _, size := range []*int64{&s.Usage.Memory, &s.Usage.MemoryLimit, &s.Usage.Disk, &s.Usage.DiskLimit} {
		*size = max(*size, 0)
	}
	if s.LastActive.After(now) {
		s.LastActive = now
	}
	if s.LastUsed.After(now) {
		s.LastUsed = now
	}
	return s
}

func boundedApps(apps map[string]AppState) map[string]AppState {
	kept := map[string]AppState{}
	for _, name := range sortedSet(slices.Collect(maps.Keys(apps)), MaxApps, func(name string) bool {
		known := slices.Contains([]AppState{AppStarting, AppHealthy, AppUnhealthy}, apps[name])
		return known && len(name) <= maxAppNameBytes && name == plainText(name)
	}) {
		kept[name] = apps[name]
	}
	return kept
}

func sortedSet[T int | string](items []T, limit int, valid func(T) bool) []T {
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !valid(item) })
	slices.Sort(items)
	items = slices.Compact(items)
	return items[:min(len(items), limit)]
}

// plainText makes one short line that cannot steer a terminal.
func plainText(text string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
	return string(runes[:min(len(runes), maxProblemRunes)])
}
