package rtc

import (
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/transport"
)

const (
	// answerTime is how long an offer waits for its answer, and connectTime how long an
	// attempt may take in all. At 20% loss a fresh attempt beats an older one's backoff.
	answerTime  = 3 * time.Second
	connectTime = 8 * time.Second
	// routedTime is connectTime for an attempt that has found a path. DTLS and SCTP take four more
	// round trips, each of a second if an upload has filled a modem's queue.
	routedTime = 14 * time.Second
	// freshLink is how long after a link opens a knock is taken to predate it.
	freshLink = 2 * time.Second

	// maxAttempts bounds the links that are being negotiated: a full match, four times over.
	maxAttempts = 64
	// One sender may start an attempt every attemptEvery, which is as often as a peer dials.
	// Each costs a certificate and a socket.
	attemptEvery = 500 * time.Millisecond
	attemptBurst = 4
	// maxSenders bounds the senders whose rate is remembered. Each is forgotten as soon as
	// its burst is whole again.
	maxSenders = 1024
	// maxRemembered is how many knocks and offers are recognised if they come again.
	maxRemembered = 256
	// maxEarly bounds the candidates that are kept for offers yet to come.
	maxEarly = 128
	// maxCandidates bounds the addresses that one peer can have this one probe.
	maxCandidates = 64
)

// signal is one piece of signalling.
//
// The dialler only knocks, and the other end offers. So dialling a dead peer, which a
// match does for minutes, costs no PeerConnection. If both knock and both offer, the
// offer from the lower address stands.
type signal struct {
	Kind signalKind `json:"kind"`
	ID   uint64     `json:"id"` // of the knock, or of the offer that this belongs to
	Body string     `json:"body,omitempty"`
	// Splits comes with a description, and says that its sender can join a datagram that is sent in pieces.
	Splits bool `json:"splits,omitempty"`
}

type signalKind string

const (
	knockSignal     signalKind = "knock"
	offerSignal     signalKind = "offer"
	answerSignal    signalKind = "answer"
	candidateSignal signalKind = "candidate"
)

type negotiations struct {
	links      []*link // attempts, and links that opened lately
	remembered []uint64
	early      []earlyCandidate
	senders    map[transport.Address]*rate.Limiter
}

type earlyCandidate struct {
	from transport.Address
	signal
}

func (n *Network) send(to transport.Address, s signal) {
	data, _ := json.Marshal(s) // a struct of strings and numbers always encodes
	n.emit(transport.Event{Kind: transport.Signalling, To: to, Data: data})
}

// attempt returns the link to a peer that is being negotiated, or nil.
func (n *Network) attempt(with transport.Address) *link {
	for _, l := range n.links {
		if l.remote == with && !l.isOpen() && !l.isClosed() {
			return l
		}
	}
	return nil
}

var (
	errTooManyAttempts = errors.New("too many links are being opened")
	errTooOften        = errors.New("the peer starts attempts too often")
)

// admit charges a peer for an attempt, or says why there can be none.
func (n *Network) admit(from transport.Address) error {
	attempts := 0
	for _, l := range n.links {
		if !l.isOpen() && !l.isClosed() {
			attempts++
		}
	}
	if attempts >= maxAttempts || n.senders[from] == nil && len(n.senders) >= maxSenders {
		return errTooManyAttempts
	}
	if n.senders[from] == nil {
		n.senders[from] = rate.NewLimiter(rate.Every(attemptEvery), attemptBurst)
	}
	if !n.senders[from].Allow() {
		return errTooOften
	}
	return nil
}

func (n *Network) sweep() {
	maps.DeleteFunc(n.senders, func(_ transport.Address, l *rate.Limiter) bool { return l.Tokens() >= attemptBurst })
	n.links = slices.DeleteFunc(n.links, func(l *link) bool {
		if l.isOpen() {
			return time.Since(l.openedAt) > freshLink
		}
		if age := time.Since(l.startedAt); age > routedTime || age > connectTime && !happened(l.routed) || !l.isAnswered() && age > answerTime {
			n.log.Debug("no link", "peer", l.remote, "answered", l.isAnswered())
			l.Close()
		}
		return l.isClosed()
	})
}

