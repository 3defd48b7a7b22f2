package e2e

import (
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

func TestReported_CompactionRunsItsHooks(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(
			records("PreCompact", "manual"), records("PostCompact", "manual"), records("SessionStart", "compact"),
			records("UserPromptSubmit", ""), on("SessionStart", "compact", "echo remember the rules"),
		))
		s := w.Session()
		Lacks(t, s.Prompt("go").First().Text(), "remember the rules")
		s.Compact()
		turn := s.Prompt("again")
		Contains(t, turn.First().Text(), Summary, "remember the rules")
		equal(t, "requests", len(turn.Requests()), 1)
		equal(t, "reminders a turn later", strings.Count(s.Prompt("once more").First().Text(), "remember the rules"), 1)
		hasFields(t, payloads(t, w, "PreCompact", 1)[0], Object{"trigger": "manual", "session_id": s.ID})
		Contains(t, Text(payloads(t, w, "PostCompact", 1)[0], "compact_summary"), Summary)
		payloads(t, w, "SessionStart", 1)
		payloads(t, w, "UserPromptSubmit", 3)
	})
}

func TestAutomaticCompactionRunsItsHooksMidTurn(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(
			records("PreCompact", ""), records("PostCompact", ""), records("Stop", ""), records("UserPromptSubmit", ""),
			on("SessionStart", "compact", "echo remember the rules"),
		))
		s := w.Session()
		s.Prompt("an earlier turn")
		turn := s.Prompt("go", Bash("true").FillingTheContext(), Summarize(), Say("carried on"))
		Contains(t, turn.Request(2).Text(), Summary, "remember the rules")
		hasFields(t, payloads(t, w, "PreCompact", 1)[0], Object{"trigger": "auto"})
		hasFields(t, payloads(t, w, "PostCompact", 1)[0], Object{"trigger": "auto"})
		hasFields(t, payloads(t, w, "Stop", 2)[1], Object{"last_assistant_message": "carried on"})
		payloads(t, w, "UserPromptSubmit", 2)
		equal(t, "requests", len(turn.Requests()), 3)
	})
}

func TestPreCompactBlocks(t *testing.T) {
	OnBoth(t, func(t *testing.T, w *World) {
		w.Install("p", hooks(blocks("PreCompact", "", "save your notes first")))
		s := w.Session()
		s.Prompt("the early words")
		compaction := s.Compact()
		next := s.Prompt("again").First()
		Contains(t, next.Text(), "again")
		if w.Host == V2 { // OpenCode 1 cannot cancel a compaction, and only has to survive the attempt
			compaction.Shows("save your notes first")
			equal(t, "requests to compact", len(compaction.Requests()), 0)
			Contains(t, next.Text(), "the early words")
		}
	})
}
