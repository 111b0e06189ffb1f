package host

import (
	"errors"
	"fmt"
	"math/rand/v2"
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
}

// Replica is one peer's part in keeping the log. Its owner calls Advance, passes
// on what has arrived, and then calls Step.
type Replica struct {
	self     msgs.Applicant
	listener Listener
	random   *rand.Rand
	now      Now
	peers    []*peer

	ledger Ledger   // at the last confirmed entry; index zero until there is one
	log    entryLog // always holds the ledger's entry and every later one
	latest Roster   // at the end of the log; quorums are counted against it
	change change   // the last change to latest's voters
	// revision rises whenever either roster may have changed.
	revision uint64

	epoch   msgs.Epoch // the highest promised, claimed or followed
	pledged msgs.Epoch // the same, leaving out this peer's own claims

	// At most one of these two is set. A campaign may run beside either while it
	// only asks.
	hosting   *hosting
	following *following
	campaign  *campaign

	working  bool
	workedAt time.Duration // when there last was a working host, or a confirmation
	vigil    vigil

	requests requests
	clock    clock
	audit    audit

	ready     bool
	away      bool
	leaving   bool
	leavingAt time.Duration
}

// NewReplica returns a replica that joins whichever working host it hears.
func NewReplica(config Config) *Replica {
	return &Replica{
		self:     config.Self,
		listener: config.Listener,
		random:   config.Random,
		ledger:   Ledger{Machine: config.Machine},
	}
}

// Found starts a new match with this peer as its only member.
func (r *Replica) Found(settings msgs.Settings) {
	r.ledger.Roster.Settings = settings
	r.rebuildLatest()
	r.epoch = msgs.Epoch{Counter: 1, Host: r.id()}
	r.takeOffice(&msgs.View{})
	self := r.self
	r.order(msgs.Entry{Join: &self})
	r.Step()
}

// Advance tells the replica the time.
func (r *Replica) Advance(now Now) {
	r.clock.slew(now.Real - r.now.Real)
	if now.Real-r.now.Real > now.Awake-r.now.Awake {
		r.vigil.wokeAt = now.Awake
	}
	r.now = now
}

// Step does whatever is due.
func (r *Replica) Step() {
	r.weighHosts()
	r.assess()
	r.seekHost()
	r.sendRequests()
	switch {
	case r.hosting != nil:
		r.host()
	case r.following != nil && r.following.established:
		r.enrol()
		r.probeClock()
	}
	r.compareStates()
}

// Receive takes a message from a peer. An error means that no correct peer could
// have sent it; one that is merely late is dropped in silence.
func (r *Replica) Receive(from msgs.PlayerID, message msgs.Message) error {
	p := r.peer(from)
	if p == nil || !r.maySend(p, msgs.SpecOf(message).Sender) {
		return ErrNotEntitled
	}
	switch m := message.(type) {
	case *msgs.Follow:
		r.onFollow(p, m)
	case *msgs.Snapshot:
		return r.onSnapshot(m)
	case *msgs.Append:
		return r.onAppend(m)
	case *msgs.Enrol:
		r.onEnrol(p, m)
	case *msgs.Submit:
		return r.onSubmit(p, m)
	case *msgs.ReqTime:
		r.onReqTime(p, m)
	case *msgs.SetTime:
		return r.clock.sample(m, r.now.Real)
	case *msgs.ReqState:
		r.onReqState(p)
	case *msgs.SetState:
		return r.onSetState(p, m)
	case *msgs.Ask:
		r.onAsk(p, m)
	case *msgs.Grant:
		return r.onGrant(p, m)
	case *msgs.Claim:
		return r.onClaim(p, m)
	case *msgs.Promise:
		r.onPromise(p, m)
	case *msgs.Handover:
		r.onHandover(m)
	default:
		return fmt.Errorf("%T is not for the log", message)
	}
	return nil
}

// ErrNotEntitled is what Receive returns when the catalogue does not let the peer
// send such a message. That is no proof of malice: it may just have lost its role.
var ErrNotEntitled = errors.New("the sender does not hold the role for this message")

var errImplausible = errors.New("an index, epoch or time that no match reaches")

func (r *Replica) maySend(p *peer, sender msgs.Sender) bool {
	switch sender {
	case msgs.FromHost:
		return r.following != nil && r.epoch.Host == p.id()
	case msgs.FromPlayer:
		return r.latest.Seated(p.id(), p.contact.Incarnation) != nil
	default:
		return true
	}
}

