package online

import (
	"runtime"
	"time"
)

// sharesThread is true in a browser, where Go keeps the page's one thread for as long as any
// goroutine can run. On a slow device the next step is due before the last has ended, so a driver
// that never rested would let the page neither draw nor receive.
const sharesThread = runtime.GOOS == "js"

const (
	// longestRun is how far work may get ahead of idle time. A device that keeps up never gets there.
	longestRun = 8 * time.Millisecond
	// longestRest is far less than the silence after which a host is suspected.
	longestRest = 50 * time.Millisecond
)

// load keeps a driver to about half of the thread.
type load struct {
	excess time.Duration // of work over idle time
	ended  time.Duration // when the last step did
}

// add counts a step, and returns how long to rest after it.
func (l *load) add(began, ended time.Duration) time.Duration {
	l.excess = min(longestRest, max(0, l.excess-(began-l.ended))+ended-began)
	if l.ended = ended; l.excess < longestRun {
		return 0
	}
	return l.excess
}
