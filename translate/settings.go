package translate

// Settings is what the user has chosen that changes a translation.
type Settings struct {
	Models   map[string]string   // "provider/id" by alias
	MCPAllow map[string][]string // by an agent's full name
}
