package meeting

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

const (
	// lookEvery is how often a peer considers knocking.
	lookEvery = 250 * time.Millisecond
	// turnTime is how long each member leaves a knock to the one before it: the time to gather
	// candidates, and for the offer to pass through a relay.
	turnTime = time.Second
	// maxCallers bounds the knocks that await a turn, and the exchanges under way.
	maxCallers = 2 * msgs.MaxPlayers
	// Whoever holds the invite can knock, but cannot make a member flood a relay: after a whole
	// match at once, it makes one offer every offerEvery.
	offerEvery = 2 * time.Second
)

// notice is one message on the board. It is a knock if it is to nobody.
type notice struct {
	From transport.Address `json:"from"`
	To   transport.Address `json:"to,omitempty"`
	// Tried are the members whose offers led the knocker nowhere.
	Tried    []transport.Address `json:"tried,omitempty"`
	Greeting *Greeting           `json:"greeting,omitempty"`
	Signals  []string            `json:"signals,omitempty"`
}

// room is the one kind of [Meeting].
type room struct {
	Config
	board  Board
	status Status

	knocker   knocker
	lookAt    time.Duration
	turns     map[transport.Address]time.Duration // when to answer each knock, unless another member has
	offers    *rate.Limiter
	exchanges map[transport.Address]*exchange
}

func newRoom(config Config, board Board) *room {
	return &room{
		Config: config, board: board, offers: rate.NewLimiter(rate.Every(offerEvery), msgs.MaxPlayers),
		turns: map[transport.Address]time.Duration{}, exchanges: map[transport.Address]*exchange{},
	}
}

func (r *room) Run(ctx context.Context) {
	r.board.Run(ctx,
		func(message []byte) { r.Change(func() { r.receive(message) }) },
		func(status Status) { r.Change(func() { r.setStatus(status) }) })
}

func (r *room) setStatus(status Status) {
	if status.Usable && !r.status.Usable {
		r.knocker.reconnect()
		r.lookAt = 0
	}
	r.status = status
}

func (r *room) Status() Status { return r.status }
func (r *room) Postpone()      { r.knocker.postpone(r.Peer.Now()) }

func (r *room) Step() time.Duration {
	now := r.Peer.Now()
	if now >= r.lookAt {
		r.lookAt = now + lookEvery
		if r.status.Usable && r.knocker.due(now, r.Self, r.Peer.Company()) {
			r.post(notice{Tried: r.knocker.tried})
		}
	}
	next := r.lookAt
	for caller, at := range r.turns {
		if now < at {
			next = min(next, at)
			continue
		}
		delete(r.turns, caller)
		r.offer(caller)
	}
	for other, e := range r.exchanges {
		switch {
		case now > e.until || r.Peer.Hears(other):
			delete(r.exchanges, other)
		case len(e.held) == 0:
		case now >= e.sendAt:
			r.post(e.take(other))
		default:
			next = min(next, e.sendAt)
		}
	}
	return next
}

func (r *room) post(n notice) {
	n.From = r.Self
	message, _ := json.Marshal(n) // strings always encode
	r.board.Post(message)
}

func (r *room) Carry(to transport.Address, signal []byte) {
	if e := r.exchanges[to]; e != nil {
		e.hold(signal, r.Peer.Now(), r.Peer.HasICEServers())
	}
}

func (r *room) offer(to transport.Address) {
	if r.Peer.Hears(to) || !r.offers.AllowN(time.Time{}.Add(r.Peer.Now()), 1) {
		return
	}
	if e := r.exchangeWith(to); e != nil {
		e.greeting = new(r.Peer.Offer(to))
	}
}

// exchangeWith returns nil if there are too many.
func (r *room) exchangeWith(other transport.Address) *exchange {
	e := r.exchanges[other]
	if e == nil {
		if len(r.exchanges) == maxCallers {
			return nil
		}
		e = &exchange{}
		r.exchanges[other] = e
	}
	e.until = r.Peer.Now() + exchangeTime
	return e
}

func (r *room) receive(message []byte) {
	var n notice
	switch err := json.Unmarshal(message, &n); {
	case err != nil || n.From == "" || len(n.From) > msgs.MaxAddress || len(n.Signals) > maxSignals:
		r.Log.Debug("a malformed message came through a relay", "error", err)
	case n.From == r.Self:
	case n.To == "":
		r.awaitTurn(&n)
	case n.To == r.Self:
		r.accept(&n)
	case n.Greeting != nil && r.Peer.Hears(n.From):
		// An offer from the far side of a fork does not count. A caller who links to both joins them.
		delete(r.turns, n.To)
	}
}

// awaitTurn puts those whom the caller has tried last, since a router may allow only some pairs.
func (r *room) awaitTurn(knock *notice) {
	company := r.Peer.Company()
	if !company.Seated || r.Peer.Hears(knock.From) || len(r.turns) == maxCallers {
		return
	}
	untried := slices.DeleteFunc(company.Heard, func(member transport.Address) bool { return slices.Contains(knock.Tried, member) })
	turn := slices.Index(untried, r.Self)
	if turn < 0 {
		turn = len(untried) + slices.Index(knock.Tried, r.Self)
	}
	at := r.Peer.Now() + time.Duration(turn)*turnTime
	if earlier, waiting := r.turns[knock.From]; !waiting || at < earlier {
		r.turns[knock.From] = at
	}
}

// accept takes an offer only if this peer has asked for one.
func (r *room) accept(n *notice) {
	if n.Greeting != nil && r.knocker.expects(r.Peer.Now()) && r.exchangeWith(n.From) != nil {
		r.knocker.greeted(n.From, r.Peer.Now())
		r.Peer.Greeted(n.From, *n.Greeting)
	}
	if r.exchanges[n.From] != nil {
		for _, signal := range n.Signals {
			r.Peer.Signal(n.From, []byte(signal))
		}
	}
}
