package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/longrun"
	"c4o/cmd/internal/longrun/refusal"
	"c4o/cmd/internal/longrun/view"
)

func init() { verbs = append(verbs, newLongrun) }

// longrunApp is what every verb of "c4o longrun" is given.
type longrunApp struct {
	*app
	json         bool
	project, run string

	typed *bufio.Reader
}

// longrunVerbs holds a constructor per verb; each file adds its own.
var longrunVerbs []func(*longrunApp) *cobra.Command

func newLongrun(app *app) *cobra.Command {
	l := &longrunApp{app: app}
	command := group("longrun", "Run a long agent task against a contract, and finish only on accepted evidence")
	command.Long = command.Short + ".\n\nA first run: init, start, /longrun:resume in a session, review, complete.\n" +
		"The plugin itself is managed with c4o install, uninstall, enable and disable."
	command.PersistentFlags().BoolVar(&l.json, "json", false, "print JSON")
	command.PersistentFlags().StringVar(&l.project, "project", ".", "a folder in the project")
	command.PersistentFlags().StringVar(&l.run, "run", "", "a run's id (default the project's latest)")
	for _, build := range longrunVerbs {
		verb := build(l)
		run := verb.RunE
		verb.RunE = func(command *cobra.Command, args []string) error { return l.coded(run(command, args)) }
		command.AddCommand(verb)
	}
	return command
}

// coded gives every failure a code and a next step, and with --json prints them for a script too.
func (l *longrunApp) coded(err error) error {
	if err == nil || errors.Is(err, errReported) || errors.As(err, new(usageError)) {
		return err
	}
	refused := refusal.From(err)
	if l.json {
		_ = l.JSON(map[string]any{"ok": false, "code": refused.Code, "message": refused.Message, "next": refused.Next})
	}
	return refused
}

func (l *longrunApp) workspace() (longrun.Workspace, error) {
	return longrun.Locate(l.paths.Longrun(), l.project)
}

func (l *longrunApp) open() (*longrun.Controller, error) {
	workspace, err := l.workspace()
	if err != nil {
		return nil, err
	}
	return workspace.Open(l.run)
}

// operate is open for a verb that changes the run.
func (l *longrunApp) operate() (*longrun.Controller, error) {
	if err := longrun.RequireOperator(); err != nil {
		return nil, err
	}
	return l.open()
}

// changing makes a verb that changes the run, and then says where the run stands.
func (l *longrunApp) changing(use, short string, act func(context.Context, *longrun.Controller) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		controller, err := l.operate()
		if err == nil {
			err = act(command.Context(), controller)
		}
		if err != nil {
			return err
		}
		return l.outcome(command.Context(), controller)
	}}
}

func (l *longrunApp) outcome(ctx context.Context, controller *longrun.Controller) error {
	status, err := controller.Outcome(ctx)
	if err != nil {
		return err
	}
	return l.show(status, view.Headline(status))
}

func (l *longrunApp) show(value any, text string) error {
	if l.json {
		return l.JSON(value)
	}
	l.Printf("%s", text)
	return nil
}

// canAsk reports whether a person is there to answer.
func (l *longrunApp) canAsk() bool { return l.Interactive && !l.json }

// ask reads one line. The end of input, or an interrupt, is an empty answer.
func (l *longrunApp) ask(ctx context.Context, question string) string {
	if l.typed == nil {
		l.typed = bufio.NewReader(l.In)
	}
	l.Errorf("%s ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := l.typed.ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line
	case <-ctx.Done():
		return ""
	}
}

func (l *longrunApp) confirm(ctx context.Context, question string) error {
	if answer := strings.ToLower(l.ask(ctx, question+" [y/N]")); answer != "y" && answer != "yes" {
		return refusal.New("DECLINED", "nothing was recorded").Do("Run it again when you have decided.")
	}
	return nil
}

// readText reads a file that is stored as it is, or standard input for "-".
func (l *longrunApp) readText(path string) (string, error) {
	const most = 1 << 20
	from := l.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", refusal.New("FILE_UNREADABLE", "%v", err).Do("Check the path.")
		}
		defer file.Close()
		from = file
	}
	data, err := io.ReadAll(io.LimitReader(from, most+1))
	switch {
	case err != nil:
		return "", refusal.New("FILE_UNREADABLE", "%v", err).Do("Check the path.")
	case len(data) > most:
		return "", refusal.New("FILE_UNREADABLE", "%s is larger than 1 MiB", path).Do("Shorten it.")
	case !utf8.Valid(data) || strings.Contains(string(data), "\x00"):
		return "", refusal.New("FILE_UNREADABLE", "%s is not UTF-8 text", path).Do("Save it as UTF-8.")
	}
	return string(data), nil
}

// textFlags adds --NAME and --NAME-file, and returns what reads whichever was given.
func (l *longrunApp) textFlags(command *cobra.Command, name, meaning string) func() (string, error) {
	text := command.Flags().String(name, "", meaning)
	file := command.Flags().String(name+"-file", "", "a file that holds the "+name)
	command.MarkFlagsMutuallyExclusive(name, name+"-file")
	return func() (string, error) {
		if *file == "" {
			return strings.ToValidUTF8(*text, "\ufffd"), nil
		}
		return l.readText(*file)
	}
}

// missingFlags names the flags that a script must give, and has not. A text may come from --NAME or --NAME-file.
func missingFlags(command *cobra.Command, names ...string) (missing []string) {
	for _, name := range names {
		if !command.Flags().Changed(name) && !command.Flags().Changed(strings.TrimSuffix(name, "-file")) {
			missing = append(missing, "--"+name)
		}
	}
	return missing
}
