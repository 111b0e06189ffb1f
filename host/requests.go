package host

import (
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// requests are this peer's own, from submission until an entry answers them.
type requests struct {
	open  []msgs.Submit // in order of number
	bytes int
	last  uint64 // the last number given out

	sent   int           // how many of open the current host has been sent
	sentAt time.Duration // when the oldest was sent, or the one before it answered
	since  msgs.Hash     // this peer's Member.Since when last seen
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

// Submit asks for a wish to be logged, and returns the request's number. It is
// sent again to each new host until an entry answers it.
func (r *Replica) Submit(wish msgs.Wish) (uint64, error) {
	q := &r.requests
	switch {
	case !r.ready || r.leaving:
		return 0, msgs.ErrNotPlaying
	case len(wish.Body) > msgs.MaxAction:
		return 0, msgs.ErrTooLarge.Because(fmt.Sprintf("an action of %d bytes exceeds %d", len(wish.Body), msgs.MaxAction))
	case len(q.open) >= MaxOpenRequests || q.bytes+len(wish.Body) > maxOpenRequestBytes:
		return 0, msgs.ErrBusy.Because(fmt.Sprintf("%d requests await an answer", len(q.open)))
	}
	q.last++
	q.open, q.bytes = append(q.open, msgs.Submit{Number: q.last, Wish: wish}), q.bytes+len(wish.Body)
	return q.last, nil
}

// OpenRequests is the number of this peer's requests that await an answer.
func (r *Replica) OpenRequests() int { return len(r.requests.open) }

// Closed is the number up to which no request is open any more.
func (r *Replica) Closed() uint64 { return r.requests.last - uint64(len(r.requests.open)) }

// resendAfter covers a request that the host dropped because it briefly had the
// sender off the roster.
const resendAfter = 4 * retryEvery

func (r *Replica) sendRequests() {
	q := &r.requests
	if len(q.open) == 0 || !r.working || r.seat(&r.latest) == nil {
		return
	}
	host := r.peer(r.epoch.Host)
	if q.sent == 0 || r.now.Awake-q.sentAt > resendAfter && (host == nil || host.link.Backlog() == 0) {
		q.sent, q.sentAt = 0, r.now.Awake
	}
	for ; q.sent < len(q.open); q.sent++ {
		submit := q.open[q.sent]
		if submit.Epoch = r.epoch; q.sent > 0 {
			submit.After = q.open[q.sent-1].Number
		}
		if r.hosting != nil {
			r.hosting.inbox = enqueue(r.hosting.inbox, submit)
		} else {
			host.link.Send(&submit)
		}
	}
}

// settleRequests closes the request that an entry answers.
func (r *Replica) settleRequests(e *msgs.Entry, outcome *Outcome) {
	q := &r.requests
	if request := e.Request; request != nil && request.Player == r.id() && request.Incarnation == r.self.Contact.Incarnation {
		q.closeUpTo(request.Number)
		q.sentAt = r.now.Awake
	}
	for _, m := range outcome.Joined {
		if m.Contact == r.self.Contact {
			q.since = m.Since
			q.resend()
		}
	}
}

// abandonRequests closes those that a snapshot may have skipped the answer to. If
// the roster has lost count of this peer's requests, that is all of them: sending
// one again could apply it twice.
func (r *Replica) abandonRequests() {
	q := &r.requests
	m := r.ledger.Roster.Find(r.id())
	switch {
	case m == nil || m.Contact != r.self.Contact:
		q.closeUpTo(q.last)
	case m.Since != q.since:
		q.closeUpTo(q.last)
		q.since = m.Since
	default:
		q.closeUpTo(m.Applied)
	}
	q.resend()
}

func (r *Replica) onSubmit(p *peer, m *msgs.Submit) error {
	if p.follower == nil || m.Epoch != r.epoch {
		return nil
	}
	if !m.Wish.WellFormed() {
		return msgs.ErrTooLarge
	}
	if m.After != 0 && len(p.follower.inbox) >= MaxOpenRequests {
		return msgs.ErrBusy
	}
	p.follower.inbox = enqueue(p.follower.inbox, *m)
	return nil
}

// enqueue adds a request to an inbox. One with no predecessor starts the sender's
// list afresh.
func enqueue(inbox []msgs.Submit, submit msgs.Submit) []msgs.Submit {
	if submit.After == 0 {
		inbox = slices.Delete(inbox, 0, len(inbox))
	}
	return append(inbox, submit)
}

// orderRequests takes one request from each inbox in turn, so that a busy player
// cannot starve the rest.
func (r *Replica) orderRequests() {
	for more := true; more && !r.logIsFull(); {
		more = r.orderNext(r.self.Contact, &r.hosting.inbox)
		for _, p := range r.peers {
			if p.follower != nil && r.orderNext(p.contact, &p.follower.inbox) {
				more = true
			}
		}
	}
}

func (r *Replica) orderNext(sender msgs.Contact, inbox *[]msgs.Submit) bool {
	if len(*inbox) == 0 {
		return false
	}
	submit := (*inbox)[0]
	(*inbox)[0], *inbox = msgs.Submit{}, (*inbox)[1:]
	// The count is part of the log, so it holds for requests that earlier hosts ordered.
	m := r.latest.Seated(sender.Player, sender.Incarnation)
	if m == nil || submit.After > m.Applied || submit.Number <= m.Applied {
		return true
	}
	request := &msgs.Request{Player: sender.Player, Incarnation: sender.Incarnation, Number: submit.Number, Wish: submit.Wish}
	if submit.Wish.Amendment == nil {
		request.Refusal = r.listener.Admit(m, submit.Wish)
	}
	r.order(msgs.Entry{Request: request})
	return true
}
