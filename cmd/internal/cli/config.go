package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/generate"
	"c4o/cmd/internal/install"
	"c4o/cmd/internal/prompt"
	"c4o/cmd/internal/settings"
	"c4o/cmd/internal/terminal"
	"c4o/translate"
)

func init() { verbs = append(verbs, newConfig) }

func newConfig(app *app) *cobra.Command {
	command := group("config", "Read and change plugin options, model aliases and mcpAllow", newConfigGet(app), newConfigSet(app), newConfigUnset(app))
	command.Long = `Read and change plugin options, model aliases and mcpAllow.

A KEY is one of:
  PLUGIN.OPTION           an option that an installed plugin declares
  models.ALIAS            the PROVIDER/MODEL that stands for sonnet, opus, haiku or a model id
  mcpAllow.PLUGIN:AGENT   the MCP tools, as SERVER:TOOL or SERVER:*, that an agent may use`
	for _, verb := range command.Commands() {
		verb.ValidArgsFunction = completeKeys(app)
	}
	return command
}

// configuration is the settings with the plugins that they are for.
type configuration struct {
	*settings.Settings
	plugins []translate.Plugin
}

func loadConfiguration(app *app) (configuration, error) {
	chosen, err := settings.Load(app.paths)
	if err != nil {
		return configuration{}, err
	}
	installed, _, err := generate.List(app.paths, ".")
	loaded := configuration{Settings: chosen}
	for _, plugin := range installed {
		loaded.plugins = append(loaded.plugins, plugin.Plugin)
	}
	return loaded, err
}

func newConfigGet(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "get [KEY|PLUGIN]",
		Short: "Print one setting, or list them; a sensitive value is never printed",
		Args:  cobra.MaximumNArgs(1),
	}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(_ *cobra.Command, args []string) error {
		current, err := loadConfiguration(app)
		if err != nil {
			return err
		}
		entries := current.Entries(current.plugins)
		if len(args) == 1 {
			entry, err := current.Find(args[0], current.plugins)
			if err == nil {
				return printSetting(app, entry, *asJSON)
			}
			entries = slices.DeleteFunc(entries, func(entry settings.Entry) bool { return !strings.HasPrefix(entry.Key, args[0]+".") })
			if len(entries) == 0 {
				return err
			}
		}
		if *asJSON {
			return app.JSON(entries)
		}
		for _, entry := range entries {
			app.Printf("%s\n", describeSetting(entry))
		}
		return nil
	}
	return command
}

const hiddenValue = "(hidden)"

func printSetting(app *app, entry settings.Entry, asJSON bool) error {
	switch {
	case asJSON:
		return app.JSON(entry)
	case entry.Set && entry.Sensitive:
		app.Printf("%s\n", hiddenValue)
	case entry.Set || entry.Value != "":
		app.Printf("%s\n", entry.Value)
	default:
		app.Errorf("%s\n", describeSetting(entry))
	}
	return nil
}

func describeSetting(entry settings.Entry) string {
	key, value := terminal.Line(entry.Key), strings.ReplaceAll(entry.Value, "\n", `\n`)
	switch {
	case entry.Set && entry.Sensitive:
		return key + " = " + hiddenValue
	case entry.Set:
		return key + " = " + value
	case value != "":
		return key + " = " + value + " (default)"
	case entry.Required:
		return key + " is not set (required)"
	default:
		return key + " is not set"
	}
}

