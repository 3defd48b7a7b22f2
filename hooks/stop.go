package hooks

import (
	"os"
	"strconv"
	"strings"
)

const defaultStopCap = 8

// StopCounter keeps Stop hooks from continuing one turn for ever. The zero
// value is ready; it is not safe for concurrent use.
type StopCounter struct {
	active bool
	inARow int
}

// Active is the payload's stop_hook_active: a Stop hook has already continued this turn.
func (c *StopCounter) Active() bool { return c.active }

// Blocked counts a block and reports whether it is honoured. One that is not ends the turn.
// CLAUDE_CODE_STOP_HOOK_BLOCK_CAP changes how many in a row are; 0 lifts the cap.
func (c *StopCounter) Blocked() (honoured bool) {
	limit, err := strconv.Atoi(strings.TrimSpace(os.Getenv("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")))
	if err != nil || limit < 0 {
		limit = defaultStopCap
	}
	if limit > 0 && c.inARow >= limit {
		c.Reset()
		return false
	}
	c.active, c.inARow = true, c.inARow+1
	return true
}

// Woken notes that an async Stop hook has continued the turn.
func (c *StopCounter) Woken() { c.active = true }

// ToolCalled starts the count again: the model is doing work.
func (c *StopCounter) ToolCalled() { c.inARow = 0 }

// Reset starts a new turn.
func (c *StopCounter) Reset() { *c = StopCounter{} }
