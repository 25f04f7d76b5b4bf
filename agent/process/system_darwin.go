package process

import "golang.org/x/sys/unix"

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// adoptOrphans does nothing: macOS gives every orphan to launchd.
func adoptOrphans() {}

func childLister() func(pid int) []int {
	byParent := map[int][]int{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range all {
		byParent[int(p.Eproc.Ppid)] = append(byParent[int(p.Eproc.Ppid)], int(p.Proc.P_pid))
	}
	return func(pid int) []int { return byParent[pid] }
}
