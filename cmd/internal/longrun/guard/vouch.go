package guard

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"

	"c4o/cmd/internal/atomicfile"
	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/longrun/plugin"
	"c4o/cmd/internal/longrun/ticket"
	"c4o/cmd/internal/longrun/view"
)

// vouch gives a call of longrun's own a ticket, and has a person agree to a new contract.
func vouch(home string, payload Payload) (Answer, error) {
	action, _ := payload.Input["action"].(string)
	if payload.Tool == plugin.ToolPrefix+plugin.VerifyTool {
		action = "verify"
	}
	answer := Specific{Event: preToolUse, Input: map[string]any{}}
	issued := ticket.Ticket{Session: payload.Session, Action: action}
	if action == "start" {
		proposed, question, err := propose(home, payload)
		if err != nil {
			return Answer{}, err
		}
		issued.Agreed, answer.Permission, answer.Reason = proposed.Hash(), "ask", question
	}
	id, err := ticket.Issue(home, issued)
	maps.Copy(answer.Input, payload.Input)
	answer.Input[ticket.Field] = id
	return Answer{Specific: answer}, err
}

// propose words the question. A host that cannot ask refuses with these words, so they end with the other way to agree.
func propose(home string, payload Payload) (*contract.Contract, string, error) {
	proposed, err := longrun.ContractOf(payload.Input)
	if err != nil {
		return nil, "", err
	}
	workspace, err := longrun.Locate(home, longrun.HostFolder())
	if err == nil {
		err = workspace.CanStart(core.Actor{Role: core.Model, Session: payload.Session})
	}
	if err != nil {
		return nil, "", err
	}
	file := filepath.Join(home, "proposals", digest.Short(proposed.Hash())+".json")
	text, err := json.MarshalIndent(proposed, "", "  ")
	if err == nil {
		err = atomicfile.Write(file, text, 0o600)
	}
	question := fmt.Sprintf("longrun: a person must agree to this contract. Its commands will run without further prompts.\n%s%s"+
		"If no prompt can be shown, the user agrees by running this in a terminal, then typing /longrun:resume:\n  %s",
		view.Contract(proposed), view.Findings(proposed.Vacuous()),
		contract.CommandLine([]string{"c4o", "longrun", "start", "--contract", file, "--project", workspace.Project.Root}))
	return proposed, question, err
}
