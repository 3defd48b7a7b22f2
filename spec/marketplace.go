package spec

// Marketplace is a .claude-plugin/marketplace.json.
type Marketplace struct {
	Name             string
	Description      string
	Entries          []Entry
	Renames          map[string]string // "" means that the plugin was withdrawn
	AllowedElsewhere []string          // allowCrossMarketplaceDependenciesOn
	Problems         []Problem
}

// Entry is one plugin of a marketplace.
type Entry struct {
	Name        string
	Description string
	Version     string
	Keywords    []string // with its category and tags
	Source      Source
	Raw         []byte // the entry as standard JSON, for ParseEntry
	At          Position
	Problems    []Problem // about this entry alone
}

// The kinds of Source. An entry whose source cannot be used has the kind "".
const (
	SourceRelative = "relative"
	SourceGit      = "git" // github, url and git-subdir
	SourceNPM      = "npm"
	SourceArchive  = "archive"
)

// Source says where a plugin's files are.
type Source struct {
	Kind     string `json:"kind"`
	Path     string `json:"path,omitempty"` // clean; inside the marketplace or the repository
	URL      string `json:"url,omitempty"`  // owner/repo is already an HTTPS URL
	Ref      string `json:"ref,omitempty"`
	SHA      string `json:"sha,omitempty"`
	Package  string `json:"package,omitempty"`
	Version  string `json:"version,omitempty"`
	Registry string `json:"registry,omitempty"`
	SHA256   string `json:"sha256,omitempty"`
}
