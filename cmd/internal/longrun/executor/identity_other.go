//go:build !linux && !darwin

package executor

// Identify cannot tell one process from another here, so no survivor is ever signalled.
func Identify(pid int) Identity { return Identity{PID: pid} }
