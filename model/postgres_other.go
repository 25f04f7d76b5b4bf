//go:build !linux

package model

import "syscall"

func limitSilence(string, string, syscall.RawConn) error { return nil }
