package check

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"c4o/cmd/internal/version"
	"c4o/spec"
	"c4o/translate"
)

// object is a part of a SARIF log. A library's types would add to the start of every hook.
type object = map[string]any

// SARIF returns the report as a SARIF 2.1.0 log, ready to be encoded as JSON.
func (r *Report) SARIF(view View) any {
	var codes []spec.Code
	rules, results := []object{}, []object{}
	repeats := map[identity]int{}
	for i := range r.Findings {
		f := &r.Findings[i]
		if !slices.Contains(codes, f.Code) {
			codes, rules = append(codes, f.Code), append(rules, sarifRule(f.Code))
		}
		repeats[f.identity()]++
		results = append(results, object{
			"ruleId":              f.Code,
			"ruleIndex":           slices.Index(codes, f.Code),
			"level":               f.Severity,
			"message":             sarifText(f.hostMessage() + ". " + f.Fix),
			"locations":           []object{{"physicalLocation": sarifLocation(f, view)}},
			"partialFingerprints": object{"c4o/v1": fmt.Sprintf("%s:%d", f.identity().fingerprint(), repeats[f.identity()])},
			"properties":          object{"plugin": f.Plugin},
		})
	}
	return object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "c4o", "version": version.String(), "rules": rules}},
			"columnKind": "unicodeCodePoints",
			"results":    results,
		}},
	}
}

func sarifRule(code spec.Code) object {
	entry, _ := translate.Lookup(code)
	return object{
		"id":                   code,
		"shortDescription":     object{"text": entry.Summary},
		"fullDescription":      object{"text": entry.Explanation},
		"help":                 object{"text": entry.Fix},
		"defaultConfiguration": object{"level": entry.Severity},
	}
}

// sarifText keeps a plugin's text from becoming a link, or a placeholder such as {0}.
func sarifText(text string) object {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	if slices.ContainsFunc(strings.Split(text, "{")[1:], func(rest string) bool { return strings.IndexAny(rest, "0123456789") == 0 }) {
		text = strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
	}
	return object{"text": text}
}

func sarifLocation(f *Finding, view View) object {
	address := url.URL{Path: view.path(f)}
	if filepath.IsAbs(filepath.FromSlash(address.Path)) {
		address.Scheme, address.Path = "file", "/"+strings.TrimPrefix(address.Path, "/")
	}
	region := object{"startLine": f.Line}
	if start, end := f.characters(); start > 0 {
		region["startColumn"], region["endColumn"] = start, end
	}
	return object{"artifactLocation": object{"uri": address.String()}, "region": region}
}
