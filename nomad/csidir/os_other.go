//go:build !linux

package csidir

import (
	"context"
	"errors"
)

var errNeedsLinux = errors.New("the directory plugin needs Linux")

func bindMount(string, string, bool) error           { return errNeedsLinux }
func unmount(string) error                           { return errNeedsLinux }
func freeBytes(string) (int64, error)                { return 0, errNeedsLinux }
func copyTree(context.Context, string, string) error { return errNeedsLinux }
