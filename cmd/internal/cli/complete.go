package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"c4o/cmd/internal/generate"
)

// completeWith offers the shell those names that are not yet on the line. What cannot be read offers nothing.
func completeWith(directive cobra.ShellCompDirective, list func(context.Context) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		names := slices.Compact(slices.Sorted(slices.Values(list(command.Context()))))
		return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }), directive
	}
}

func completeInstalled(app *app) cobra.CompletionFunc {
	return completeWith(cobra.ShellCompDirectiveNoFileComp, func(context.Context) (names []string) {
		installed, _, _ := generate.List(app.paths, ".")
		for i := range installed {
			names = append(names, installed[i].Name)
		}
		return names
	})
}

// completeOffered lets the shell fall back on folders.
func completeOffered(app *app) cobra.CompletionFunc {
	return completeWith(cobra.ShellCompDirectiveDefault, func(ctx context.Context) (ids []string) {
		matches, _, _ := app.browser().Search(ctx, "")
		for _, match := range matches {
			ids = append(ids, match.ID)
		}
		return ids
	})
}

func completeMarketplaces(app *app) cobra.CompletionFunc {
	return completeWith(cobra.ShellCompDirectiveNoFileComp, func(ctx context.Context) (names []string) {
		listings, _ := app.browser().Marketplaces(ctx)
		for _, listing := range listings {
			names = append(names, listing.Name)
		}
		return names
	})
}

func completeKeys(app *app) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (keys []string, _ cobra.ShellCompDirective) {
		current, err := loadConfiguration(app)
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		for _, entry := range current.Entries(current.plugins) {
			keys = append(keys, entry.Key)
		}
		return keys, cobra.ShellCompDirectiveNoFileComp
	}
}
