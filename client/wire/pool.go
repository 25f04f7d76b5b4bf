package wire

import (
	"fmt"
	"time"
)

// LargestPool is the most spaces that one pool keeps warm.
const LargestPool = 200

// Pool is the spaces that a template, or one of its presets, keeps started and unowned.
type Pool struct {
	Template string    `json:"template"`
	Preset   string    `json:"preset" doc:"Empty for the template's defaults."`
	Size     int       `json:"size"`
	Warm     int       `json:"warm" doc:"How many spaces can be claimed now."`
	Starting int       `json:"starting"`
	Leaving  int       `json:"leaving" doc:"How many are being removed."`
	Progress string    `json:"progress,omitempty" doc:"What the oldest of those that are starting waits for."`
	Trouble  string    `json:"trouble,omitempty" doc:"Why the pool does not fill."`
	RetryAt  time.Time `json:"retry_at,omitzero" doc:"When it tries again after a failure."`
}

// Settled reports whether the pool is as it should be, or cannot become so.
func (p Pool) Settled() bool {
	return p.Trouble != "" || p.Warm == p.Size && p.Starting == 0 && (p.Size > 0 || p.Leaving == 0)
}

// Summary says how full the pool is.
func (p Pool) Summary() string {
	summary := fmt.Sprintf("%d of %d warm", p.Warm, p.Size)
	if p.Starting > 0 {
		summary += fmt.Sprintf(", %d starting", p.Starting)
	}
	if p.Leaving > 0 {
		summary += fmt.Sprintf(", %d being removed", p.Leaving)
	}
	return summary
}

// PoolSize says how many spaces to keep warm.
type PoolSize struct {
	Preset string `json:"preset,omitempty" maxLength:"255" doc:"Leave it out for the template's defaults."`
	Size   int    `json:"size" minimum:"0" maximum:"200" doc:"0 removes the pool."`
}