// Beat returns this peer's standing, for the others.
func (r *Replica) Beat() msgs.Beat {
	beat := msgs.Beat{
		Epoch:      r.epoch.Tag(),
		Lineage:    r.latest.Lineage,
		Stint:      r.self.Stint,
		Standing:   r.Standing(),
		Hosting:    r.hosting != nil,
		Away:       r.away,
		Leaving:    r.leaving,
		Size:       uint8(r.latest.Size()),
		Hears:      r.vigil.hears,
		Confirmed:  r.confirmed(),
		CheckIndex: r.audit.index,
		CheckTag:   r.audit.tag,
	}
	if r.following != nil {
		beat.Held = r.following.matched
	} else if r.hosting != nil {
		beat.Held = r.log.last().Index
	}
	return beat
}

// Standing says how this peer is faring.
func (r *Replica) Standing() msgs.Standing {
	switch {
	case !r.ready && !r.votes():
		return msgs.Joining
	case r.working:
		return msgs.Working
	case r.vigil.stranded:
		return msgs.Stranded
	}
	return msgs.Seeking
}

// Ledger returns the confirmed state, which the caller must not change.
func (r *Replica) Ledger() *Ledger { return &r.ledger }

// Contacts returns everyone whom this peer should stay in touch with: the roster,
// and those who may be playing on in another fork.
func (r *Replica) Contacts() []msgs.Contact {
	var contacts []msgs.Contact
	for _, m := range r.latest.Members {
		if id := m.Contact.Player; id != r.id() && (m.Present || m.Reason != msgs.LeftQuit) && r.ledger.Roster.Barred(id) == nil {
			contacts = append(contacts, m.Contact)
		}
	}
	return contacts
}

// Revision rises whenever the roster or the result of Contacts may have changed.
func (r *Replica) Revision() uint64 { return r.revision }

// Epoch returns the epoch that this peer hosts, follows or has promised to.
func (r *Replica) Epoch() msgs.Epoch { return r.epoch }

// Hosts reports whether this peer is a working host whose view is confirmed.
func (r *Replica) Hosts() bool { return r.hosting != nil && r.working && r.ledger.Epoch == r.epoch }

// Leads reports whether a player is the host that this peer follows, and has confirmed an
// entry of. A mere candidate, which any insider can be, does not lead.
func (r *Replica) Leads(player msgs.PlayerID) bool {
	return r.following != nil && r.following.established && r.epoch.Host == player && (r.ledger.Epoch == r.epoch || !r.hasState())
}

// LogLength is the number of entries held.
func (r *Replica) LogLength() int { return len(r.log.entries) }

// SetAway says whether the player is looking elsewhere, as in a hidden tab whose
// timers are throttled. An away peer avoids the host role.
func (r *Replica) SetAway(away bool) {
	r.away = away
	r.announce()
}

// Leave says goodbye. The peer goes on voting until Gone.
func (r *Replica) Leave() {
	if !r.leaving {
		r.leaving, r.leavingAt, r.campaign = true, r.now.Awake, nil
		r.announce()
	}
}

// Gone reports whether a leaving peer has done all that it can for the others.
func (r *Replica) Gone() bool {
	if !r.leaving {
		return false
	}
	if r.seat(&r.ledger.Roster) == nil && r.seat(&r.latest) == nil || r.now.Awake-r.leavingAt > leaveLinger {
		return true
	}
	for _, p := range r.peers {
		if p.up() && !p.beat.Leaving && r.latest.Seated(p.id(), p.contact.Incarnation) != nil {
			return false
		}
	}
	return true
}

func (r *Replica) id() msgs.PlayerID { return r.self.Contact.Player }
func (r *Replica) confirmed() uint64 { return r.ledger.Mark.Index }
func (r *Replica) hasState() bool    { return r.confirmed() > 0 }

func (r *Replica) seat(roster *Roster) *Member {
	return roster.Seated(r.id(), r.self.Contact.Incarnation)
}

// votes reports whether this peer counts towards a quorum.
func (r *Replica) votes() bool {
	m := r.seat(&r.latest)
	return m != nil && m.Stint == r.self.Stint
}

// announce sends everyone a beat without waiting for the next.
func (r *Replica) announce() {
	for _, p := range r.peers {
		p.link.BeatNow()
	}
}

// confirmUpTo applies every entry up to index.
func (r *Replica) confirmUpTo(index uint64) {
	if index <= r.confirmed() {
		return
	}
	for _, e := range r.log.after(r.confirmed())[:index-r.confirmed()] {
		outcome := r.ledger.Apply(e)
		r.clock.reach(e.Time, r.now.Real)
		r.settleRequests(e, &outcome)
		r.heedAmendment(e, &outcome)
		var digest msgs.Hash
		if e.Check != nil {
			digest = r.ledger.Digest()
			r.audit.begin(e.Index, digest, r.now.Awake)
		}
		r.listener.Applied(e, digest)
		r.checkReady()
	}
	r.revision++
	r.madeProgress()
	r.log.compact(index)
}

func (r *Replica) checkReady() {
	if !r.ready && r.seat(&r.ledger.Roster) != nil {
		r.ready = true
		r.listener.Ready()
	}
}
