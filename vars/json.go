package vars

// InStrings applies expand to every string in a decoded JSON value, in place.
// A value that it inserts therefore stays text, whatever quotes it holds.
func InStrings(value any, expand func(string) string) any {
	switch value := value.(type) {
	case string:
		return expand(value)
	case map[string]any:
		for key, member := range value {
			value[key] = InStrings(member, expand)
		}
	case []any:
		for i, member := range value {
			value[i] = InStrings(member, expand)
		}
	}
	return value
}
