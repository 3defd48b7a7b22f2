package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "c4o/e2e/harness"
)

// market is a benchmark's input.
type market struct {
	dir     string
	plugins []string
}

func (m market) install() []string { return append([]string{"install", m.dir, "--yes"}, m.plugins...) }

// marketOf gives wshobson/agents for 91 plugins, if C4O_MARKETPLACES is set. Otherwise it generates them.
func marketOf(b *testing.B, w *World, size int) market {
	if size == 91 && os.Getenv("C4O_MARKETPLACES") != "" {
		dir := checkout(b, "agents")
		return market{dir, localEntries(b, dir)}
	}
	m := market{dir: filepath.Join(w.Dir, "market")}
	random := rand.New(rand.NewPCG(1, uint64(size)))
	var entries []Object
	for i := range size {
		name := fmt.Sprintf("plugin-%04d", i)
		generatedPlugin(random, name).Write(b, filepath.Join(m.dir, "plugins", name))
		m.plugins = append(m.plugins, name)
		entries = append(entries, Object{"name": name, "source": "./plugins/" + name, "description": prose(random, 20)})
	}
	Files{".claude-plugin/marketplace.json": JSON(Object{"name": "generated", "owner": Object{"name": "test"}, "plugins": entries})}.Write(b, m.dir)
	return m
}

// generatedPlugin has about the number and size of files of an average public plugin.
func generatedPlugin(random *rand.Rand, name string) Files {
	document := func(frontmatter ...string) string {
		return markdown(prose(random, 300+random.IntN(1500)), append(frontmatter, "description: "+prose(random, 30))...)
	}
	files := Files{
		".claude-plugin/plugin.json": JSON(Object{"name": name, "version": "1.0.0", "description": prose(random, 20), "author": Object{"name": "test"}}),
		"commands/run.md":            document(`argument-hint: "[target]"`, "allowed-tools: Read, Bash(git status:*)"),
		"agents/reader.md":           document("name: reader", "tools: Read, Grep, Glob", "color: green"),
		"agents/worker.md":           document("name: worker", "model: inherit"),
	}
	for _, skill := range []string{"first", "second"} {
		files["skills/"+skill+"/SKILL.md"] = document()
		files["skills/"+skill+"/references/notes.md"] = prose(random, 1000)
	}
	if random.IntN(12) == 0 {
		return merged(files, hooks(on("PostToolUse", "Edit", "true")))
	}
	return files
}

func prose(random *rand.Rand, length int) string {
	vocabulary := strings.Fields("review the change before merging and explain which module owns each failure with évidence from tests")
	words := make([]string, length)
	for i := range words {
		words[i] = vocabulary[random.IntN(len(vocabulary))]
	}
	return strings.Join(words, " ")
}
