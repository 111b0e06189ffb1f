package host

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// requests are this peer's own, from submission until an entry answers them.
type requests struct {
	open  []msgs.Submit // in order of number
	bytes int
	last  uint64 // the last number given out
	// lastRepeat is the last number given to a wish that a heal had undone.
	lastRepeat uint64

	sent   int           // how many of open the current host has been sent
	sentAt time.Duration // when the oldest was sent, or the one before it answered
	since  msgs.Hash     // this peer's Member.Since when last seen
}

func (q *requests) add(wish msgs.Wish) (uint64, error) {
	switch {
	case len(wish.Body) > msgs.MaxAction:
		return 0, msgs.ErrTooLarge.Because(fmt.Sprintf("an action of %d bytes exceeds %d", len(wish.Body), msgs.MaxAction))
	case len(q.open) >= MaxOpenRequests || q.bytes+len(wish.Body) > maxOpenRequestBytes:
		return 0, msgs.ErrBusy.Because(fmt.Sprintf("%d requests await an answer", len(q.open)))
	}
	q.last++
	q.open, q.bytes = append(q.open, msgs.Submit{Number: q.last, Wish: wish}), q.bytes+len(wish.Body)
	return q.last, nil
}

func (q *requests) resend() { q.sent = 0 }

func (q *requests) closeUpTo(number uint64) {
	n := 0
	for n < len(q.open) && q.open[n].Number <= number {
		q.bytes -= len(q.open[n].Wish.Body)
		n++
	}
	clear(q.open[:n])
	q.open, q.sent = q.open[n:], max(0, q.sent-n)
}

// resendAfter covers a request that the host dropped because it briefly had the
// sender off the roster.
const resendAfter = 4 * retryEvery

// send hands over the requests that the host has not been sent. It starts again if the host has
// had them all for a while, and has answered none.
func (q *requests) send(now time.Duration, backlog int, to func(msgs.Submit)) {
	if q.sent == 0 || now-q.sentAt > resendAfter && backlog == 0 {
		q.sent, q.sentAt = 0, now
	}
	for ; q.sent < len(q.open); q.sent++ {
		submit := q.open[q.sent]
		if q.sent > 0 {
			submit.After = q.open[q.sent-1].Number
		}
		to(submit)
	}
}

// settle closes the request that an entry answers.
func (q *requests) settle(self msgs.Contact, e *msgs.Entry, outcome *Outcome, now time.Duration) {
	if request := e.Request; request != nil && request.Player == self.Player && request.Incarnation == self.Incarnation {
		q.closeUpTo(request.Number)
		q.sentAt = now
	}
	for _, m := range outcome.Joined {
		if m.Contact == self {
			q.since = m.Since
			q.resend()
		}
	}
}

// abandon closes the requests that a snapshot may have skipped the answer to. If the roster has
// lost count of this peer's, that is all of them: sending one again could apply it twice.
func (q *requests) abandon(self msgs.Contact, roster *Roster) {
	switch m := roster.Find(self.Player); {
	case m == nil || m.Contact != self:
		q.closeUpTo(q.last)
	case m.Since != q.since:
		q.closeUpTo(q.last)
		q.since = m.Since
	default:
		q.closeUpTo(m.Applied)
	}
	q.resend()
}
