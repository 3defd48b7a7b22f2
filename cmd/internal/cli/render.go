package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/hostrules"
	"c4o/cmd/internal/project"
	"c4o/cmd/internal/render"
	"c4o/cmd/internal/settings"
	"c4o/translate"
)

func init() { verbs = append(verbs, newRender) }

func newRender(a *app) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "render [--] PLUGIN:NAME [ARGUMENTS]",
		Short: "Print the body that the model would get for a command, skill or agent",
		Long: "Print the body that the model would get for a command, skill or agent.\n" +
			"Its shell snippets really run, here, under the same rules as in OpenCode.",
		Example: "  c4o render commit-commands:commit\n  c4o render -- notes:jot 'buy milk --urgent'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			result, err := a.render(command.Context(), strings.TrimPrefix(args[0], "/"), typedText(args[1:]))
			if err != nil {
				return err
			}
			if asJSON {
				return a.JSON(result)
			}
			return a.printRendered(result)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the body and the files that it attaches, as JSON")
	return command
}

// typedText takes one argument as the whole text, and keeps several apart.
func typedText(args []string) string {
	for i, arg := range args {
		if len(args) > 1 && strings.ContainsAny(arg, " \t\n") && !strings.Contains(arg, `"`) {
			args[i] = `"` + arg + `"`
		}
	}
	return strings.Join(args, " ")
}

func (a *app) render(ctx context.Context, name, arguments string) (render.Result, error) {
	directory, err := os.Getwd()
	if err != nil {
		return render.Result{}, fmt.Errorf("cannot find the working folder: %w; change to one that exists", err)
	}
	active, err := generate.Load(a.paths, directory)
	if err != nil {
		return render.Result{}, err
	}
	chosen, err := settings.Load(a.paths)
	if err != nil {
		return render.Result{}, err
	}
	plugin, skill := render.Find(active.Plugins, name)
	if skill == nil {
		return renderAgent(active, chosen, name, directory)
	}
	request := render.Request{Plugin: plugin, Skill: skill, Arguments: arguments, Scope: chosen.Scope(plugin, directory), Mentions: true}
	request.Scope.SessionID = uuid.NewString()
	env := map[string]string{}
	for _, variable := range os.Environ() {
		key, value, _ := strings.Cut(variable, "=")
		env[key] = value
	}
	request.Environ = append(os.Environ(), "PATH="+env["PATH"]+string(os.PathListSeparator)+filepath.Dir(a.paths.Binary()))
	if request.Rules, err = hostrules.Read(a.paths.Host, directory, env); err != nil {
		return render.Result{}, err
	}
	return render.Render(ctx, request)
}

func renderAgent(active *generate.Active, chosen *settings.Settings, name, directory string) (render.Result, error) {
	var known []string
	for i := range active.Plugins {
		plugin := &active.Plugins[i]
		for j := range plugin.Agents {
			if agent := &plugin.Agents[j]; agent.Name == name {
				prompt, err := render.AgentPrompt(plugin, agent, chosen.Scope(plugin, directory))
				return render.Result{Body: prompt}, err
			}
		}
		known = append(known, renderable(plugin)...)
	}
	if active.Off {
		return render.Result{}, fmt.Errorf("cannot render %s: all plugins are off; run 'c4o enable --all'", name)
	}
	hint := project.Suggest(name, known, "run 'c4o list' to see what is enabled here")
	return render.Result{}, fmt.Errorf("no command, skill or agent is called %q%s", name, strings.Join(append([]string{hint}, active.Notices...), "\n"))
}

func renderable(plugin *translate.Plugin) []string {
	names := componentsOf(plugin)
	return append(append(names.Commands, names.Skills...), names.Agents...)
}

// printRendered gives a pipe the exact bytes, and a terminal no control codes (S-4).
func (a *app) printRendered(result render.Result) error {
	for _, notice := range result.Notices {
		a.Errorf("%s\n", notice)
	}
	if file, ok := a.Out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		_, err := io.WriteString(a.Out, result.Body)
		return err
	}
	a.Printf("%s\n", strings.TrimSuffix(strings.ReplaceAll(result.Body, "\r\n", "\n"), "\n"))
	for _, attachment := range result.Attachments {
		a.Errorf("Attached: %s\n", attachment.Path)
	}
	return nil
}
