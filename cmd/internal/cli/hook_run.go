package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/hooksource"
	"c4o/cmd/internal/settings"
	"c4o/hooks"
	"c4o/spec"
)

const (
	trialSession   = "hook-run"
	payloadExample = `echo '{"tool_name": "Bash", "tool_input": {"command": "ls"}}' | c4o hook run PreToolUse`
)

func newHookRun(a *app) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:       "run EVENT",
		Short:     "Run the installed hooks on a Claude payload from stdin, and print the merged decision",
		Example:   "  " + payloadExample,
		Args:      cobra.ExactArgs(1),
		ValidArgs: spec.HookEvents,
		RunE: func(command *cobra.Command, args []string) error {
			payload, err := a.readPayload(args[0])
			if err != nil {
				return err
			}
			return a.runHooks(command.Context(), payload, !asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print only the decision, without a line on stderr for each handler")
	return command
}

func (a *app) readPayload(event string) (payload hooks.Input, err error) {
	if !slices.Contains(spec.HookEvents, event) {
		if nearest := spec.Nearest(event, spec.HookEvents); nearest != "" {
			return payload, usagef("there is no event %q; did you mean %s?", event, nearest)
		}
		return payload, usagef("there is no event %q; the events are %s", event, strings.Join(spec.HookEvents, ", "))
	}
	var data []byte
	if !a.Interactive {
		if data, err = io.ReadAll(a.In); err != nil {
			return payload, fmt.Errorf("cannot read the payload: %w", err)
		}
	}
	if data = bytes.TrimSpace(spec.StandardJSON(data)); len(data) > 0 {
		err = json.Unmarshal(data, &payload)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
	}
	payload.ToolName = strings.TrimSpace(payload.ToolName)
	if err == nil && hooks.SubjectField(event) == "tool_name" && payload.ToolName == "" {
		err = errors.New("it has no tool_name")
	}
	if err != nil {
		return payload, fmt.Errorf("cannot use the payload: %w\nGive one JSON object, in UTF-8, on stdin: %s", err, payloadExample)
	}
	payload.Event, payload.SessionID = event, cmp.Or(payload.SessionID, trialSession)
	fields := map[string]any{}
	switch event {
	case "SessionStart":
		fields["source"] = "startup"
	case "Stop", "SubagentStop":
		fields["stop_hook_active"] = false
	}
	maps.Copy(fields, payload.Fields)
	payload.Fields = fields
	return payload, nil
}

// trialFolders returns the project, which is here unless cwd lies outside, and
// the folder whose plugins count, which must exist.
func trialFolders(cwd string) (project, existing string, err error) {
	here, err := os.Getwd()
	if err != nil {
		return "", "", fmt.Errorf("cannot find the current folder: %w", err)
	}
	if relative, err := filepath.Rel(here, cwd); cwd == "" || err == nil && filepath.IsLocal(relative) {
		return here, here, nil
	}
	if _, err := os.Stat(cwd); err != nil {
		return cwd, here, nil
	}
	return cwd, cwd, nil
}

func (a *app) runHooks(ctx context.Context, payload hooks.Input, trace bool) (err error) {
	if payload.Cwd != "" {
		if payload.Cwd, err = filepath.Abs(payload.Cwd); err != nil {
			return err
		}
	}
	project, folder, err := trialFolders(payload.Cwd)
	if err != nil {
		return err
	}
	active, err := generate.Load(a.paths, folder)
	if err != nil {
		return err
	}
	chosen, err := settings.Load(a.paths)
	if err != nil {
		return err
	}
	if active.Off {
		a.Errorf("All plugins are off. Run 'c4o enable --all' to switch them on.\n")
	}
	for _, notice := range active.Notices {
		a.Errorf("%s\n", notice)
	}
	report := &trialReport{app: a, trace: trace}
	sources := hooksource.Sources(active.Plugins, chosen, project)
	if err := chosen.KeyringError(); err != nil {
		a.Errorf("%v\n", err)
	}
	environ := append(os.Environ(), "PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(a.paths.Binary()))
	engine := hooks.New(hooks.Config{
		Project: project, Environ: environ, SessionsDir: a.paths.Sessions(), LogPath: a.paths.HookLog(), Logged: report.ran,
		Services: hooks.Services{CallTool: hooksource.ToolCaller(active.Plugins, sources, environ), Deliver: report.delivered},
	})
	defer engine.Close()
	defer context.AfterFunc(ctx, engine.Close)()
	engine.SetSources(sources)
	if payload.TranscriptPath == "" && engine.Wants(payload.SessionID, payload.Event, payload.Subject()) {
		hooks.OpenTranscript(engine.TranscriptPath(payload.SessionID), payload.SessionID, project)
	}
	decision := engine.Run(ctx, payload)
	if ctx.Err() != nil {
		return errors.New("interrupted before the hooks had decided")
	}
	err = report.decided(decision)
	engine.Wait()
	report.finished()
	return err
}

// trialReport prints for handlers that end in parallel.
type trialReport struct {
	*app
	trace bool
	mutex sync.Mutex
	runs  int
}

func (r *trialReport) ran(entry hooks.LogEntry) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.runs++; r.trace {
		r.Errorf("%s\n", strings.Join(hookRunCells(entry), "  "))
	}
}

func (r *trialReport) decided(decision hooks.Decision) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.JSON(decision)
}

func (r *trialReport) delivered(_ string, late hooks.Decision, wake bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	label := "Later, for the model"
	if wake {
		label = "Later, starting a turn"
	}
	for _, text := range late.Context {
		r.Errorf("%s: %s\n", label, text)
	}
	for _, text := range late.Notices {
		r.Errorf("Later, for the user: %s\n", text)
	}
}

func (r *trialReport) finished() {
	if r.runs == 0 && r.trace {
		r.Errorf("No hook matched.\n")
	}
}
