package spec

// The limits of loading, each far above what real plugins need.
const (
	MaxFileSize        = 16 << 20  // bytes in one file that is read
	MaxFrontmatterSize = 256 << 10 // bytes in one file's frontmatter
	MaxPluginSize      = 256 << 20 // bytes in all the files read for one plugin
	MaxFiles           = 20_000    // entries in all the folders searched for one plugin's components
	MaxFolderDepth     = 32        // folders inside each other
	MaxNesting         = 64        // JSON or YAML values inside each other
	maxYAMLValues      = 100_000   // after aliases are expanded
)
