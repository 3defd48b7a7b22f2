package settings

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"c4o/spec"
)

// Validate checks a typed value against its option and returns it as it will be
// stored. The error never quotes the value.
func Validate(option spec.Option, value string) (string, error) {
	items := []string{strings.TrimSpace(value)}
	if option.Multiple {
		items = SplitList(value)
	}
	if strings.Join(items, "") == "" {
		if option.Required || (option.Type != "string" && !option.Multiple) {
			return "", fmt.Errorf("%s needs a value", option.Key)
		}
		return "", nil
	}
	for i, item := range items {
		var err error
		if items[i], err = validateItem(option, item); err != nil {
			return "", fmt.Errorf("%s %w", option.Key, err)
		}
	}
	return strings.Join(items, ","), nil
}

func validateItem(option spec.Option, item string) (string, error) {
	switch {
	case strings.ContainsRune(item, 0) || !utf8.ValidString(item):
		return "", errors.New("must be UTF-8 text with no NUL in it")
	case len(option.Choices) > 0 && !slices.Contains(option.Choices, item):
		return "", fmt.Errorf("must be one of: %s", strings.Join(option.Choices, ", "))
	}
	switch option.Type {
	case "number":
		return validateNumber(option, item)
	case "boolean":
		return validateBoolean(item)
	case "file", "directory":
		return validatePath(option.Type, item)
	}
	return item, nil
}

func validateNumber(option spec.Option, item string) (string, error) {
	number, err := strconv.ParseFloat(item, 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return "", errors.New("must be a number, such as 3 or 0.5")
	case option.Min != nil && number < *option.Min:
		return "", fmt.Errorf("must be at least %s", formatNumber(*option.Min))
	case option.Max != nil && number > *option.Max:
		return "", fmt.Errorf("must be at most %s", formatNumber(*option.Max))
	}
	// A long id would lose its last digits as a float.
	if whole, ok := new(big.Int).SetString(item, 10); ok {
		return whole.String(), nil
	}
	return formatNumber(number), nil
}

func formatNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func validateBoolean(item string) (string, error) {
	switch strings.ToLower(item) {
	case "true", "yes", "y", "on", "1":
		return "true", nil
	case "false", "no", "n", "off", "0":
		return "false", nil
	}
	return "", errors.New("must be true or false")
}

// validatePath makes the path absolute, since the plugin will run in other
// folders. It need not exist yet: the plugin may be the one to make it.
func validatePath(kind, item string) (string, error) {
	if home, err := os.UserHomeDir(); err == nil && (item == "~" || strings.HasPrefix(item, "~/")) {
		item = home + item[1:]
	}
	absolute, err := filepath.Abs(item)
	if err != nil {
		return "", fmt.Errorf("must be an absolute path: %w", err)
	}
	if info, err := os.Stat(absolute); err == nil && info.IsDir() != (kind == "directory") {
		return "", fmt.Errorf("must be a %s", kind)
	}
	return absolute, nil
}
