//go:build !unix

package mcp

import "os/exec"

// isolate has no process groups to use here; the children see their input end.
func isolate(*exec.Cmd) {}
