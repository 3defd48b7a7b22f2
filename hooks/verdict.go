package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

const defaultReason = "Blocked by hook"

// verdict is what one handler's reply means for its event.
type verdict struct {
	permission            Permission
	block                 bool
	reason                string
	updatedInput          map[string]any
	updatedToolOutput     json.RawMessage
	context, notices      []string
	endTurn               bool
	stopReason            string
	initialMessage, title string
	wake                  bool
	problem               string // for the log, so without any of the handler's text
}

// judge reads the reply of a handler that the event waited for.
func (r *run) judge(got reply) (v verdict) {
	r.reportFailure(&v, got)
	if got.err != nil {
		return v
	}
	if got.objection != nil {
		r.object(&v, *got.objection)
		return v
	}
	out := r.readStdout(&v, got)
	r.apply(&v, out)
	// Exit 2 blocks whatever the JSON says, but a reason given there is kept.
	explained := (out.decision == "block" || out.permission == string(Deny)) && cmp.Or(out.reason, out.permissionCause) != ""
	if got.exit == 2 && !explained {
		r.block(&v, "["+r.commandLine()+"]: "+cmp.Or(strings.TrimSpace(got.stderr), "No stderr output"))
	}
	return v
}

func (r *run) commandLine() string {
	return strings.Join(append([]string{r.handler.Command}, r.handler.Args...), " ")
}

func (r *run) readStdout(v *verdict, got reply) output {
	object := parseObject(got.stdout)
	if object != nil {
		out, err := readOutput(object, r.Event)
		if err != nil {
			r.fail(v, "invalid output", "its output was ignored: "+err.Error())
		}
		return out
	}
	text := strings.TrimSpace(got.stdout)
	switch {
	case got.truncated && strings.HasPrefix(text, "{"):
		r.fail(v, "output too long", fmt.Sprintf("its output was ignored: it is over %d MiB", maxOutput>>20))
		return output{}
	case !r.rules.takesStdout && (strings.Contains(text, `"hookSpecificOutput"`) || strings.Contains(text, `"decision"`)):
		r.fail(v, "invalid output", "its output was ignored: it must be one valid JSON object and nothing else")
	case text == "" || got.exit != 0:
	case r.Event == "SessionStart":
		v.context = append(v.context, r.Event+":"+r.Subject()+" hook success: "+r.session.shorten(text, maxContext))
	case r.rules.takesStdout:
		v.context = append(v.context, r.Event+" hook success: "+r.session.shorten(text, maxContext))
	}
	return output{}
}

func (r *run) apply(v *verdict, out output) {
	v.updatedInput, v.initialMessage, v.title = out.updatedInput, out.initialMessage, out.title
	if out.endTurn && r.Event != "SessionStart" {
		v.endTurn, v.stopReason = true, out.stopReason
	}
	if out.systemMessage != "" {
		v.notices = append(v.notices, firstCharacters(out.systemMessage, maxContext))
	}
	r.addContext(v, out.context)
	if out.updatedToolOutput != nil {
		r.replaceOutput(v, out.updatedToolOutput)
	}
	switch reason := cmp.Or(out.permissionCause, out.reason); {
	case out.permission == string(Deny) && r.Event == "PermissionRequest":
		v.permission, v.block, v.reason = Deny, true, cmp.Or(reason, "Permission denied by hook")
	case out.permission == string(Deny) || out.decision == "block":
		r.block(v, cmp.Or(reason, defaultReason))
	case out.permission == "defer":
		// OpenCode cannot suspend a run, so the user decides.
		v.permission, v.reason = Ask, cmp.Or(reason, "the hook of "+r.handler.plugin+" deferred this call")
	case out.permission != "":
		v.permission, v.reason = Permission(out.permission), reason
	case out.decision == "approve" && r.Event == "PreToolUse":
		v.permission, v.reason = Allow, reason
	}
}

func (r *run) addContext(v *verdict, text string) {
	if r.rules.takesContext && strings.TrimSpace(text) != "" {
		v.context = append(v.context, r.name()+" hook additional context: "+r.session.shorten(text, maxContext))
	}
}

// replaceOutput takes only an object for a built-in tool, since each responds with one.
func (r *run) replaceOutput(v *verdict, replacement any) {
	if _, isObject := replacement.(map[string]any); !isObject && !strings.HasPrefix(r.ToolName, "mcp__") {
		r.fail(v, "invalid output", "its updatedToolOutput was ignored: it must have the shape of tool_response")
		return
	}
	line, _ := compactLine(replacement)
	v.updatedToolOutput = line[:len(line)-1]
}

