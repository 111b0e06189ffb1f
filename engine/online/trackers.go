package online

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// trackers is a peer's dealings with its own door, the trackers in its invite, and the
// match's own. Every method in this file needs the handle's lock held.
type trackers struct {
	invited  []string
	sessions []*trackerSession
	standby  standby
	roaming  roaming
	seated   bool // what a peer does once, when it has a seat, is done
	bidding  bool // see quickMatch

	heartbeat   signal.Heartbeat // the last one made
	heartbeatAt time.Duration
	players     []msgs.PlayerID // its roster
	label       core.Label
	revision    uint64 // the replica's, when it was made
}

const (
	// askAgainEvery is how often a newcomer asks who the members are, in case those that
	// it was told of have gone.
	askAgainEvery = 2 * time.Second
	// claimAgainAfter is how soon a new host repeats a claim that overtook the others' pledges.
	claimAgainAfter = 250 * time.Millisecond
	// offersFirst has a newcomer skip its first knocks, which saves a trip through the tracker. The end
	// that offers also chooses the route, and only a native one gives a direct route a head start.
	offersFirst = runtime.GOOS != "js"
)

// tendTrackers runs after every step.
func (d *driver) tendTrackers() {
	peer := d.handle.Peer
	for _, tracker := range d.invited {
		d.connect(tracker, namedTracker)
	}
	d.invited = nil
	if peer.Ready() {
		d.takeSeat()
		d.refreshHeartbeat()
		d.tendStandby()
	}
	for _, s := range d.sessions {
		d.tend(s)
	}
	if !d.isReady {
		d.judgeStart()
	}
}

func (d *driver) settings() *msgs.Settings { return &d.handle.Peer.Replica().Ledger().Roster.Settings }

func (d *driver) takeSeat() {
	if d.seated {
		return
	}
	if d.seated = true; d.settings().RelayOnly {
		d.hideAddresses()
	}
	d.connect(d.door.localLink(), ownDoor)
	d.connect(d.settings().Tracker, namedTracker)
	d.followNetworks()
}

func (d *driver) usesLAN() bool { return !d.relayOnly && onLAN(d.door.address()) }

func (d *driver) session(tracker string) *trackerSession {
	for _, s := range d.sessions {
		if s.url == tracker {
			return s
		}
	}
	return nil
}

// connect returns the session with a tracker, and starts one if there is none.
func (d *driver) connect(tracker string, kind sessionKind) *trackerSession {
	s := d.session(tracker)
	if s == nil && tracker != "" {
		s = &trackerSession{driver: d, url: tracker, kind: kind, redial: make(chan struct{}, 1)}
		var ctx context.Context
		ctx, s.stop = context.WithCancel(d.ctx)
		d.sessions = append(d.sessions, s)
		d.workers.Go(func() { s.run(ctx) })
	} else if s != nil && kind == ownDoor {
		s.kind = ownDoor // an old invite named the address at which this peer now listens
	}
	return s
}

func (d *driver) disconnect(s *trackerSession) {
	s.stop()
	d.sessions = slices.DeleteFunc(d.sessions, func(other *trackerSession) bool { return other == s })
}

// refreshHeartbeat makes a new heartbeat due when the listing or the roster has changed, or
// the lease needs renewing.
func (d *driver) refreshHeartbeat() {
	peer, last := d.handle.Peer, &d.heartbeat
	renew, label := d.Now() >= d.heartbeatAt+host.HeartbeatEvery, peer.Label()
	if !renew && d.revision == peer.Replica().Revision() && label == d.label {
		return
	}
	d.revision, d.label = peer.Replica().Revision(), label
	ledger, settings := peer.Replica().Ledger(), d.settings()
	leader, players := ledger.Roster.Find(ledger.Epoch.Host), ledger.Roster.Players()
	if leader == nil {
		return
	}
	listing := signal.Listing{
		Code: peer.Code(), Name: settings.Name, Game: peer.Game().Name, Version: peer.Game().Version, Level: label.Level, Mode: label.Mode,
		Host: leader.Name, Players: len(players), MaxPlayers: ledger.Roster.Capacity(), Password: d.options.Password != "",
	}
	if listing.Clean(); d.bidding {
		listing.Players, listing.MaxPlayers = 0, 0
	}
	unlisted := settings.Unlisted || ledger.Roster.Closed
	if !renew && listing == last.Listing && unlisted == last.Unlisted && ledger.Epoch.Counter == last.Epoch.Counter && slices.Equal(players, d.players) {
		return
	}
	d.heartbeatAt, d.players, d.heartbeat = d.Now(), players, signal.Heartbeat{
		Listing: listing, Unlisted: unlisted, Epoch: signal.EpochOf(ledger.Epoch), Address: transport.Address(leader.Contact.Address),
	}
	for i := range players {
		d.heartbeat.Roster = append(d.heartbeat.Roster, players[i][:])
	}
}

