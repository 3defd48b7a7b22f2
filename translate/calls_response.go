package translate

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Outcome is what is known of a call that succeeded.
type Outcome struct {
	Text       string  // as the model sees it
	Output     string  // a shell's or a subagent's own text
	Before     *string // the file that the call changed; nil if there was none
	After      string  // the file that the call read or changed
	Agent      string  // the subagent's id
	DurationMs int64
}

type object = map[string]any

// Response builds the tool_response that Claude Code would give its hooks.
func (c Call) Response(outcome Outcome, place Place) any {
	switch c.Tool {
	case "Bash":
		return object{
			"stdout": strings.TrimRight(outcome.Output, "\n"), "stderr": "",
			"interrupted": false, "isImage": false, "noOutputExpected": false,
		}
	case "Read":
		return object{"type": "text", "file": c.readResponse(outcome.After)}
	case "Write", "Edit":
		return c.changeResponse(outcome)
	case "Glob":
		files := listedFiles(outcome.Text, place)
		return object{
			"filenames": files, "numFiles": len(files), "totalMatches": len(files),
			"durationMs": outcome.DurationMs, "truncated": strings.Contains(outcome.Text, "(Results are truncated"),
		}
	case "Grep":
		files := matchedFiles(outcome.Text, place)
		return object{
			"mode": "content", "filenames": files, "numFiles": len(files),
			"content": outcome.Text, "numLines": strings.Count(outcome.Text, "\n  Line "),
		}
	case "Agent":
		return object{
			"status": "completed", "prompt": c.Input["prompt"], "agentId": outcome.Agent, "agentType": c.Input["subagent_type"],
			"content": textBlocks(outcome.Output), "totalDurationMs": outcome.DurationMs,
		}
	case "Skill":
		return object{"success": true, "commandName": c.Input["skill"]}
	case "WebFetch":
		return object{"url": c.Input["url"], "result": outcome.Text, "bytes": len(outcome.Text), "durationMs": outcome.DurationMs}
	}
	return textBlocks(outcome.Text)
}

func textBlocks(text string) []object { return []object{{"type": "text", "text": text}} }

func (c Call) readResponse(file string) object {
	lines := strings.Split(file, "\n")
	offset, _ := c.Input["offset"].(float64)
	first := min(max(int(offset), 1), len(lines)+1)
	shown := lines[first-1:]
	if limit, _ := c.Input["limit"].(float64); limit >= 1 && limit < float64(len(shown)) {
		shown = shown[:int(limit)]
	}
	return object{
		"filePath": c.Input["file_path"], "content": strings.Join(shown, "\n"),
		"numLines": len(shown), "startLine": first, "totalLines": len(lines),
	}
}

func (c Call) changeResponse(outcome Outcome) object {
	response := object{"filePath": c.Input["file_path"], "originalFile": outcome.Before, "structuredPatch": []object{}, "userModified": false}
	if outcome.Before != nil {
		response["structuredPatch"] = structuredPatch(*outcome.Before, outcome.After)
	}
	switch {
	case c.Tool == "Edit":
		response["oldString"], response["newString"], response["replaceAll"] = c.Input["old_string"], c.Input["new_string"], c.Input["replace_all"]
	case outcome.Before == nil:
		response["type"], response["content"] = "create", c.Input["content"]
	default:
		response["type"], response["content"] = "update", c.Input["content"]
	}
	return response
}

func structuredPatch(before, after string) []object {
	hunks := []object{}
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines) // the edits fit by construction
	signs := map[udiff.OpKind]string{udiff.Equal: " ", udiff.Delete: "-", udiff.Insert: "+"}
	for _, hunk := range diff.Hunks {
		var lines []string
		count := map[udiff.OpKind]int{}
		for _, line := range hunk.Lines {
			count[line.Kind]++
			lines = append(lines, signs[line.Kind]+strings.TrimSuffix(line.Content, "\n"))
		}
		hunks = append(hunks, object{
			"oldStart": hunk.FromLine, "oldLines": count[udiff.Equal] + count[udiff.Delete],
			"newStart": hunk.ToLine, "newLines": count[udiff.Equal] + count[udiff.Insert], "lines": lines,
		})
	}
	return hunks
}

// listedFiles reads the hosts' glob result: a path a line, then remarks after a blank one.
func listedFiles(text string, place Place) []string {
	files := []string{}
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" || line == "No files found" {
			break
		}
		files = append(files, place.Abs(line))
	}
	return files
}

// matchedFiles reads the hosts' grep result, where "path:" heads each file's indented lines.
func matchedFiles(text string, place Place) []string {
	files := []string{}
	for line := range strings.SplitSeq(text, "\n") {
		if path, heads := strings.CutSuffix(line, ":"); heads && !strings.HasPrefix(line, " ") {
			files = append(files, place.Abs(path))
		}
	}
	return slices.Compact(files)
}

// ReplacedOutput reads a hook's updatedToolOutput, which counts only in the shape of the tool's response.
func (c Call) ReplacedOutput(output json.RawMessage) (text string, ok bool) {
	type blocks []struct{ Text string }
	var response struct {
		Stdout  *string
		Stderr  string
		Result  *string
		File    struct{ Content *string }
		Content json.RawMessage
		Files   []string `json:"filenames"`
	}
	if _, builtIn := ClaudeTool(c.Tool); !builtIn {
		response.Content = output
	} else if json.Unmarshal(output, &response) != nil {
		return "", false
	}
	var parts blocks
	switch {
	case c.Tool == "Bash" && response.Stdout != nil:
		return strings.TrimSuffix(*response.Stdout+"\n"+response.Stderr, "\n"), true
	case c.Tool == "Read" && response.File.Content != nil:
		return *response.File.Content, true
	case c.Tool == "WebFetch" && response.Result != nil:
		return *response.Result, true
	case c.Tool == "Bash" || c.Writes() || string(response.Content) == "null":
		return "", false
	case json.Unmarshal(response.Content, &text) == nil:
		return text, true
	case json.Unmarshal(response.Content, &parts) == nil:
		texts := make([]string, len(parts))
		for i, part := range parts {
			texts[i] = part.Text
		}
		return strings.Join(texts, "\n"), true
	}
	return strings.Join(response.Files, "\n"), response.Files != nil
}