// block gives a handler's refusal the effect and the wording that its event has.
func (r *run) block(v *verdict, reason string) {
	reason = r.session.shorten(reason, maxReason)
	switch r.rules.block {
	case blockRefusesCall:
		v.permission, v.block, v.reason = Deny, true, r.name()+" hook error: "+reason
	case blockDropsPrompt, blockCancels:
		v.block, v.reason = true, r.Event+" operation blocked by hook:\n"+reason
	case blockAddsFeedback:
		v.block, v.reason = true, r.name()+" hook blocking error: "+reason
	case blockContinuesTurn:
		v.block, v.reason = true, "Stop hook feedback:\n"+reason
	case blockEndsTurn:
		v.endTurn, v.stopReason = true, reason
	case blockOnlyTellsUser:
		r.fail(v, "cannot block this event", excerpt(reason))
	case blockIsIgnored:
	}
}

// object applies a model's "no".
func (r *run) object(v *verdict, reason string) {
	r.block(v, reason)
	if r.handler.Type == "prompt" && !r.handler.ContinueOnBlock && (r.Event == "PreToolUse" || r.Event == "PostToolUse") {
		v.endTurn, v.stopReason = true, reason
	}
}

// judgeLate reads the reply of an async handler, which can only add context or wake the session.
func (r *run) judgeLate(got reply) (v verdict) {
	r.reportFailure(&v, got)
	if got.err != nil {
		return v
	}
	out, err := readOutput(lateObject(got.stdout), r.Event)
	if err != nil {
		r.fail(&v, "invalid output", "its output was ignored: "+err.Error())
	}
	if out.systemMessage != "" {
		v.notices = append(v.notices, firstCharacters(out.systemMessage, maxContext))
	}
	stderr := r.session.shorten(strings.TrimSpace(got.stderr), maxReason)
	if r.handler.AsyncRewake && got.exit == 2 {
		label := cmp.Or(r.handler.RewakeMessage, r.name()+" hook blocking error:")
		v.wake = true
		v.context = []string{label + " " + r.session.shorten(cmp.Or(stderr, out.context, out.reason, strings.TrimSpace(got.stdout)), maxReason)}
		v.notices = append(v.notices, cmp.Or(out.rewakeSummary, r.handler.RewakeSummary, r.handler.plugin+": "+r.name()+" hook feedback"))
		return v
	}
	r.addContext(&v, out.context)
	if out.systemMessage != "" && !r.handler.AsyncRewake {
		v.context = append(v.context, r.session.shorten(out.systemMessage, maxContext))
	}
	if got.exit == 2 && stderr != "" {
		v.context = append(v.context, r.name()+" hook blocking error: ["+r.commandLine()+"]: "+stderr)
	}
	return v
}

// lateObject finds an async handler's answer, after its {"async": true} and any chatter.
func lateObject(stdout string) map[string]any {
	if first, rest, _ := strings.Cut(stdout, "\n"); parseObject(first)["async"] == true {
		stdout = rest
	}
	if object := parseObject(stdout); object != nil {
		return object
	}
	for line := range strings.Lines(stdout) {
		if object := parseObject(line); object != nil {
			return object
		}
	}
	return nil
}

func (r *run) reportFailure(v *verdict, got reply) {
	status, isStatus := errors.AsType[statusError](got.err)
	switch {
	case errors.Is(got.err, errTimeout):
		r.fail(v, "timed out", fmt.Sprintf("it timed out after %v and was stopped", time.Duration(r.limit.Load())))
	case isStatus:
		r.fail(v, fmt.Sprint("HTTP ", int(status)), status.Error())
	case got.err != nil:
		r.fail(v, "could not run", excerpt(r.handler.withoutSecrets(got.err.Error()))+r.handler.lineEndingHint())
	case got.exit != 0 && got.exit != 2:
		problem := fmt.Sprint("exit ", got.exit)
		r.fail(v, problem, problem+": "+cmp.Or(excerpt(r.handler.withoutSecrets(got.stderr)), "no stderr output")+r.handler.lineEndingHint())
	}
}

func (r *run) fail(v *verdict, problem, why string) {
	v.problem = problem
	v.notices = append(v.notices, fmt.Sprintf("%s: %s hook (%s) failed: %s", r.handler.plugin, r.name(), r.handler.label(), r.handler.withoutSecrets(why)))
}

// excerpt fits a text into a notice. It keeps both ends: a traceback has its cause last.
func excerpt(text string) string {
	const half = 250
	text = strings.TrimSpace(text)
	if len(text) <= 2*half {
		return text
	}
	return strings.ToValidUTF8(text[:half]+" … "+text[len(text)-half:], "")
}
