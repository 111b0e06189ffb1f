package rtc

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/peerfray/peerfray/transport"
)

// link is one PeerConnection, from the offer on.
type link struct {
	network    *Network
	remote     transport.Address
	id         uint64
	connection *peerConnection
	stack      *stack
	relayOnly  bool
	channels   [2]*channel

	// Only the network's goroutine touches these.
	startedAt  time.Time
	candidates []string

	mutex        sync.Mutex
	fingerprints []string
	relays       []string // the other end's candidates that are a TURN server's, as host:port

	answered   chan struct{} // the other end's description is set
	routed     chan struct{} // ICE has found a path
	routedOnce sync.Once

	unopened  atomic.Int32 // channels
	opened    chan struct{}
	openedAt  time.Time // set before opened is closed
	turn      bool      // likewise
	closed    chan struct{}
	closeOnce sync.Once
}

func (n *Network) newLink(remote transport.Address, id uint64) (*link, error) {
	l := &link{
		network: n, remote: remote, id: id, startedAt: time.Now(), relayOnly: n.relayOnly.Load(),
		answered: make(chan struct{}), routed: make(chan struct{}), opened: make(chan struct{}), closed: make(chan struct{}),
	}
	settings := configuration{ICEServers: n.iceServers()}
	if l.relayOnly {
		settings.ICETransportPolicy = policyRelay
	}
	var err error
	if l.stack, err = newStack(l); err == nil {
		if l.connection, err = l.stack.NewPeerConnection(settings); err != nil {
			l.stack.close()
		}
	}
	if err != nil {
		n.log.Warn("cannot open a link", "error", err)
		return nil, err
	}
	l.unopened.Store(int32(len(l.channels)))
	err = l.wire()
	n.links = append(n.links, l)
	n.running.Go(l.live)
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *link) wire() error {
	l.connection.OnICECandidate(func(c *iceCandidate) {
		if c != nil {
			// Posting puts the candidate behind the description that is being sent.
			body := withoutOrigin(c.ToJSON().Candidate)
			l.network.post(func() { l.network.send(l.remote, signal{candidateSignal, l.id, body}) })
		}
	})
	l.connection.OnICEConnectionStateChange(func(state iceState) {
		if state == iceConnected {
			l.routedOnce.Do(func() { close(l.routed) })
		}
	})
	l.connection.OnConnectionStateChange(func(state connectionState) {
		if state == connectionFailed || state == connectionClosed {
			l.Close()
		}
	})
	for _, lane := range []transport.Channel{transport.Main, transport.Bikes} {
		options := &channelInit{Negotiated: new(true), ID: new(uint16(lane))}
		if lane == transport.Bikes {
			options.Ordered = new(false)
			makeUnreliable(options)
		}
		data, err := l.connection.CreateDataChannel(lane.String(), options)
		if err != nil {
			return err
		}
		l.channels[lane] = newChannel(l, lane, data)
	}
	return nil
}

// channelOpened is called once by each channel.
func (l *link) channelOpened() {
	if l.unopened.Add(-1) == 0 && !l.isClosed() {
		l.openedAt, l.turn = time.Now(), l.relayOnly || usesTURN(l)
		l.network.log.Debug("link opened", "peer", l.remote, "turn", l.turn)
		l.network.emit(transport.Event{Kind: transport.Opened, Link: l})
		close(l.opened)
	}
}

// deliver passes a packet on, once the owner has been told of the link.
func (l *link) deliver(lane transport.Channel, packet []byte) {
	select {
	case <-l.opened:
		l.network.emit(transport.Event{Kind: transport.Received, Link: l, Channel: lane, Data: packet})
	case <-l.closed:
	}
}

// live runs the link's readers, and releases everything when it ends.
func (l *link) live() {
	var readers sync.WaitGroup
	select {
	case <-l.opened:
		for _, c := range l.channels {
			readers.Go(c.read)
		}
	case <-l.closed:
	case <-l.network.done:
	}
	select {
	case <-l.closed:
	case <-l.network.done:
		l.Close()
	}
	release(l)
	readers.Wait()
	if l.isOpen() {
		l.network.emit(transport.Event{Kind: transport.Closed, Link: l})
	}
}

func happened(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

func (l *link) isAnswered() bool { return happened(l.answered) }
func (l *link) isOpen() bool     { return happened(l.opened) }
func (l *link) isClosed() bool   { return happened(l.closed) }

func (l *link) addCandidate(candidate string) error {
	if slices.Contains(l.candidates, candidate) || len(l.candidates) == maxCandidates {
		return nil
	}
	l.candidates = append(l.candidates, candidate)
	if relay := relayOf(candidate); relay != "" {
		l.mutex.Lock()
		l.relays = append(l.relays, relay)
		l.mutex.Unlock()
	}
	return l.connection.AddICECandidate(candidateInit{Candidate: candidate, SDPMLineIndex: new(uint16(0))})
}

// isRelayed goes by the far address too: a relay whose first check overtook its candidate is
// known to ICE only as peer-reflexive.
func (l *link) isRelayed(local, remote *iceCandidate) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return local.Typ == candidateRelay || remote.Typ == candidateRelay ||
		slices.Contains(l.relays, net.JoinHostPort(remote.Address, strconv.Itoa(int(remote.Port))))
}

// addFingerprints takes every fingerprint in a description, since the stack may use any.
func (l *link) addFingerprints(sdp string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for line := range strings.Lines(strings.ToLower(sdp)) {
		if _, fingerprint, found := strings.Cut(line, "fingerprint:"); found {
			l.fingerprints = append(l.fingerprints, strings.TrimSpace(fingerprint))
		}
	}
	slices.Sort(l.fingerprints)
}

func (l *link) Binding() []byte {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return []byte(strings.Join(l.fingerprints, "\n"))
}

func (l *link) Remote() transport.Address { return l.remote }
func (l *link) ThroughTURN() bool         { return l.turn }
func (l *link) Close()                    { l.closeOnce.Do(func() { close(l.closed) }) }

func (l *link) Send(lane transport.Channel, packet []byte) {
	if !l.isClosed() && l.channels[lane].write(packet) != nil {
		l.Close()
	}
}

func (l *link) Backlog(lane transport.Channel) int {
	return int(l.channels[lane].data.BufferedAmount())
}