// tend sends a tracker what it is owed. Only the host speaks for the match, except that
// each peer keeps its own door's listing true. The others say whom they follow.
func (d *driver) tend(s *trackerSession) {
	peer := d.handle.Peer
	switch keys := d.keys; {
	case s.outbox == nil:
	case peer.Ready() && !s.member:
		keys.Match = peer.MatchKey()
		enter := s.challenge.Answer(peer.Code(), keys)
		enter.RelayOnly = d.settings().RelayOnly
		if s.member = s.send(signal.Packet{Enter: enter}); d.isReady {
			d.knockAgain()
		}
	case !peer.Ready() && d.Now() >= s.askAt && !d.awaitsList():
		s.askAt = d.Now() + askAgainEvery
		s.send(signal.Packet{Enter: s.challenge.Answer(peer.Code(), keys)})
	}
	switch epoch := peer.Replica().Epoch(); {
	case !s.member:
	case s.kind == ownDoor || peer.Replica().Hosts():
		if s.heartbeatAt != d.heartbeatAt || s.claimAt != 0 && d.Now() >= s.claimAt {
			s.heartbeatAt, s.claimAt = d.heartbeatAt, 0
			s.send(signal.Packet{Heartbeat: new(d.heartbeat)})
		}
	case epoch != s.pledged && epoch.Host != peer.Contact().Player:
		s.pledged = epoch
		s.send(signal.Packet{Pledge: new(signal.EpochOf(epoch))})
	}
}

// sendSignal uses every meeting place. The mesh carries signalling too, if it can.
func (d *driver) sendSignal(to transport.Address, data []byte) {
	if d.meeting != nil {
		d.meeting.Carry(to, data)
	}
	if len(data) > signal.MaxSignal || len(to) > signal.MaxAddress {
		return // a tracker would cut this peer off
	}
	for _, s := range d.sessions {
		if s.member || s.askAt != 0 {
			s.send(signal.Packet{Signal: &signal.Signal{Peer: to, Data: data}})
		}
	}
}

func (d *driver) takeSignal(from transport.Address, data []byte) {
	d.answered = true
	d.network.Signal(from, data)
}

func (d *driver) receive(s *trackerSession, packet signal.Packet) {
	peer := d.handle.Peer
	switch s.answerBy = 0; {
	case packet.Signal != nil:
		d.takeSignal(packet.Signal.Peer, packet.Signal.Data)
	case packet.Welcome != nil:
		s.offers = readWelcome(packet.Welcome, s.kind)
		d.chooseServers()
	case packet.Entered != nil && !peer.Ready():
		d.meetMembers(s, packet.Entered)
	case packet.Lease != nil:
		s.listed = true
		if !packet.Lease.Granted && packet.Lease.Holder != "" && peer.Replica().Hosts() {
			d.loseClaim(s, packet.Lease)
		}
	}
}

func (d *driver) meetMembers(s *trackerSession, entered *signal.Entered) {
	// A door would have to pass every offer on at once, through a home's uplink.
	offers := offersFirst && !d.introduced && !s.isDoor()
	if d.introduced, s.lostAt = true, 0; entered.RelayOnly {
		d.hideAddresses()
	}
	for i, member := range entered.Members {
		if offers && i < msgs.MaxPlayers && member != d.address() {
			d.network.Offer(member)
		}
		d.handle.Peer.Introduce(member)
		d.noteMember(member, d.Now())
	}
	if d.meeting != nil && len(entered.Members) > 0 {
		d.meeting.Postpone()
	}
}

func (d *driver) loseClaim(s *trackerSession, lease *signal.Lease) {
	peer := d.handle.Peer
	if lease.Epoch < d.heartbeat.Epoch.Counter {
		s.claimAt = d.Now() + claimAgainAfter
	}
	// If the holder is a fork's host, meeting it starts the heal.
	if peer.AwaitsRivals() {
		peer.Introduce(lease.Holder)
	}
}
