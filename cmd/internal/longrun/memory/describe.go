package memory

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"c4o/cmd/internal/longrun/contract"
	"c4o/cmd/internal/terminal"
)

// A folder gets a file of its own when it is a package, or large and near the top.
const (
	maxFiles     = 40
	largeFolder  = 8
	largeDepth   = 2
	namesInBlock = 12
)

type folder struct {
	files      []string // directly inside
	subfolders []string
	kinds      map[string]int // files at any depth, by extension
	total      int
	tests      int
}

func survey(paths []string) map[string]*folder {
	folders := map[string]*folder{".": {kinds: map[string]int{}}}
	var get func(name string) *folder
	get = func(name string) *folder {
		if folders[name] == nil {
			folders[name] = &folder{kinds: map[string]int{}}
			parent := get(path.Dir(name))
			parent.subfolders = append(parent.subfolders, name)
		}
		return folders[name]
	}
	for _, name := range paths {
		if IsFile(name) {
			continue
		}
		own := get(path.Dir(name))
		own.files = append(own.files, path.Base(name))
		isTest := contract.IsTest(name)
		for dir := name; dir != "."; {
			dir = path.Dir(dir)
			above := folders[dir]
			above.total++
			above.kinds[path.Ext(name)]++
			if isTest {
				above.tests++
			}
		}
	}
	return folders
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func choose(folders map[string]*folder) []string {
	chosen := slices.DeleteFunc(sortedKeys(folders), func(name string) bool {
		// A file among tests or fixtures could change what they find there.
		if contract.IsTest(name+"/"+FileName) || slices.ContainsFunc(strings.Split(name, "/"), foreign) {
			return name != "."
		}
		large := folders[name].total >= largeFolder && strings.Count(name, "/") < largeDepth
		return !large && !slices.ContainsFunc(folders[name].files, contract.IsManifest)
	})
	slices.SortStableFunc(chosen, func(a, b string) int { return cmp.Compare(folders[b].total, folders[a].total) })
	return chosen[:min(len(chosen), maxFiles)]
}

func foreign(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"vendor", "node_modules", "third_party", "dist", "build", "target"}, name)
}

// describe builds a folder's block. members are all the folders that have one.
func describe(project Project, folders map[string]*folder, members []string, name string) []byte {
	own := folders[name]
	lines := []string{"## Map of " + code(name+"/"), "Rebuilt by longrun. Write your own notes outside the markers. This map never says whether work is done.", ""}
	add := func(label string, items []string) {
		if len(items) > namesInBlock {
			items = append(items[:namesInBlock:namesInBlock], fmt.Sprintf("and %d more", len(items)-namesInBlock))
		}
		if len(items) > 0 {
			lines = append(lines, "- "+label+": "+strings.Join(items, ", "))
		}
	}
	add("Size", []string{fmt.Sprintf("%d files, %d of them tests", own.total, own.tests)})
	add("Mostly", commonest(own.kinds))
	add("Files here", mapped(own.files, code))
	add("Folders", mapped(own.subfolders, func(sub string) string { return fmt.Sprintf("%s (%d)", code(path.Base(sub)+"/"), folders[sub].total) }))
	if name == "." {
		add("Checks", mapped(project.Commands, code))
	} else if above := parentOf(name, members); above != "" {
		add("Read first", []string{code(path.Join(above, FileName))})
	}
	below := slices.DeleteFunc(slices.Clone(members), func(other string) bool { return parentOf(other, members) != name })
	add("More detail", mapped(below, func(other string) string { return code(path.Join(other, FileName)) }))
	return []byte(beginMarker + "\n" + strings.Join(lines, "\n") + "\n" + endMarker)
}

func parentOf(name string, members []string) string {
	for name != "." {
		if name = path.Dir(name); slices.Contains(members, name) {
			return name
		}
	}
	return ""
}

func commonest(kinds map[string]int) []string {
	extensions := slices.DeleteFunc(sortedKeys(kinds), func(extension string) bool { return extension == "" })
	slices.SortStableFunc(extensions, func(a, b string) int { return cmp.Compare(kinds[b], kinds[a]) })
	return mapped(extensions[:min(len(extensions), 4)], func(extension string) string { return fmt.Sprintf("%s (%d)", code(extension), kinds[extension]) })
}

// code keeps a name from ending its code span, its line or the block.
func code(text string) string {
	return "`" + strings.NewReplacer("`", "'", "<!--", "<!-").Replace(terminal.Line(text)) + "`"
}

func mapped(items []string, change func(string) string) []string {
	changed := make([]string, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}
