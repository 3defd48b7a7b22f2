package spec

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that name is most likely a slip for, or "" if
// none is near. Case, "-" and "_" make no difference.
func Nearest(name string, known []string) string {
	name = fold(name)
	best, bestDistance := "", min(len(name)/4, 3)+1
	if len(name) == 3 {
		bestDistance++
	}
	for _, candidate := range known {
		folded := fold(candidate)
		if max(len(folded)-len(name), len(name)-len(folded)) >= bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(name, folded)
		if distance == 2 && swapsNeighbours(name, folded) {
			distance = 1
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Suggest returns a fix for a misspelt name, or "".
func Suggest(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	return ""
}

func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "-", ""), "_", ""))
}

// swapsNeighbours reports the commonest slip, which edit distance counts twice.
func swapsNeighbours(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := 0; i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
