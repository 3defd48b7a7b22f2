package contract

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"c4o/spec"
)

// Ten years: far from where a duration overflows.
const maxHours = 87600

// normalize checks a decoded contract and brings it to the one form that is hashed.
func (c *Contract) normalize() error {
	var problems []error
	if strings.TrimSpace(c.Request) == "" {
		problems = append(problems, errors.New("request is empty; say what the run is for"))
	}
	for _, id := range c.CheckIDs() {
		check := c.Checks[id]
		if err := errors.Join(validID(id), check.normalize()); err != nil {
			problems = append(problems, fmt.Errorf("check %q: %w", id, err))
		} else if check.Report != nil && check.Report.Path != "" && !c.Outputs.Cover(check.Report.Path) {
			c.Outputs = append(c.Outputs, check.Report.Path)
		}
		c.Checks[id] = check
	}
	seen := map[string]bool{}
	for i := range c.Criteria {
		criterion := &c.Criteria[i]
		if err := errors.Join(validID(criterion.ID), criterion.normalize(c.CheckIDs())); err != nil {
			problems = append(problems, fmt.Errorf("criterion %q: %w", criterion.ID, err))
		}
		if seen[criterion.ID] {
			problems = append(problems, fmt.Errorf("criterion %q is a duplicate; give each its own id", criterion.ID))
		}
		seen[criterion.ID] = true
	}
	if !slices.ContainsFunc(c.Criteria, func(criterion Criterion) bool { return criterion.Required }) {
		problems = append(problems, errors.New("no criterion is required, so the run would prove nothing"))
	}
	return errors.Join(append(problems, c.Budgets.validate(),
		c.Include.normalize("include"), c.Outputs.normalize("outputs"), c.Protected.normalize("protected"))...)
}

func validID(id string) error {
	if id == "" || id == "*" || len(id) > 200 || id != strings.TrimSpace(id) || strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return errors.New(`an id is up to 200 printable characters with no space at either end, and is not empty or "*"`)
	}
	return nil
}

func (c *Criterion) normalize(catalogue []string) (err error) {
	if c.Weight <= 0 || c.Weight > 1e12 {
		return fmt.Errorf("weight is %v; it must be above 0 and at most 1e12", c.Weight)
	}
	if len(c.Checks) == 0 && (c.Required || c.Control) {
		return errors.New("it has no check that could satisfy it; list one in checks")
	}
	for _, id := range c.Checks {
		if near := spec.Nearest(id, catalogue); !slices.Contains(catalogue, id) && near != "" {
			return fmt.Errorf("check %q is not in checkCatalogue; did you mean %q?", id, near)
		} else if !slices.Contains(catalogue, id) {
			return fmt.Errorf("check %q is not in checkCatalogue", id)
		}
	}
	c.Class, err = ParseClass(string(c.Class))
	return err
}

// ParseClass reads a class in any case. Empty text is no class.
func ParseClass(text string) (Class, error) {
	class := Class(strings.ToUpper(strings.TrimSpace(text)))
	if class == "HUMAN" || class == "EXTERNAL" {
		class = "HUMAN/EXTERNAL"
	}
	if class != "" && !slices.Contains(Classes, class) {
		return "", fmt.Errorf("evidenceClass %q is not one of %v", text, Classes)
	}
	return class, nil
}

func (c *Check) normalize() error {
	switch {
	case len(c.Command) == 0 || strings.TrimSpace(c.Command[0]) == "":
		return errors.New("command is empty")
	case strings.Contains(strings.Join(c.Command, ""), "\x00"):
		return errors.New("command holds a NUL character")
	case c.Kind != "cmd":
		return fmt.Errorf(`kind is %q; the only kind is "cmd"`, c.Kind)
	case c.TimeoutMs <= 0 || c.TimeoutMs > Milliseconds(maxHours):
		return fmt.Errorf("timeoutMs is %d; it must be above 0 and at most ten years", c.TimeoutMs)
	case c.MinTests < 0:
		return errors.New("minTests is negative")
	case c.MinTests > 0 && c.Report == nil:
		return errors.New("minTests needs a report to count tests in")
	}
	if c.Report != nil {
		c.MinTests = max(c.MinTests, 1)
		if err := c.Report.normalize(); err != nil {
			return err
		}
	}
	return errors.Join(c.Inputs.normalize("inputs"), c.Protected.normalize("protected"))
}

func (r *Report) normalize() error {
	switch format := strings.ToLower(strings.TrimSpace(r.Format)); format {
	case JUnit, TAP, GoJSON:
		r.Format = format
	case "go", "go test -json":
		r.Format = GoJSON
	default:
		return fmt.Errorf("the report's format is %q; it must be %s, %s or %s", r.Format, JUnit, TAP, GoJSON)
	}
	if r.Path == "" {
		return nil
	}
	if r.Path = path.Clean(r.Path); !fs.ValidPath(r.Path) || r.Path == "." || strings.ContainsAny(r.Path, `*?[{\`) {
		return fmt.Errorf("the report's path %q must name one file inside the project, with / between folders", r.Path)
	}
	return nil
}

func (g Globs) normalize(field string) error {
	for i, pattern := range g {
		g[i] = path.Clean(strings.TrimSpace(pattern))
		if !fs.ValidPath(g[i]) || g[i] == "." || strings.Contains(g[i], `\`) || strings.HasPrefix(g[i], "!") || !doublestar.ValidatePattern(g[i]) {
			return fmt.Errorf(`%s has %q; write a glob from the project's root, with / between folders, such as "tests/**"`, field, pattern)
		}
	}
	return nil
}

func (b Budgets) validate() error {
	for _, budget := range []struct {
		name        string
		value, most float64
	}{
		{"candidateBudget", float64(b.Candidates), 1e9}, {"commandAttempts", float64(b.Attempts), 1e9},
		{"timeBudgetHours", b.TimeHours, maxHours}, {"deadlineHours", b.DeadlineHours, maxHours},
		{"sameFailureLimit", float64(b.SameFailure), 1e9}, {"noProgressLimit", float64(b.NoProgress), 1e9}, {"turnLimit", float64(b.Turns), 1e9},
	} {
		if budget.value <= 0 || budget.value > budget.most {
			return fmt.Errorf("budgets.%s is %v; it must be above 0 and at most %.0f", budget.name, budget.value, budget.most)
		}
	}
	return nil
}
