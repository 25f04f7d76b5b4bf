package wire

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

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
