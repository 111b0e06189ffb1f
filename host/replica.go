package host

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// Now is a moment on a peer's two clocks. Both only go forward.
type Now struct {
	// Real drives the match clock.
	Real time.Duration
	// Awake stands still while the program is paused. It drives every timeout, so
	// that a peer never blames others for a silence of its own.
	Awake time.Duration
}

// Listener is told what a replica decides, as it happens.
//
// It may also have the method Approve(msgs.Applicant) *msgs.Refusal, which gives the host's verdict
// on a newcomer that has no seat, from its contact and its name. That may be called more than once
// for one join.
type Listener interface {
	// Admit gives the host's own verdict on an action, before it is ordered.
	Admit(sender *Member, wish msgs.Wish) *msgs.Refusal
	// Ready comes once, after the entry or snapshot that seats this peer.
	Ready()
	// Applied reports a confirmed entry. A check comes with the state's digest.
	Applied(e *msgs.Entry, digest msgs.Hash)
	// Restored reports that the ledger was replaced by a snapshot.
	Restored(cause Cause)
}

// Cause says why a ledger was replaced.
type Cause uint8

// The causes.
const (
	CaughtUp Cause = iota // entries were skipped, and none undone
	Healed                // this peer's side lost a fork
	Repaired              // this peer's state differed from the others'
)

// Config is what a replica is made from.
type Config struct {
	Self     msgs.Applicant
	Machine  Machine
	Listener Listener
	Random   *rand.Rand
	// Retain lowers the number of confirmed entries kept for followers that fall behind.
	Retain int
}

// Replica is one peer's part in keeping the log. Its owner calls Advance, passes
// on what has arrived, and then calls Step.
type Replica struct {
	node     *node
	protocol *protocol
}

// NewReplica returns a replica that joins whichever working host it hears.
func NewReplica(config Config) *Replica {
	n := &node{self: config.Self, history: history{
		ledger: Ledger{Machine: config.Machine},
		retain: min(cmp.Or(max(config.Retain, 0), retainedEntries), retainedEntries),
	}}
	return &Replica{n, newProtocol(n, config)}
}

// Found starts a new match with this peer as its only member.
func (r *Replica) Found(settings msgs.Settings) { r.protocol.found(settings) }

// Advance tells the replica the time.
func (r *Replica) Advance(now Now) {
	n := r.node
	elapsed := now.Real - n.now.Real
	n.clock.Slew(elapsed)
	if elapsed > lateStep {
		n.lateAt = now.Awake
	}
	if elapsed > now.Awake-n.now.Awake {
		n.wokeAt = now.Awake
	}
	n.now = now
}

// Step does whatever is due.
func (r *Replica) Step() { r.protocol.step() }

// Meet starts a conversation with a peer, or starts it again: whatever was sent
// before may be lost.
func (r *Replica) Meet(contact msgs.Contact, link Link) {
	p := &peer{contact: contact, link: link, aliveAt: r.node.now.Awake}
	if old := r.node.peers.find(contact.Player); old != nil {
		p.aliveAt = old.aliveAt
		r.protocol.forget(old)
	}
	r.node.peers = append(r.node.peers, p)
}

// Forget ends the conversation with a peer.
func (r *Replica) Forget(player msgs.PlayerID) {
	if p := r.node.peers.find(player); p != nil {
		r.protocol.forget(p)
	}
}

// ReceiveBeat takes a peer's newest beat.
func (r *Replica) ReceiveBeat(from msgs.PlayerID, beat msgs.Beat) {
	if p := r.node.peers.find(from); p != nil && msgs.Plausible(beat.Epoch.Counter) {
		r.protocol.onBeat(p, beat)
	}
}

// Receive takes a message from a peer. An error means that no correct peer could
// have sent it; one that is merely late is dropped in silence.
func (r *Replica) Receive(from msgs.PlayerID, message msgs.Message) error {
	p := r.node.peers.find(from)
	if p == nil || !r.protocol.maySend(p, msgs.SpecOf(message).Sender) {
		return ErrNotEntitled
	}
	return r.protocol.receive(p, message)
}

// Beat returns this peer's standing, for the others.
func (r *Replica) Beat() msgs.Beat {
	n, p := r.node, r.protocol
	_, hosts := p.role.(*hosting)
	beat := msgs.Beat{
		Epoch:      n.epoch.Tag(),
		Lineage:    n.history.latest.Lineage,
		Stint:      n.self.Stint,
		Standing:   r.Standing(),
		Hosting:    hosts,
		Away:       n.away,
		Leaving:    n.leaving,
		Strained:   n.strained,
		Size:       uint8(n.history.latest.Size()),
		Hears:      p.liveness.hears,
		Held:       p.role.held(),
		Confirmed:  n.history.confirmed(),
		CheckIndex: p.stateCheck.index,
		CheckTag:   p.stateCheck.tag,
		Doubts:     p.election.doubts,
		Blocks:     max(0, n.blockUntil-n.now.Real),
	}
	if beat.Doubts {
		beat.Oldest = n.history.log.Base()
	}
	return beat
}

// Standing says how this peer is faring.
func (r *Replica) Standing() msgs.Standing { return r.protocol.election.standing() }

