package rtc

import (
	"slices"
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
	connection *connection
	relayOnly  bool
	channels   [2]*channel
	splits     atomic.Bool // the other end has said so

	// Only the network's goroutine touches these.
	startedAt  time.Time
	candidates []string
	proposed   string // this end's description

	mutex        sync.Mutex
	fingerprints []string
	relays       []string // the other end's candidates that are a TURN server's, as host:port

	answered   chan struct{} // the other end's description is set
	routed     chan struct{} // ICE has found a path
	routedOnce sync.Once

	unopened  atomic.Int32  // channels
	ready     chan struct{} // every channel is open
	opened    chan struct{} // the owner has been told
	openedAt  time.Time     // set before opened is closed
	turn      bool          // likewise
	closed    chan struct{}
	closeOnce sync.Once
}

func (n *Network) newLink(remote transport.Address, id uint64) (*link, error) {
	l := &link{
		network: n, remote: remote, id: id, startedAt: time.Now(), relayOnly: n.relayOnly.Load(),
		answered: make(chan struct{}), routed: make(chan struct{}),
		ready: make(chan struct{}), opened: make(chan struct{}), closed: make(chan struct{}),
	}
	var err error
	if l.connection, err = newConnection(l, *n.servers.Load()); err != nil {
		n.log.Warn("cannot open a link", "error", err)
		return nil, err
	}
	l.unopened.Store(int32(len(l.channels)))
	for lane := transport.Main; lane <= transport.Bikes && err == nil; lane++ {
		l.channels[lane], err = l.connection.newChannel(l, lane)
	}
	n.links = append(n.links, l)
	n.running.Go(l.live)
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// foundCandidate sends one of this end's. Posting puts it behind the description that is being sent.
func (l *link) foundCandidate(candidate string) {
	l.network.post(func() {
		l.network.send(l.remote, signal{Kind: candidateSignal, ID: l.id, Body: withoutOrigin(candidate)})
	})
}

func (l *link) foundPath() {
	l.routedOnce.Do(func() {
		l.network.routed.Store(true)
		close(l.routed)
	})
}

// channelOpened is called once by each channel.
func (l *link) channelOpened() {
	if l.unopened.Add(-1) == 0 {
		close(l.ready)
	}
}

// announce tells the owner of the link. Only live calls it, so Closed always follows Opened, even
// if the link closes while a browser looks its route up.
func (l *link) announce() {
	l.turn = l.relayOnly || l.isRelayed(l.connection.route())
	l.openedAt = time.Now()
	l.network.log.Debug("link opened", "peer", l.remote, "turn", l.turn)
	l.network.emit(transport.Event{Kind: transport.Opened, Link: l})
	close(l.opened)
}

func (l *link) deliver(lane transport.Channel, packet []byte) {
	l.network.emit(transport.Event{Kind: transport.Received, Link: l, Channel: lane, Data: packet})
}

// live runs the link's readers, and releases everything when it ends.
func (l *link) live() {
	var readers sync.WaitGroup
	select {
	case <-l.ready:
		l.announce()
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
	l.connection.release()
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
	return l.connection.addCandidate(candidate)
}

// route is the pair of candidates that ICE has chosen.
type route struct {
	relayed bool   // either is a TURN server's
	remote  string // host:port
}

// isRelayed goes by the far address too: a relay whose first check overtook its candidate is
// known to ICE only as peer-reflexive.
func (l *link) isRelayed(r route) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return r.relayed || slices.Contains(l.relays, r.remote)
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
	return l.channels[lane].backlog()
}
