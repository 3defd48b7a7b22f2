package contract

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs are patterns over slash-separated paths from the project's root.
type Globs []string

// Cover reports whether a pattern matches the path or a folder above it.
func (g Globs) Cover(name string) bool {
	for _, pattern := range g {
		if doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name) {
			return true
		}
	}
	return false
}

// The files that decide what a test command does, by their last name.
const (
	manifestNames = `package.json deno.json deno.jsonc go.mod go.work Cargo.toml pyproject.toml setup.py setup.cfg Pipfile
		Gemfile Rakefile pom.xml build.gradle build.gradle.kts settings.gradle composer.json mix.exs Package.swift pubspec.yaml CMakeLists.txt`
	configNames = `Makefile makefile GNUmakefile justfile Justfile Taskfile.yml tox.ini pytest.ini conftest.py noxfile.py mypy.ini
		ruff.toml .ruff.toml .flake8 .coveragerc .npmrc .rspec bunfig.toml biome.json clippy.toml nextest.toml tests.py test.py test.sh test.js`
	configPrefixes = `jest. vitest. vite.config. playwright.config. cypress.config. karma.conf. eslint.config. babel.config.
		.eslintrc .mocharc .babelrc .nycrc .golangci. tsconfig phpunit. test_ test-`
	testInfixes = `_test. .test. -test. _spec. .spec. Test. Tests. .snap .bats`
	testFolders = `test tests __tests__ spec specs testdata e2e __snapshots__ __mocks__ fixtures cypress`
)

func hasWord(words string, matches func(word string) bool) bool {
	for word := range strings.FieldsSeq(words) {
		if matches(word) {
			return true
		}
	}
	return false
}

// IsManifest reports whether a file's last name marks the root of a package.
func IsManifest(base string) bool {
	return hasWord(manifestNames, func(word string) bool { return word == base })
}

// IsTest reports whether a path is one where tests usually live.
func IsTest(name string) bool {
	base, folders := path.Base(name), strings.Split(path.Dir(name), "/")
	return strings.HasPrefix(base, "test_") ||
		hasWord(testInfixes, func(word string) bool { return strings.Contains(base, word) }) ||
		hasWord(testFolders, func(word string) bool { return slices.Contains(folders, word) })
}

func isUsualInput(name string) bool {
	base := path.Base(name)
	return IsManifest(base) || IsTest(name) ||
		strings.HasPrefix(base, ".") && strings.HasSuffix(base, "ignore") ||
		hasWord(configNames, func(word string) bool { return word == base }) ||
		hasWord(configPrefixes, func(word string) bool { return strings.HasPrefix(base, word) })
}

// HasInput reports whether a file helps to decide what the check tests. Freezing
// a command does not freeze the files behind it.
func (c Check) HasInput(root, name string) bool {
	if len(c.Inputs) > 0 {
		return c.Inputs.Cover(name)
	}
	return c.names(root, name) || isUsualInput(name)
}

// names looks for the file in the command: as a word, a flag's value, or a word of a script.
func (c Check) names(root, name string) bool {
	is := func(word string) bool { return path.Clean(word) == name || word == root+"/"+name }
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"`=:", r) }
	return slices.ContainsFunc(c.Command, func(word string) bool {
		return is(word) || slices.ContainsFunc(strings.FieldsFunc(word, separates), is)
	})
}

// HasInput reports whether a file is an input of any check.
func (c *Contract) HasInput(root, name string) bool {
	for _, check := range c.Checks {
		if check.HasInput(root, name) {
			return true
		}
	}
	return false
}