// Ledger returns the confirmed state, which the caller must not change.
func (r *Replica) Ledger() *Ledger { return &r.node.history.ledger }

// MatchTime returns the match time at a real time no earlier than the last Advance.
func (r *Replica) MatchTime(local time.Duration) time.Duration { return r.node.clock.At(local) }

// Contacts returns everyone whom this peer should stay in touch with: the roster,
// and those who may be playing on in another fork.
func (r *Replica) Contacts() []msgs.Contact {
	var contacts []msgs.Contact
	for _, m := range r.node.history.latest.Members {
		if id := m.Contact.Player; id != r.node.id() && (m.Present || m.Reason != msgs.LeftQuit && r.Ledger().Roster.Barred(id) == nil) {
			contacts = append(contacts, m.Contact)
		}
	}
	return contacts
}

// Revision rises whenever the roster or the result of Contacts may have changed.
func (r *Replica) Revision() uint64 { return r.node.history.revision }

// Epoch returns the epoch that this peer hosts, follows or has promised to.
func (r *Replica) Epoch() msgs.Epoch { return r.node.epoch }

// Hosts reports whether this peer is a working host whose view is confirmed.
func (r *Replica) Hosts() bool { return r.protocol.hosts() }

// Leads reports whether a player is the host that this peer follows, and has confirmed an
// entry of. A mere candidate, which any insider can be, does not lead.
func (r *Replica) Leads(player msgs.PlayerID) bool {
	f, follows := r.protocol.role.(*following)
	return follows && f.established && f.epoch.Host == player && (r.Ledger().Epoch == f.epoch || !f.history.hasState())
}

// LogLength is the number of entries held.
func (r *Replica) LogLength() int { return r.node.history.log.Len() }

// Shared is the index beyond which the history that the last heal replaced has no entry in
// common with this one.
func (r *Replica) Shared() uint64 { return r.protocol.shared }

// Submit asks for a wish to be logged, and returns the request's number. It is
// sent again to each new host until an entry answers it.
func (r *Replica) Submit(wish msgs.Wish) (uint64, error) {
	if !r.node.ready || r.node.leaving || r.protocol.quits {
		return 0, msgs.ErrNotPlaying
	}
	return r.protocol.requests.add(wish)
}

// Resubmit is Submit for a wish that a heal has undone. Another heal may bring the first request
// back, so this one is not carried over to that history: it is closed with no answer.
func (r *Replica) Resubmit(wish msgs.Wish) (uint64, error) {
	number, err := r.Submit(wish)
	r.protocol.requests.lastRepeat = max(r.protocol.requests.lastRepeat, number)
	return number, err
}

// OpenRequests is the number of this peer's requests that await an answer.
func (r *Replica) OpenRequests() int { return len(r.protocol.requests.open) }

// Closed is the number up to which no request is open any more.
func (r *Replica) Closed() uint64 { return r.protocol.requests.last - uint64(r.OpenRequests()) }

// HideDoor keeps this peer's door out of the roster, as a relay-only match needs. It has no
// effect once the peer has asked for a seat.
func (r *Replica) HideDoor() { r.node.self.Door = "" }

// SetAway says whether the player is looking elsewhere, as in a hidden tab whose
// timers are throttled. An away peer avoids the host role.
func (r *Replica) SetAway(away bool) {
	r.node.away = away
	r.node.peers.announce()
}

// SetStrained says whether this peer's uplink is too thin for the host's role. It then passes the
// role to one that is not, and is among the last to be given it.
func (r *Replica) SetStrained(strained bool) { r.node.strained = strained }

// WillBlock says that the program may be silent for a while, up to [msgs.MaxBlock], or with zero
// that it no longer will. The peer gives up the host role and its vote, and stays present.
func (r *Replica) WillBlock(atMost time.Duration) {
	n := r.node
	if atMost <= 0 && !n.blocks() {
		return
	}
	n.blockUntil = n.now.Real + min(atMost, msgs.MaxBlock)
	// A host can take away any vote but its only partner's.
	if f, follows := r.protocol.role.(*following); follows && n.blocks() && f.working() && n.votes() && len(n.history.voters) == 2 {
		n.self.Stint++
	}
	n.peers.announce()
}

// Leave says goodbye. The peer goes on voting until Gone.
func (r *Replica) Leave() { r.protocol.quit() }

// Err returns why the peer is leaving, if it has been put out of the match.
func (r *Replica) Err() *msgs.Refusal { return r.protocol.removed }

// Gone reports whether a leaving peer has done all that it can for the others.
func (r *Replica) Gone() bool {
	n := r.node
	if !n.leaving {
		return false
	}
	// A follower may see its leave confirmed before the host has its acknowledgement.
	f, follows := r.protocol.role.(*following)
	needed := follows && f.established && f.told < n.history.confirmed()
	if !needed && n.seat(&n.history.ledger.Roster) == nil && n.seat(&n.history.latest) == nil || n.now.Awake-r.protocol.leavingAt > voteAfterLeaving {
		return true
	}
	return !slices.ContainsFunc(n.peers, func(p *peer) bool {
		sameSide := n.onSameSide(p) || p.up() && p.beat.Epoch == n.epoch.Tag()
		return sameSide && !n.leaves(p) && n.history.latest.Seated(p.id(), p.contact.Incarnation) != nil
	})
}