func newConfigSet(app *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "set KEY [VALUE...]",
		Short: "Change a setting; with no VALUE it is asked for, or read from standard input",
		Example: `  c4o config set models.sonnet anthropic/claude-sonnet-4-5
  c4o config set mcpAllow.review:checker 'github:*' db:query
  c4o config set tracker.api_token < token.txt`,
		Args: cobra.MinimumNArgs(1),
	}
	command.SetFlagErrorFunc(func(*cobra.Command, error) error {
		// Cobra's own message would repeat the word, which may be a secret.
		return errors.New(`unknown flag; put "--" before a value that starts with "-"`)
	})
	return changesSetting(app, command, func(ctx context.Context, entry *settings.Entry, values []string) (func(*settings.Editor) error, error) {
		value, err := settingValue(ctx, app, *entry, values)
		if err == nil {
			value, err = entry.Check(value)
		}
		if entry.Set = true; !entry.Sensitive {
			entry.Value = value
		}
		return func(editor *settings.Editor) error { return editor.Set(*entry, value) }, err
	})
}

func newConfigUnset(app *app) *cobra.Command {
	command := &cobra.Command{Use: "unset KEY", Short: "Remove a setting", Args: cobra.ExactArgs(1)}
	return changesSetting(app, command, func(_ context.Context, entry *settings.Entry, _ []string) (func(*settings.Editor) error, error) {
		entry.Set, entry.Value = false, ""
		return func(editor *settings.Editor) error { editor.Unset(*entry); return nil }, nil
	})
}

// changesSetting completes a verb. Its plan updates the entry to what it will be, and returns the edit.
func changesSetting(app *app, command *cobra.Command, plan func(context.Context, *settings.Entry, []string) (func(*settings.Editor) error, error)) *cobra.Command {
	asJSON := command.Flags().Bool("json", false, "print JSON")
	dryRun := command.Flags().Bool("dry-run", false, "check and show the change, but do not make it")
	command.Flags().BoolP("yes", "y", false, "accepted for scripts; this verb asks for no consent")
	command.RunE = func(command *cobra.Command, args []string) error {
		current, err := loadConfiguration(app)
		if err != nil {
			return err
		}
		entry, err := current.Find(args[0], current.plugins)
		if err != nil {
			return err
		}
		edit, err := plan(command.Context(), &entry, args[1:])
		if err == nil && !*dryRun {
			if err = settings.Change(app.paths, edit); err == nil {
				err = applySettings(app)
			}
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return app.JSON(entry)
		case *dryRun:
			app.Printf("%s (dry run: nothing changed)\n", describeSetting(entry))
		default:
			app.Printf("%s\n", describeSetting(entry))
		}
		return nil
	}
	return command
}

// applySettings regenerates the config, for a host that is not running to do it itself.
func applySettings(app *app) error {
	warnings, err := install.Refresh(app.paths)
	for _, warning := range warnings {
		app.Errorf("warning: %s\n", warning)
	}
	if err == nil {
		_, err = generate.Load(app.paths, ".")
	}
	if err != nil {
		return fmt.Errorf("the setting is saved, but not yet in force: %w", err)
	}
	return nil
}

func settingValue(ctx context.Context, app *app, entry settings.Entry, values []string) (string, error) {
	switch {
	case len(values) > 1 && !entry.List:
		return "", usagef("%s takes one value; put quotes around one with spaces", entry.Key)
	case len(values) > 0:
		return strings.Join(values, ","), nil
	}
	value, err := readValue(ctx, app.Streams, entry)
	if value = strings.TrimPrefix(value, "\ufeff"); err == nil && strings.TrimSpace(value) == "" {
		err = usagef("%s needs a value, as an argument or on standard input", entry.Key)
	}
	return value, err
}

// readValue reads a line from a person, or else all of the input.
func readValue(ctx context.Context, streams terminal.Streams, entry settings.Entry) (string, error) {
	if streams.Interactive {
		return prompt.Line(ctx, streams, entry.Key+":", entry.Sensitive)
	}
	const limit = 1 << 20
	var value []byte
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = io.ReadAll(io.LimitReader(streams.In, limit+1))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", errors.New("interrupted; nothing changed")
	case err := <-done:
		if len(value) > limit {
			return "", fmt.Errorf("the value is over the limit of %d MiB; give the plugin a file's path instead", limit>>20)
		}
		return string(value), err
	}
}
