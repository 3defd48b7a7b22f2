package version

import (
	"runtime/debug"
	"testing"
)

func TestDescribe(t *testing.T) {
	for _, c := range []struct{ release, module, want string }{
		{"1.2.0", "(devel)", "1.2.0"},
		{"", "v1.3.0", "1.3.0"},
		{"", "v0.0.0-20270102100000-0123456789ab+dirty", "0.0.0-20270102100000-0123456789ab+dirty"},
		{"", "(devel)", "devel"},
	} {
		if got := describe(c.release, &debug.BuildInfo{Main: debug.Module{Version: c.module}}); got != c.want {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}
