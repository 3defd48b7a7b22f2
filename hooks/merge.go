package hooks

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// maxFailureFeedback bounds what hooks add to a failed tool's error (I). It
// leaves room for the blank line that comes before it.
const maxFailureFeedback = 2000 - len("\n\n")

// merger folds verdicts into a Decision, in the order in which they finish.
type merger struct {
	*event
	decision Decision
	reasons  []string
}

func strength(permission Permission) int {
	return slices.Index([]Permission{Allow, Ask, Deny}, permission)
}

func (m *merger) add(v verdict) {
	d := &m.decision
	if v.permission != "" && strength(v.permission) >= strength(d.Permission) {
		d.Permission, m.reasons = v.permission, []string{v.reason}
	} else if v.permission == "" && v.block {
		m.reasons = append(m.reasons, v.reason)
	}
	if v.updatedInput != nil {
		d.UpdatedInput = v.updatedInput
	}
	if v.updatedToolOutput != nil {
		d.UpdatedToolOutput = v.updatedToolOutput
	}
	d.Block, d.EndTurn = d.Block || v.block, d.EndTurn || v.endTurn
	d.Context, d.Notices = append(d.Context, v.context...), append(d.Notices, v.notices...)
	d.StopReason = cmp.Or(v.stopReason, d.StopReason)
	d.InitialUserMessage, d.SessionTitle = cmp.Or(v.initialMessage, d.InitialUserMessage), cmp.Or(v.title, d.SessionTitle)
}

func (m *merger) finish() Decision {
	d := m.decision
	switch {
	case m.rules.block == blockContinuesTurn && d.EndTurn:
		d.Block, d.Context, m.reasons = false, nil, nil
	case m.rules.block == blockContinuesTurn && len(d.Context) > 0:
		d.Block, d.Context, m.reasons = true, nil, append(m.reasons, reminders(d.Context)...)
	case m.rules.block == blockDropsPrompt && d.Block:
		d.Context = nil
	case m.Event == "PostToolUseFailure":
		return m.failureFeedback(d)
	}
	d.Reason, d.Context = strings.Join(m.reasons, "\n\n"), reminders(d.Context)
	if d.Permission == Deny {
		d.UpdatedInput = nil
	}
	if d.UpdatedInput != nil && m.ToolName == "Bash" {
		d.UpdatedInput = withWorkingFolderOf(m.ToolInput, d.UpdatedInput)
	}
	return d
}

// failureFeedback makes one bounded text of everything: Reason if a hook blocked, else Context.
func (m *merger) failureFeedback(d Decision) Decision {
	feedback := firstCharacters(strings.Join(append(m.reasons, d.Context...), "\n\n"), maxFailureFeedback)
	if d.Block {
		d.Reason, d.Context = feedback, nil
	} else if feedback != "" {
		d.Context = []string{feedback}
	}
	return d
}

// withWorkingFolderOf keeps a rewrite from setting or losing a shell call's folder (A).
func withWorkingFolderOf(original, updated map[string]any) map[string]any {
	updated = maps.Clone(updated)
	delete(updated, "cwd")
	if cwd, ok := original["cwd"]; ok {
		updated["cwd"] = cwd
	}
	return updated
}

func reminders(texts []string) (tagged []string) {
	for _, text := range texts {
		tagged = append(tagged, "<system-reminder>\n"+text+"\n</system-reminder>")
	}
	return tagged
}

func firstCharacters(text string, count int) string {
	for offset := range text {
		if count--; count < 0 {
			return text[:offset]
		}
	}
	return text
}
