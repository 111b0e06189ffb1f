package online

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// trackers is a peer's dealings with its own door, the trackers in its invite, and the
// match's own. Every method in this file needs the handle's lock held.
type trackers struct {
	invited  []string
	founder  bool
	sessions []*trackerSession

	isReady     bool
	heartbeat   signal.Heartbeat // the last one made
	heartbeatAt time.Duration
	revision    uint64 // the replica's, when it was made
}

// askAgainEvery is how often a newcomer asks who the members are, in case those that
// it was told of have gone.
const askAgainEvery = 2 * time.Second

// tendTrackers runs after every step.
func (d *driver) tendTrackers() {
	peer := d.handle.Peer
	for _, tracker := range d.invited {
		d.connect(tracker, false)
	}
	if peer.Ready() {
		d.connect(d.door.localLink(), true)
		d.connect(peer.Replica().Ledger().Roster.Settings.Tracker, false)
		d.refreshHeartbeat()
	}
	for _, s := range d.sessions {
		d.tend(s)
	}
	if !d.isReady {
		d.judgeStart()
	}
}

func (d *driver) connect(tracker string, own bool) {
	if tracker == "" || slices.ContainsFunc(d.sessions, func(s *trackerSession) bool { return s.url == tracker }) {
		return
	}
	s := &trackerSession{driver: d, url: tracker, own: own}
	d.sessions = append(d.sessions, s)
	d.workers.Go(s.run)
}

// refreshHeartbeat makes a new heartbeat due when the listing has changed, or the lease
// needs renewing.
func (d *driver) refreshHeartbeat() {
	peer := d.handle.Peer
	renew := d.Now() >= d.heartbeatAt+host.HeartbeatEvery
	if !renew && d.revision == peer.Replica().Revision() && peer.Label().Level == d.heartbeat.Listing.Level {
		return
	}
	d.revision = peer.Replica().Revision()
	ledger := peer.Replica().Ledger()
	leader := ledger.Roster.Find(ledger.Epoch.Host)
	if leader == nil {
		return
	}
	listing := signal.Listing{
		Code: peer.Code(), Name: ledger.Roster.Settings.Name, Game: peer.Game().Name, Version: peer.Game().Version,
		Level: peer.Label().Level, Host: leader.Name, Players: ledger.Roster.Size(), MaxPlayers: ledger.Roster.Settings.MaxPlayers,
	}
	if renew || listing != d.heartbeat.Listing || ledger.Epoch.Counter != d.heartbeat.Epoch {
		d.heartbeatAt, d.heartbeat = d.Now(), signal.Heartbeat{
			Listing: listing, Epoch: ledger.Epoch.Counter,
			HostKey: slices.Clone(ledger.Epoch.Host[:]), Address: transport.Address(leader.Contact.Address),
		}
	}
}

// tend sends a tracker what it is owed. Only the host speaks for the match, except that
// each peer keeps its own door's listing true.
func (d *driver) tend(s *trackerSession) {
	peer := d.handle.Peer
	if s.outbox == nil {
		return
	}
	enter := signal.Enter{Code: peer.Code(), Token: d.token}
	switch {
	case peer.Ready() && !s.member:
		enter.Sign(peer.MatchKey())
		s.member = s.send(signal.Packet{Enter: &enter})
	case !peer.Ready() && d.Now() >= s.askAt:
		s.askAt = d.Now() + askAgainEvery
		s.send(signal.Packet{Enter: &enter})
	}
	if s.member && s.heartbeatAt != d.heartbeatAt && (s.own || peer.Replica().Hosts()) {
		s.heartbeatAt = d.heartbeatAt
		s.send(signal.Packet{Heartbeat: new(d.heartbeat)})
	}
}

// judgeStart lets Host or Join return, or fails it. A newcomer needs one of its trackers
// to know the match; a founder needs the one that it named. Later, none matters.
func (d *driver) judgeStart() {
	peer := d.handle.Peer
	var failure error
	failed, entered := 0, 0
	for _, s := range d.sessions {
		switch {
		case s.listed:
			entered++
		case s.err != nil:
			if failed++; failure == nil || errors.Is(s.err, msgs.ErrUnknownCode) {
				failure = s.err
			}
		case !s.own && !d.founder:
			entered++
		}
	}
	switch {
	case d.founder && failed > 0, failed == len(d.sessions) && peer.MatchKey() == nil:
		peer.Fail(cmp.Or(failure, error(msgs.ErrUnreachable)))
		d.Wake()
	case peer.Ready() && entered+failed == len(d.sessions):
		d.isReady = true
		close(d.ready)
	}
}

func (d *driver) signalThroughTrackers(to transport.Address, data []byte) {
	for _, s := range d.sessions {
		s.send(signal.Packet{Signal: &signal.Signal{Peer: to, Data: data}})
	}
}

func (d *driver) receive(s *trackerSession, packet signal.Packet) {
	peer := d.handle.Peer
	switch {
	case packet.Signal != nil:
		d.network.Signal(packet.Signal.Peer, packet.Signal.Data)
	case packet.Entered != nil && !peer.Ready():
		for _, member := range packet.Entered.Members {
			peer.Introduce(member)
		}
	case packet.Lease != nil:
		s.listed = true
		// Another host holds the lease: if it is a fork's, meeting it starts the heal.
		if !packet.Lease.Granted && peer.Replica().Hosts() && peer.AwaitsRivals() {
			peer.Introduce(packet.Lease.Holder)
		}
	}
}
