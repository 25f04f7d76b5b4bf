package wire

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// Sample is what a space used at one moment. Sizes are bytes.
type Sample struct {
	Time   time.Time `json:"time"`
	CPU    float64   `json:"cpu" doc:"Cores in use."`
	Memory int64     `json:"memory"`
	Disk   int64     `json:"disk"`
}

// Limits is what a space may use. Sizes are bytes, and zero is unknown.
type Limits struct {
	Cores  int   `json:"cores" doc:"Set if the job reserves whole cores."`
	MHz    int   `json:"mhz" doc:"Otherwise, its share of a busy node. It may use more of an idle one."`
	Memory int64 `json:"memory"`
	Disk   int64 `json:"disk"`
}

// Usage is what a running space uses, against its limits.
type Usage struct {
	Now     Sample   `json:"now"`
	Limits  Limits   `json:"limits"`
	History []Sample `json:"history" doc:"The last ten minutes, oldest first."`
}

// CPUText is the use of CPU against its limit, in words.
func (u Usage) CPUText() string {
	switch {
	case u.Limits.Cores > 0:
		return fmt.Sprintf("%.2f of %d cores", u.Now.CPU, u.Limits.Cores)
	case u.Limits.MHz > 0:
		return fmt.Sprintf("%.2f cores, with %d MHz reserved", u.Now.CPU, u.Limits.MHz)
	}
	return fmt.Sprintf("%.2f cores", u.Now.CPU)
}

// MemoryText is the use of memory against its limit, in words.
func (u Usage) MemoryText() string { return sizeAgainst(u.Now.Memory, u.Limits.Memory) }

// DiskText is the use of the home's disk against its size, in words.
func (u Usage) DiskText() string { return sizeAgainst(u.Now.Disk, u.Limits.Disk) }

func sizeAgainst(used, limit int64) string {
	if limit == 0 {
		return humanize.IBytes(uint64(used))
	}
	return fmt.Sprintf("%s of %s (%.0f%%)", humanize.IBytes(uint64(used)), humanize.IBytes(uint64(limit)), 100*float64(used)/float64(limit))
}
