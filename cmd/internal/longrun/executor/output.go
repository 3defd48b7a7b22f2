package executor

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"c4o/cmd/internal/longrun/core"
	"c4o/cmd/internal/longrun/digest"
	"c4o/cmd/internal/terminal"
)

// A log keeps this much of each end of the output.
const (
	headBytes = 256 << 10
	endBytes  = 768 << 10
	tailBytes = 2000
)

type capture struct {
	mutex     sync.Mutex
	head, end []byte
	dropped   int
}

func (c *capture) Write(data []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	room := min(headBytes-len(c.head), len(data))
	c.head, c.end = append(c.head, data[:room]...), append(c.end, data[room:]...)
	if len(c.end) > 2*endBytes {
		c.trim()
	}
	return len(data), nil
}

func (c *capture) trim() {
	extra := max(0, len(c.end)-endBytes)
	c.end, c.dropped = c.end[:copy(c.end, c.end[extra:])], c.dropped+extra
}

func (c *capture) scrubbed(secrets []string) []byte {
	if c.trim(); c.dropped == 0 {
		return scrub(slices.Concat(c.head, c.end), secrets)
	}
	// The cut may have split a secret, which scrubbing then cannot see.
	margin := 0
	if len(secrets) > 0 {
		margin = len(secrets[0])
	}
	head, end := scrub(c.head, secrets), scrub(c.end, secrets)
	return slices.Concat(head[:max(0, len(head)-margin)], fmt.Appendf(nil, "\n[longrun: about %d bytes left out]\n", c.dropped), end[min(margin, len(end)):])
}

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|COOKIE|APIKEY|AUTHORIZATION|(^|_)(KEY|PASS|PAT|AUTH|DSN)(_|$)|.PWD$`)
})

// secretsIn lists the values that look secret, longest first.
func secretsIn(env []string) (secrets []string) {
	const shortest = 6 // below this, a value is likelier a switch, and hiding it would garble the log
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if address, err := url.Parse(value); err == nil && address.User != nil {
			password, _ := address.User.Password()
			secrets = append(secrets, password, address.User.String())
		}
		if secretName().MatchString(name) && name != "OLDPWD" && (!filepath.IsAbs(value) || !exists(value)) {
			secrets = append(append(secrets, value), strings.Split(value, "\n")...)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortest })
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}

func exists(path string) bool {
	_, err := filepath.EvalSymlinks(path)
	return err == nil
}

func scrub(text []byte, secrets []string) []byte {
	for _, secret := range secrets {
		text = bytes.ReplaceAll(text, []byte(secret), []byte("[redacted]"))
	}
	return text
}

var colour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|\r`) })

func readable(text string) string {
	return terminal.Plain(colour().ReplaceAllString(strings.ToValidUTF8(text, "\ufffd"), ""))
}

func tail(log []byte) string {
	if len(log) > tailBytes {
		log = log[len(log)-tailBytes:]
		if _, whole, found := bytes.Cut(log, []byte("\n")); found && len(whole) > tailBytes/2 {
			log = whole
		}
	}
	return strings.TrimSpace(readable(string(log)))
}

// noise matches what differs between two runs of one failure: dates, times, durations, addresses and temporary paths.
var noise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [ \w]{5,11} \d\d:\d\d:\d\d`,
		`\d{4}[-/]\d\d[-/]\d\dT?`,
		`\d+:\d\d:\d\d([.,]\d+)?`,
		`\b1\d{9,18}(\.\d+)?\b`,
		`(\d+m)?\d+(\.\d+)? ?(ns|µs|us|ms|s|secs?|seconds?|milliseconds?|min)\b`,
		`(?i:duration|elapsed|time)\w*["=: ]+[\d.]+`,
		`(?i:pid|goroutine|thread|seed)[=: ]+\d+`,
		`0x[0-9a-fA-F]+`,
		`(127\.0\.0\.1|localhost|\[::1\]):\d+`,
		`(/tmp|/var/folders|\\Temp)[/\\][^\s:'"]*`,
	}, "|"))
})

// Signature is equal for two failures that are the same failure. It is empty for a pass or an interruption.
func Signature(receipt *core.Receipt, tempDir string) string {
	if receipt.Status == core.Pass || receipt.Status == core.Interrupted {
		return ""
	}
	detail := noise().ReplaceAllString(strings.ReplaceAll(receipt.Tail, tempDir, "/tmp"), "#")
	// Noise of another length moves where a full tail starts.
	if len(receipt.Tail) > tailBytes/2 {
		detail = detail[max(0, len(detail)-tailBytes/4):]
	}
	if receipt.Tests != nil && len(receipt.Tests.Failing) > 0 {
		detail = strings.Join(receipt.Tests.Failing, "\n")
	}
	return digest.Short(digest.Value([]any{receipt.CheckID, receipt.Status, receipt.ExitCode, detail}))
}
