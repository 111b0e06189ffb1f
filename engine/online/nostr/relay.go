package nostr

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/peerfray/peerfray/engine/online/internal/meeting"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// A lost relay is dialled again at gaps that double from redialSoonest. They end at redialLatest
	// while another works, and otherwise at redialAlone, since the fault is then likely to be this end's.
	redialSoonest = time.Second
	redialAlone   = 8 * time.Second
	redialLatest  = 5 * time.Minute
	// A connection that lasted steadyAfter starts those gaps again.
	steadyAfter = time.Minute

	// A relay that asks for patience is left alone for shortPause, and one that refuses for any other
	// reason for longPause. Each further refusal doubles that, up to longestPause.
	shortPause   = 30 * time.Second
	longPause    = 10 * time.Minute
	longestPause = time.Hour

	// maxReason is how much of a relay's refusal is shown.
	maxReason = 200
)

// relay keeps one relay connected.
type relay struct {
	board  *board
	url    string
	outbox chan *event
	status meeting.Status
}

// enqueue drops the oldest event if it must, since a relay that is down reads none.
func (r *relay) enqueue(e *event) {
	if len(r.outbox) == cap(r.outbox) {
		select {
		case <-r.outbox:
		default:
		}
	}
	sendOrDrop(r.outbox, e)
}

func (r *relay) run(ctx context.Context) {
	var waits backoff
	for {
		began := time.Now()
		err := r.converse(ctx)
		if ctx.Err() != nil {
			return
		}
		r.board.report(r, err)
		wait := waits.after(err, time.Since(began), r.board.isUsable())
		if _, refused := errors.AsType[refusal](err); refused {
			r.board.log.Warn("a relay has refused this peer", "relay", r.url, "error", err, "pause", wait)
		} else {
			r.board.log.Debug("no relay", "relay", r.url, "error", err)
		}
		select {
		case <-time.After(wait + rand.N(wait/4)):
		case <-ctx.Done():
			return
		}
	}
}

// backoff says how long to leave a relay alone.
type backoff struct{ redial, pause time.Duration }

func (b *backoff) after(err error, lasted time.Duration, othersWork bool) time.Duration {
	if reason, refused := errors.AsType[refusal](err); refused {
		if lasted > longestPause {
			b.pause = 0
		}
		b.pause = min(max(2*b.pause, reason.pause()), longestPause)
		return b.pause
	}
	if lasted > steadyAfter {
		b.redial = 0
	}
	if b.redial = min(max(2*b.redial, redialSoonest), redialLatest); !othersWork {
		b.redial = min(b.redial, redialAlone)
	}
	return b.redial
}

// refusal is a relay's own words. NIP-01 has them start with a reason that a program can read.
type refusal string

func (r refusal) Error() string {
	text := "it refused: " + msgs.CleanText(string(r), maxReason)
	if strings.HasPrefix(string(r), "invalid") {
		text += " (is this machine's clock right?)"
	}
	return text
}

func (r refusal) pause() time.Duration {
	if strings.HasPrefix(string(r), "rate-limited") || strings.HasPrefix(string(r), "error") {
		return shortPause
	}
	return longPause
}

// converse serves one connection, and returns why it ended.
func (r *relay) converse(ctx context.Context) error {
	dialling, cancel := context.WithTimeout(ctx, signal.AnswerTime)
	socket, err := signal.DialSocket(dialling, r.url)
	cancel()
	if err != nil {
		return err
	}
	c := &connection{relay: r, socket: socket, subscribed: make(chan struct{}), alive: make(chan struct{}, 1)}
	ctx, end := context.WithCancelCause(ctx)
	var reader sync.WaitGroup
	reader.Go(func() { end(c.read(ctx)) })
	end(c.write(ctx))
	socket.Close()
	reader.Wait()
	return context.Cause(ctx)
}
