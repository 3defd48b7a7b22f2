package server

import (
	"maps"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/ticket"
)

type schema = map[string]any

func field(kind, description string) schema { return schema{"type": kind, "description": description} }

func list(description string, items schema) schema {
	return schema{"type": "array", "description": description, "items": items}
}

func texts(description string) schema { return list(description, schema{"type": "string"}) }

func object(properties schema, required ...string) schema {
	return schema{"type": "object", "properties": properties, "required": required}
}

// tools declares every argument, because a host may drop those that a schema lacks.
func tools() []*mcp.Tool {
	class := schema{"type": "string", "enum": contract.Classes, "description": "Leave out to use the class from the criteria"}
	verify := schema{
		"checkId":       field("string", "An id from checkCatalogue, or * for every check that lacks a pass"),
		"runId":         field("string", "Leave out to use the current run"),
		"evidenceClass": class,
		"mode":          schema{"type": "string", "enum": []string{"normal", "negative"}, "description": "negative needs patch or fixture"},
		"patch":         field("string", "negative: a unified diff that plants one defect in a copy"),
		"fixture":       field("string", "negative: a folder outside the project, holding a copy with one defect"),
		ticket.Field:    field("string", "Leave out"),
	}
	main := schema{
		"action": schema{"type": "string", "enum": longrun.Actions},
		"token":  field("string", "resume: the token from the latest next"),
		"notes":  field("string", "checkpoint: what is done"),
		"plan":   field("string", "checkpoint: what you will do next"),
		"reason": field("string", "pause, cancel: why"),
		"offset": field("integer", "receipts: how many of the newest to skip"),
		"limit":  field("integer", "receipts: how many to give"),
	}
	maps.Copy(main, verify)
	maps.Copy(main, contractFields())
	return []*mcp.Tool{
		{Name: plugin.MainTool, InputSchema: object(main, "action"),
			Description: "Controls a longrun run: a task with declared checks that a person accepts at the end. " +
				"start opens one. status says what blocks it. next, then resume, attaches you to it. complete ends it once a person has accepted. " +
				"Do what `next` says in each answer. You cannot approve a run or add budget. Action help explains the rest."},
		{Name: plugin.VerifyTool, InputSchema: object(verify, "checkId"),
			Description: "Runs one declared check of the longrun run and records the result. Only this makes evidence. " +
				"Record each check as it passes, run the widest last, and verify again after any edit. If the status is RUNNING, call again with the same arguments."},
	}
}

func contractFields() schema {
	criterion := object(schema{
		"id": schema{"type": "string"}, "checks": texts("Ids from checkCatalogue; all must pass"),
		"required": field("boolean", "Default true"), "weight": field("number", "Default 1"),
		"evidenceClass": schema{"type": "string", "enum": contract.Classes}, "control": field("boolean", "Needs a negative control"),
	}, "id", "checks")
	check := object(schema{
		"command": texts("The program and its arguments. No shell"), "kind": schema{"type": "string", "enum": []string{"cmd"}},
		"timeoutMs": schema{"type": "integer"}, "gate": schema{"type": "boolean"},
		"inputs": texts("Globs of the tests and config behind it"), "protected": texts("Globs of files that must not change"),
		"report":   object(schema{"format": schema{"type": "string", "enum": []string{contract.JUnit, contract.TAP, contract.GoJSON}}, "path": field("string", "Leave out for standard output")}, "format"),
		"minTests": schema{"type": "integer"},
	}, "command")
	integer, number := schema{"type": "integer"}, schema{"type": "number"}
	return schema{
		"request":        field("string", "start: what the user asked for"),
		"criteria":       list("start: what must be true at the end", criterion),
		"checkCatalogue": schema{"type": "object", "description": "start: check id to check", "additionalProperties": check},
		"budgets": schema{"type": "object", "description": "start: leave out unless the user gave limits", "properties": schema{
			"candidateBudget": integer, "timeBudgetHours": number, "deadlineHours": number,
			"commandAttempts": integer, "sameFailureLimit": integer, "noProgressLimit": integer, "turnLimit": integer,
		}},
		"autoContinue": field("boolean", "start: keep the turn going until the checks pass"),
		"baseline":     field("boolean", "start: run every check once before any work"),
		"include":      texts("start: globs of ignored files that count as source"),
		"outputs":      texts("start: globs of untracked files that checks write"),
		"protected":    texts("start: globs of files that must not change"),
	}
}

const help = `longrun calls a task finished only when every declared check passes on the current source and a person accepts that.

Actions of longrun:
- start: request, criteria [{id, checks}], checkCatalogue {id: {command: [words]}}. The user must agree. It cannot be changed later.
- status: the blockers, checks and budgets.
- next: the whole run, and a token. resume: token. Use both after a compaction, after your own pause, or in a new session.
- verify: the same as the tool longrun_verify.
- receipts: offset, limit, checkId. Earlier results, newest first.
- checkpoint: notes, plan. Saved for later. Never evidence. A new plan ends NEEDS_REPLAN.
- pause, cancel: reason. reconcile: closes a check whose worker died.
- complete: works only after a person has accepted.
- memory_init, memory_refresh, memory_status: the project's AGENTS.md files.

How to work: edit, then longrun_verify. Record each check as it passes. Run the widest last. Any edit makes all passes STALE, so verify again. checkId * runs all that are missing.
A pass after a failure with no edit is FLAKY until it passes three times in a row.

Evidence classes: STATIC, UNIT, INTEGRATION, SYSTEM, BROWSER, VISION, HUMAN/EXTERNAL. An evidenceClass that you pass wins, and the reviewer is told if it differs. Otherwise the class comes from the criteria that list the check. If none has one, or they conflict, the check has no class, and a criterion that needs one is BLOCKED / UNKNOWN_CLASS.

Neither tool can approve a run or amend its budgets. Only a person can, with "c4o longrun review" and "c4o longrun amend". Ask the user.`
