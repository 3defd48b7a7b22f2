// Package plugin holds longrun as an ordinary Claude-format plugin.
package plugin

import (
	"embed"
	"io/fs"
)

// The names under which hooks see the plugin's two tools.
const (
	Name       = "longrun"
	MainTool   = "longrun"
	VerifyTool = "longrun_verify"
	ToolPrefix = "mcp__plugin_longrun_harness__"
)

//go:embed all:files
var files embed.FS

// FS is rooted at the folder that holds .claude-plugin.
var FS, _ = fs.Sub(files, "files") // fails only for an invalid name
