package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"c4o/cmd/internal/cli"
)

// documents returns what every archive holds besides the program.
func (r release) documents() ([]file, error) {
	var files []file
	for _, name := range []string{"LICENSE", "README.md"} {
		data, err := os.ReadFile(filepath.Join(r.source, name))
		if err != nil {
			return nil, fmt.Errorf("%w; run this from the repository's root", err)
		}
		files = append(files, file{name, 0o644, data})
	}
	root := cli.Commands()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	for _, page := range append([]generated{
		{"completions/c4o.bash", func(w io.Writer) error { return root.GenBashCompletionV2(w, true) }},
		{"completions/_c4o", root.GenZshCompletion},
		{"completions/c4o.fish", func(w io.Writer) error { return root.GenFishCompletion(w, true) }},
		{"completions/c4o.ps1", root.GenPowerShellCompletionWithDesc},
	}, r.manPages(root)...) {
		var text bytes.Buffer
		if err := page.write(&text); err != nil {
			return nil, fmt.Errorf("%s: %w", page.name, err)
		}
		files = append(files, file{page.name, 0o644, text.Bytes()})
	}
	return files, nil
}

type generated struct {
	name  string
	write func(io.Writer) error
}

func (r release) manPages(command *cobra.Command) []generated {
	command.DisableAutoGenTag = true
	// The page is made from Markdown, in which a paragraph that is laid out by hand must be a code block.
	paragraphs := strings.Split(command.Long, "\n\n")
	for i, paragraph := range paragraphs {
		if strings.Contains("\n"+paragraph, "\n  ") {
			paragraphs[i] = "```\n" + paragraph + "\n```"
		}
	}
	command.Long = strings.Join(paragraphs, "\n\n")
	header := &doc.GenManHeader{Section: "1", Date: &r.date, Source: "c4o " + r.version, Manual: "c4o manual"}
	pages := []generated{{
		"man/man1/" + strings.ReplaceAll(command.CommandPath(), " ", "-") + ".1",
		func(w io.Writer) error { return doc.GenMan(command, header, w) },
	}}
	for _, member := range command.Commands() {
		if member.IsAvailableCommand() {
			pages = append(pages, r.manPages(member)...)
		}
	}
	return pages
}
