//go:build !linux

package harness

import "syscall"

func diesWithTests() *syscall.SysProcAttr { return nil }
