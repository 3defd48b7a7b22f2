package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"c4o/cmd/internal/longrun/refusal"
	"c4o/spec"
)

// Parse reads a contract as a person or a model wrote it, and fills in the defaults.
func Parse(data []byte) (*Contract, error) {
	parsed, err := decode(spec.StandardJSON(data))
	if err == nil {
		err = parsed.normalize()
	}
	if err != nil {
		return nil, refusal.New("INVALID_CONTRACT", "%v", err).Either("Fix that in the contract and start again.")
	}
	return parsed, nil
}

func decode(data []byte) (*Contract, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the contract is empty")
	}
	if err := json.Unmarshal(data, new(any)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not valid JSON: %w", lineAt(data, syntax.Offset), err)
		}
		return nil, err
	}
	if err := refuseRepeatedKeys(json.NewDecoder(bytes.NewReader(data)), data); err != nil {
		return nil, err
	}
	parsed := &Contract{Budgets: DefaultBudgets}
	var criteria []json.RawMessage
	var checks map[string]json.RawMessage
	var budgets json.RawMessage
	err := decodeObject("the contract", data, fields{
		"request": &parsed.Request, "criteria": &criteria, "checkCatalogue": &checks, "budgets": &budgets,
		"autoContinue": &parsed.AutoContinue, "baseline": &parsed.Baseline,
		"include": &parsed.Include, "outputs": &parsed.Outputs, "protected": &parsed.Protected,
	})
	b := &parsed.Budgets
	err = errors.Join(err, decodeObject("budgets", budgets, fields{
		"candidateBudget": &b.Candidates, "timeBudgetHours": &b.TimeHours, "deadlineHours": &b.DeadlineHours,
		"commandAttempts": &b.Attempts, "sameFailureLimit": &b.SameFailure, "noProgressLimit": &b.NoProgress, "turnLimit": &b.Turns,
	}))
	for i, raw := range criteria {
		c := Criterion{Required: true, Weight: 1, Checks: []string{}}
		err = errors.Join(err, decodeObject(fmt.Sprintf("criteria[%d]", i), raw, fields{
			"id": &c.ID, "required": &c.Required, "weight": &c.Weight, "checks": &c.Checks, "evidenceClass": &c.Class, "control": &c.Control,
		}))
		parsed.Criteria = append(parsed.Criteria, c)
	}
	parsed.Checks = map[string]Check{}
	for _, id := range slices.Sorted(maps.Keys(checks)) {
		check, checkErr := decodeCheck("checkCatalogue."+id, checks[id])
		parsed.Checks[id], err = check, errors.Join(err, checkErr)
	}
	return parsed, err
}

func decodeCheck(where string, data []byte) (Check, error) {
	c := Check{Kind: "cmd", TimeoutMs: defaultTimeoutMs}
	var command, report json.RawMessage
	err := decodeObject(where, data, fields{
		"command": &command, "kind": &c.Kind, "timeoutMs": &c.TimeoutMs, "gate": &c.Gate,
		"inputs": &c.Inputs, "protected": &c.Protected, "report": &report, "minTests": &c.MinTests,
	})
	if err != nil {
		return c, err
	}
	if c.Command, err = decodeCommand(command); err != nil {
		return c, fmt.Errorf("%s.command %w", where, err)
	}
	if report == nil {
		return c, nil
	}
	c.Report = &Report{}
	if json.Unmarshal(report, &c.Report.Format) == nil {
		return c, nil
	}
	return c, decodeObject(where+".report", report, fields{"format": &c.Report.Format, "path": &c.Report.Path, "minTests": &c.MinTests})
}

// decodeCommand also takes one line of text, when it means the same without a shell.
func decodeCommand(data []byte) ([]string, error) {
	var words []string
	if json.Unmarshal(data, &words) == nil {
		return words, nil
	}
	var line string
	if json.Unmarshal(data, &line) != nil {
		return nil, errors.New(`must be a list of words, such as ["npm", "test"]`)
	}
	if words, ok := plainWords(line); ok {
		return words, nil
	}
	quoted, _ := json.Marshal(line)
	return nil, fmt.Errorf(`needs a shell, and checks run without one; write ["sh", "-c", %s]`, quoted)
}

type fields map[string]any

// decodeObject is stricter than encoding/json: keys are exact, and each fault names its place.
func decodeObject(where string, data []byte, into fields) error {
	if data == nil {
		return nil
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		return fmt.Errorf("%s must be an object", where)
	}
	known := slices.Sorted(maps.Keys(into))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		target, ok := into[key]
		switch {
		case !ok && spec.Nearest(key, known) != "":
			return fmt.Errorf("%s has the unknown field %q; did you mean %q?", where, key, spec.Nearest(key, known))
		case !ok:
			return fmt.Errorf("%s has the unknown field %q; its fields are %s", where, key, strings.Join(known, ", "))
		case string(members[key]) == "null":
		case json.Unmarshal(plainNumber(members[key]), target) != nil:
			return fmt.Errorf("in %s, %q must be %s, not %.40s", where, key, describe(reflect.TypeOf(target).Elem()), members[key])
		}
	}
	return nil
}

// plainNumber writes 40.0 and 4e1 as 40, the one form that encoding/json takes for a whole number.
func plainNumber(value []byte) []byte {
	if number, err := strconv.ParseFloat(string(value), 64); err == nil {
		return strconv.AppendFloat(nil, number, 'f', -1, 64)
	}
	return value
}

func describe(wanted reflect.Type) string {
	switch wanted.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	case reflect.Float64:
		return "a number"
	case reflect.Map:
		return "an object"
	case reflect.Slice:
		if wanted.Elem().Kind() == reflect.String {
			return "a list of texts"
		}
		return "a list"
	default:
		return "a whole number"
	}
}

// refuseRepeatedKeys reads one valid value. A second check of the same id would hide the first from whoever agrees to the contract.
func refuseRepeatedKeys(decoder *json.Decoder, data []byte) error {
	token, err := decoder.Token()
	if _, nested := token.(json.Delim); err != nil || !nested {
		return err
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if token == json.Delim('{') {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("line %d has a duplicate %q", lineAt(data, decoder.InputOffset()), key)
			}
			seen[key] = true
		}
		if err := refuseRepeatedKeys(decoder, data); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}