func (n *Network) knock(to transport.Address) {
	if n.attempt(to) == nil {
		n.send(to, signal{Kind: knockSignal, ID: rand.Uint64()})
	}
}

// firstSight reports whether an id is new. Signalling takes every route that there is.
func (n *Network) firstSight(id uint64) bool {
	if slices.Contains(n.remembered, id) {
		return false
	}
	n.remembered = appendRecent(n.remembered, id, maxRemembered)
	return true
}

func appendRecent[T any](list []T, item T, limit int) []T {
	if len(list) == limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

func (n *Network) onSignal(from transport.Address, data []byte) error {
	var s signal
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	current := n.attempt(from)
	switch s.Kind {
	case knockSignal:
		if n.firstSight(s.ID) {
			return n.onKnock(from)
		}
	case offerSignal:
		if n.firstSight(s.ID) && (current == nil || current.isAnswered() || from < n.config.Address) {
			return n.answer(from, s, current)
		}
	case answerSignal:
		if current != nil && current.id == s.ID && !current.isAnswered() {
			return n.describe(current, s)
		}
	case candidateSignal:
		if current != nil && current.id == s.ID && current.isAnswered() {
			return current.addCandidate(s.Body)
		}
		n.early = appendRecent(n.early, earlyCandidate{from, s}, maxEarly)
	default:
		return errors.New("unknown kind of signal")
	}
	return nil
}

func (n *Network) onKnock(from transport.Address) error {
	if n.attempt(from) != nil || n.freshlyLinked(from) {
		return nil
	}
	return n.offer(from)
}

func (n *Network) freshlyLinked(with transport.Address) bool {
	return slices.ContainsFunc(n.links, func(l *link) bool { return l.remote == with && l.isOpen() && !l.isClosed() })
}

func (n *Network) offer(to transport.Address) error {
	if err := n.admit(to); err != nil {
		return err
	}
	l, err := n.newLink(to, rand.Uint64())
	if err != nil {
		return err
	}
	return n.propose(l, offerSignal)
}

func (n *Network) answer(to transport.Address, offer signal, displaced *link) error {
	if err := n.admit(to); err != nil {
		return err
	}
	if displaced != nil {
		displaced.Close()
	}
	l, err := n.newLink(to, offer.ID)
	if err != nil {
		return err
	}
	if err := n.describe(l, offer); err != nil {
		return err
	}
	return n.propose(l, answerSignal)
}

// propose makes, adopts and sends this end's description.
func (n *Network) propose(l *link, kind signalKind) error {
	sdp, err := l.connection.propose(kind)
	if err != nil {
		l.Close()
		return err
	}
	l.proposed = sdp
	l.addFingerprints(sdp)
	n.send(l.remote, signal{Kind: kind, ID: l.id, Body: sdp, Splits: canSplit})
	if n.port != nil && !l.relayOnly {
		n.send(l.remote, signal{Kind: candidateSignal, ID: l.id, Body: forwardedCandidate(n.config.Public)})
	}
	return nil
}

// describe adopts the other end's description, and the candidates that overtook it.
func (n *Network) describe(l *link, remote signal) error {
	l.addFingerprints(remote.Body)
	l.splits.Store(remote.Splits)
	if err := l.connection.adopt(remote.Kind, withoutEchoedInit(remote.Body, l.proposed)); err != nil {
		l.Close()
		return err
	}
	close(l.answered)
	n.early = slices.DeleteFunc(n.early, func(c earlyCandidate) bool {
		if c.from != l.remote || c.ID != l.id {
			return false
		}
		_ = l.addCandidate(c.Body) // one bad candidate does not spoil the others
		return true
	})
	return nil
}
