package install

import "testing"

func TestRangesAreNPMs(t *testing.T) {
	for c, want := range map[[2]string]bool{
		{"1.3.0", "^1.2"}: true, {"1.3.0", "~1.2.0"}: false, {"v1.3", ">=1.0, <2"}: true, {"3.0.1", "1.x || 3"}: true,
		{"1.1.0-beta", "^1"}: false, {"2.0.0-beta.1", "^2.0.0-0"}: true, {"31ea3716399b", "^1"}: false, {"1.0.0", "latest"}: false,
	} {
		if satisfies(c[0], c[1:]) != want {
			t.Errorf("%s in %s should be %v", c[0], c[1], want)
		}
	}
}
