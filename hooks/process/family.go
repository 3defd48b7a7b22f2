package process

import (
	"crypto/rand"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// MarkPrefix starts the name of the variable by which a family's members are
// known after they have left their process group.
const MarkPrefix = "C4O_PARENT_"

var markName = sync.OnceValue(func() string { return MarkPrefix + rand.Text()[:12] })

var familyCount, openFamilies atomic.Int64

// Family keeps the background children of finished commands alive until Close.
type Family struct {
	mark     string
	before   func() census // taken before the first command starts
	runs     atomic.Int64
	mutex    sync.Mutex
	closed   chan struct{}
	watchers sync.WaitGroup
}

// NewFamily returns an empty family.
func NewFamily() *Family {
	openFamilies.Add(1)
	return &Family{mark: markName() + "=" + strconv.FormatInt(familyCount.Add(1), 10) + ".", before: sync.OnceValue(takeCensus), closed: make(chan struct{})}
}

func (f *Family) newMark() string {
	f.before()
	return f.mark + strconv.FormatInt(f.runs.Add(1), 10) + "."
}

func (f *Family) isClosed() bool {
	select {
	case <-f.closed:
		return true
	default:
		return false
	}
}

func (f *Family) adopt(survivors group) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.isClosed() {
		return false
	}
	f.watchers.Go(func() {
		defer survivors.kill()
		// An empty group is forgotten promptly, before the system can reuse its number.
		for survivors.alive() {
			select {
			case <-time.After(time.Second):
			case <-f.closed:
				askToEnd(survivors)
				return
			}
		}
	})
	return true
}

// Close kills everything that the family's commands left running.
func (f *Family) Close() {
	f.mutex.Lock()
	if !f.isClosed() {
		close(f.closed)
		openFamilies.Add(-1)
	}
	f.mutex.Unlock()
	f.watchers.Wait()
	if f.runs.Load() > 0 {
		killMarked(f.mark, f.before())
	}
	Dismiss()
}
