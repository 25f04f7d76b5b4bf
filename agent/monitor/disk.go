//go:build unix

// Package monitor reads which ports a space listens on and what it consumes. It
// changes nothing, and leaves out what belongs to others on the same machine.
package monitor

import (
	"syscall"

	"github.com/yurt-spaces/yurt/agent/protocol"
)

// diskUsage counts as df does: blocks reserved for root are not part of the limit.
func diskUsage(dir string) (usage protocol.Usage) {
	var fs syscall.Statfs_t
	if syscall.Statfs(dir, &fs) == nil {
		blockSize := uint64(fs.Bsize)
		usage.Disk = int64((fs.Blocks - fs.Bfree) * blockSize)
		usage.DiskLimit = usage.Disk + int64(fs.Bavail*blockSize)
	}
	return usage
}
