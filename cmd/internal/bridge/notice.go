package bridge

import (
	"context"
	"slices"
	"strings"

	"c4o/cmd/internal/terminal"
	"c4o/translate"
)

// news holds what the user should hear once, in whichever session comes next.
type news struct {
	heard, fresh []string
}

func (b *bridge) announce(lines ...string) {
	b.locked(func() {
		for _, line := range lines {
			if !slices.Contains(b.news.heard, line) {
				b.news.heard, b.news.fresh = append(b.news.heard, line), append(b.news.fresh, line)
			}
		}
	})
}

func (b *bridge) reportNews(ctx context.Context, s *session) {
	var fresh []string
	b.locked(func() { fresh, b.news.fresh = b.news.fresh, nil })
	b.report(ctx, s, fresh...)
}

// report shows lines to the user and not to the model. OpenCode 2 answers a
// notice with one more model request unless the session is idle or has a
// request coming anyway, so there a notice may have to wait.
func (b *bridge) report(ctx context.Context, s *session, lines ...string) {
	if len(lines) == 0 {
		return
	}
	root, harmless := s.root, false
	b.locked(func() {
		root.notices = append(root.notices, lines...)
		harmless = b.Host == translate.V1 || !root.busy || len(root.calls) > 0
	})
	if harmless {
		b.flushNotices(ctx, root)
	}
}

func (b *bridge) flushNotices(ctx context.Context, s *session) {
	var lines []string
	b.locked(func() { lines, s.notices = s.notices, nil })
	if len(lines) > 0 {
		b.host.notify(ctx, s.id, terminal.Plain(strings.Join(lines, "\n")))
	}
}
