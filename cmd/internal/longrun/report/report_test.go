package report

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

var samples = []struct{ name, format, text, want string }{
	{"TAP", "tap", "1..4\nok 1 - a\nnot ok 2 - b\n  ---\n  message: |\n    not ok 9\n  ...\nok 3 # skip\nnot ok 4 # TODO later\n", "4 1 2 [b]"},
	{"TAP from Windows", "tap", "\ufeffok 1\r\nnot ok 2 b\r\n1..2\r\n", "2 1 0 [b]"},
	{"TAP subtests", "tap", "# Subtest: s\n    ok 1 - a\n    not ok 2 - b\n    1..2\nnot ok 1 - s\nok 2 - c\n1..2\n", "3 1 0 [b]"},
	{"TAP cut short", "tap", "1..3\nok 1\n", "planned 3"},
	{"TAP bailing out", "tap", "ok 1\nBail out! no database\n", "bailed out"},
	{"Go", "go-json", `{"Action":"run","Package":"p","Test":"A"}
{"Action":"pass","Package":"p","Test":"A"}
stray output
{"Action":"skip","Package":"p","Test":"B"}
{"Action":"fail","Package":"p","Test":"C"}
{"Action":"fail","Package":"p"}`, "3 1 1 [p.C]"},
	{"Go that does not build", "go-json", `{"Action":"fail","Package":"p"}`, "0 1 0 []"},
	{"JUnit", "junit", "\ufeff" + `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite tests="99"><testcase name="a"/>
<testcase classname="k" name="b"><error/></testcase><testcase name="c"><skipped/></testcase></testsuite></testsuites>`, "3 1 1 [k.b]"},
	{"JUnit in Latin-1", "junit", "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><testsuite><testcase name=\"caf\xe9\"><failure/></testcase></testsuite>", "1 1 0 [café]"},
	{"JUnit cut short", "junit", `<testsuite><testcase name="a"/>`, "unexpected EOF"},
	{"no JUnit", "junit", "all good", "no JUnit XML"},
}

func TestRead(t *testing.T) {
	for _, sample := range samples {
		tests, err := Read(sample.format, strings.NewReader(sample.text), io.Discard)
		got := fmt.Sprint(tests.Total, tests.Failed, tests.Skipped, tests.Failing)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, sample.want) {
			t.Errorf("%s: got %s, want %s", sample.name, got, sample.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.format, sample.text)
	}
	f.Fuzz(func(t *testing.T, format, text string) {
		tests, _ := Read(format, strings.NewReader(text), io.Discard)
		if tests.Skipped+len(tests.Failing) > tests.Total || len(tests.Failing) > tests.Failed {
			t.Errorf("the counts do not add up: %+v", tests)
		}
	})
}
