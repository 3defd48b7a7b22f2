package generate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"c4o/spec"
	"c4o/translate"
)

// keepLastGood undoes what newly damaged files did to made, since what such a
// file held may have been a guard. A Markdown file costs only its own
// component; any other can bear on all of them, so the whole plugin stays as it was.
func keepLastGood(made, old *unit, loaded *Loaded) {
	broken := slices.DeleteFunc(slices.Clone(made.Damaged), func(file string) bool { return slices.Contains(old.Damaged, file) })
	made.Damaged = slices.DeleteFunc(made.Damaged, func(file string) bool { return slices.Contains(broken, file) })
	if loaded.catalogDamaged {
		broken = append(broken, spec.MarketplaceFile)
	}
	var kept []string
	for _, file := range slices.Compact(broken) {
		if path.Ext(file) != ".md" {
			made.plugin, made.Damaged, kept = old.plugin, old.Damaged, []string{file}
			break
		}
		if restore(made.plugin, old.plugin, file) {
			kept = append(kept, file)
		}
	}
	if len(kept) > 0 {
		made.Notice = fmt.Sprintf("%s: %s cannot be read, so the last good version stays in use; 'c4o check' on its folder says why",
			old.plugin.Name, strings.Join(kept, ", "))
	}
}

// restore puts back the component that file used to hold, if it held one.
func restore(plugin, old *translate.Plugin, file string) bool {
	skill := swap(&plugin.Skills, old.Skills, file, func(s translate.Skill) (string, string) { return s.File, s.Name })
	agent := swap(&plugin.Agents, old.Agents, file, func(a translate.Agent) (string, string) { return a.File, a.Name })
	style := old.OutputStyle == file
	if style {
		plugin.OutputStyle = file
	}
	if agent {
		plugin.MainAgent = cmp.Or(plugin.MainAgent, old.MainAgent)
	}
	return skill || agent || style
}

func swap[T any](list *[]T, old []T, file string, describe func(T) (file, name string)) bool {
	inFile := func(component T) bool { at, _ := describe(component); return at == file }
	index := slices.IndexFunc(old, inFile)
	if index < 0 {
		return false
	}
	*list = append(slices.DeleteFunc(*list, inFile), old[index])
	slices.SortStableFunc(*list, func(a, b T) int {
		_, first := describe(a)
		_, second := describe(b)
		return cmp.Compare(first, second)
	})
	return true
}
