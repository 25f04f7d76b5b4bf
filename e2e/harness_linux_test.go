package e2e

import "syscall"

// interruptedWithTests has a server stop its Nomad even if the tests are killed or time out.
func interruptedWithTests() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGINT}
}
