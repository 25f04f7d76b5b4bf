//go:build !linux

package e2e

import "syscall"

func interruptedWithTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
