package main

import (
	"bufio"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// updateSize is a quantised ship with a number and a time, and messageSize a reliable message.
	updateSize, messageSize = 30, 32
	messageEvery            = 500 * time.Millisecond

	nearAddress, farAddress = "10.99.0.1", "10.99.0.2"
	// firstPort is the near end's, for signalling or for ENet.
	firstPort = 7000
)

// workload is what both ends of a trial do. Each match has one player at the near end, and the
// rest at the far. Both ways, each link between the ends carries Rate updates and two reliable
// messages a second.
type workload struct {
	Matches, Players, Rate int
	// Interest has peerfray send as the arena does: less often to those who are far away.
	Interest bool
	// Follower has a far player host. Otherwise the near one does.
	Follower bool
	// Prompt has an end look for arrivals every millisecond, rather than once a frame.
	Prompt bool
}

func (w workload) period() time.Duration { return time.Second / time.Duration(w.Rate) }

// The events that an end reports, of the links that cross the path. Each is a line of its letter,
// the time in Unix microseconds, and a number. enet/driver.c writes the same.
const (
	linked          = 'L' // all of them, once
	updateSent      = 's' // to so many links
	updateArrived   = 'u' // on that link, and newer than any before
	messageSent     = 'm' // to so many links
	messageArrived  = 'r' // that was sent at that time
	matchDisturbed  = 'h' // by a change of host or a player's leaving
	reportFlushTime = 200 * time.Millisecond
)

// reporter writes events. It is safe for concurrent use.
type reporter struct {
	mutex  sync.Mutex
	writer *bufio.Writer
}

func newReporter(to io.Writer) *reporter {
	r := &reporter{writer: bufio.NewWriterSize(to, 1<<20)}
	go func() {
		for range time.Tick(reportFlushTime) {
			r.mutex.Lock()
			_ = r.writer.Flush() // the trial is over
			r.mutex.Unlock()
		}
	}()
	return r
}

func (r *reporter) report(event byte, number int64) {
	now := time.Now().UnixMicro()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	fmt.Fprintf(r.writer, "%c %d %d\n", event, now, number)
}

// note passes one line to the benchmark's standard error.
func (r *reporter) note(format string, args ...any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	fmt.Fprintln(r.writer, noteMark+fmt.Sprintf(format, args...))
}

// pulse says when something periodic is due.
type pulse struct {
	next   time.Time
	period time.Duration
}

func (p *pulse) due(now time.Time) bool {
	if now.Before(p.next) {
		return false
	}
	if p.next = p.next.Add(p.period); p.next.Before(now) {
		p.next = now.Add(p.period)
	}
	return true
}

// messagePulse is a little off half a second, so that messages fall at every phase of the updates.
func messagePulse(sender int) pulse {
	return pulse{time.Now().Add(time.Duration(sender) * 41 * time.Millisecond), messageEvery - 700*time.Microsecond}
}
