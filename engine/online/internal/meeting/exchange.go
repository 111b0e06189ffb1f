package meeting

import (
	"time"

	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/rtc"
)

const (
	// exchangeTime is how long after an offer two peers may still signal through the relays.
	exchangeTime = 15 * time.Second
	// A description waits up to gatherTime for the address that STUN finds, without which it
	// would be of no use in another home.
	gatherTime = 500 * time.Millisecond
	// settleTime lets candidates that are found together go together.
	settleTime = 30 * time.Millisecond
	// Candidates that come later, mostly TURN's, wait lateTime, and stay unsent if the link opens.
	lateTime = 250 * time.Millisecond
	// maxLate bounds the messages that carry them: one for TURN over UDP, and one for TCP.
	maxLate = 2
	// maxSignals keeps a message under the 16 KiB or so that every relay takes.
	maxSignals = 32
)

// exchange gathers this peer's signalling for one other into as few messages as it can.
type exchange struct {
	until    time.Duration
	greeting *Greeting // goes with the offer
	held     []string
	sendAt   time.Duration
	sent     int // messages since the description was made
}

func (e *exchange) hold(signal []byte, now time.Duration, hasICEServers bool) {
	switch purpose := rtc.PurposeOf(signal); {
	case purpose == rtc.Knock: // a knock on the board stands for all of these
		return
	case purpose == rtc.Description:
		e.held, e.sent, e.sendAt = nil, 0, now+gatherTime
	case e.sent > maxLate || len(e.held) == maxSignals:
		return
	case e.sent > 0:
		if len(e.held) == 0 {
			e.sendAt = now + lateTime
		}
	case purpose == rtc.PublicCandidate || !hasICEServers:
		e.sendAt = min(e.sendAt, now+settleTime)
	}
	e.held = append(e.held, string(signal))
}

func (e *exchange) take(to transport.Address) notice {
	n := notice{To: to, Greeting: e.greeting, Signals: e.held}
	e.greeting, e.held = nil, nil
	e.sent++
	return n
}
