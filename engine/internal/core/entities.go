package core

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// firstFrames is how long a game takes to learn that it hosts, and to run its loop.
const firstFrames = 100 * time.Millisecond

// entities is a peer's part in keeping entities' values. It lives here, and not with the game,
// because a game that is not polling must lose none.
type entities struct {
	table entity.Table
	// registers holds, by stream, the state that lists a kind. It is empty if the game has no kinds.
	registers []register
	// stale says that the ledger has changed since the table followed it, and newsFrom where in
	// the queue of news that began.
	stale    bool
	newsFrom int
	host     msgs.PlayerID // when the table last followed
	// arriving is the values that came with the snapshot that is being restored.
	arriving *entity.Report
	// A new host's game is about to move most of its world, so it defers streaming the standing
	// values until deferredUntil, on the awake clock.
	deferred      []*entity.Entity
	deferredUntil time.Duration

	inquiries
}

type register struct{ stream, state int }

func registersOf(game *rules.Game) (registers []register) {
	for state := range game.States {
		if stream := game.EntitiesOf(state); stream >= 0 {
			registers = append(registers, register{stream, state})
		}
	}
	return registers
}

func (p *Peer) stepEntities() {
	if len(p.entities.registers) > 0 {
		p.followLedger()
		p.followRole()
		p.closeInquiries()
		p.resumeDeferred()
		p.sweepValues()
	}
}

// ledgerChanged must come before the news of the change.
func (p *Peer) ledgerChanged() {
	if e := &p.entities; !e.stale && len(e.registers) > 0 {
		e.stale, e.newsFrom = true, len(p.news.queue)
	}
}

func (p *Peer) listEntities(yield func(entity.Listed)) {
	host := p.replica.Ledger().Epoch.Host
	for _, r := range p.entities.registers {
		p.machine.States[r.state].(rules.Register).Each(func(id uint64, owner msgs.PlayerID, value []byte) {
			l := entity.Listed{Key: msgs.ValueKey{Stream: uint8(r.stream), Entity: id}, Owner: owner, Value: value}
			if l.Hosted = owner == (msgs.PlayerID{}); l.Hosted {
				l.Owner = host
			}
			if l.Owner == p.contact.Player && !p.ready {
				l.Owner = msgs.PlayerID{} // it is an earlier run of this player's
			}
			yield(l)
		})
	}
}

// followLedger applies to the table whatever has changed hands, appeared or gone.
func (p *Peer) followLedger() {
	t, self, now := &p.entities, p.contact.Player, p.now.Real
	if !t.stale {
		return
	}
	ledger, formerHost := p.replica.Ledger(), t.host
	t.stale, t.host, t.table.Keep = false, ledger.Epoch.Host, 0
	if t.host == self {
		t.table.Keep = motion.History // for Admit
	}
	if t.host == self && formerHost != self {
		t.deferredUntil = p.now.Awake + firstFrames
	}
	var gained, lost []*entity.Entity
	for _, c := range t.table.Follow(p.listEntities, Sample{At: ledger.Time.Truncate(time.Millisecond), Arrived: now}) {
		if c.Was == self {
			p.Withdraw(c.Key)
		}
		if c.Gone {
			continue
		}
		if c.New { // it may have changed hands already
			if c.Hosted && formerHost != t.host {
				c.Former = formerHost
			}
			if c.Owner != self && p.heldOf(self, c.Key) != nil {
				c.Was, c.Former = self, self
			}
			if h := p.heldOf(c.Former, c.Key); h != nil {
				t.table.Offer(c.Entity, c.Former, *h.newest())
			}
			if c.Was == self {
				p.Withdraw(c.Key)
			}
		}
		if h := p.heldOf(c.Owner, c.Key); h != nil {
			t.table.Overtaken(c, *h.newest(), now-h.heardAt, h.lineage == ledger.Roster.Lineage)
		}
		switch {
		case c.Owner == self && c.New && c.Former == msgs.PlayerID{} && p.bornOwn(c.Key):
			p.resume(c.Entity)
		case c.Owner == self:
			gained = append(gained, c.Entity)
		case c.Was == self:
			lost = append(lost, c.Entity)
		}
	}
	p.handOver(lost)
	p.takeOver(gained, t.host == self && formerHost != self)
}

// bornOwn reports whether nobody else can have moved a new entity of this peer's. A peer that is
// catching up learns at once of a spawn and of the handovers that followed it.
func (p *Peer) bornOwn(key msgs.ValueKey) bool {
	const justNow = 100 * time.Millisecond
	return p.heldOf(p.contact.Player, key) != nil || key.Entity >= entity.Ruled(max(p.replica.Ledger().Time-justNow, 0))
}

func (p *Peer) heldOf(player msgs.PlayerID, key msgs.ValueKey) *held {
	if owner := p.players[player]; owner != nil {
		return owner.values[key]
	}
	return nil
}

// resume streams the standing value of an entity of this peer's, with the time that it had, so that
// everyone comes to hold it whether or not the game ever moves it.
func (p *Peer) resume(e *entity.Entity) {
	if t := &p.entities; e.Hosted && p.now.Awake < t.deferredUntil {
		t.deferred = append(t.deferred, e)
	} else if h := p.heldOf(p.contact.Player, e.Key); p.entities.table.Find(e.Key) == e && e.Owner == p.contact.Player && (h == nil || !e.Moved()) {
		p.stream(e.Key, *e.Newest(), mesh.FullShares())
	}
}

func (p *Peer) resumeDeferred() {
	if t := &p.entities; p.now.Awake >= t.deferredUntil {
		for _, e := range t.deferred {
			if e.Awaited == 0 {
				p.resume(e)
			}
		}
		t.deferred = nil
	}
}

// moves reports whether the game may change an entity's value now.
func (p *Peer) moves(e *entity.Entity) bool {
	return e.Owner == p.contact.Player && e.Awaited == 0 && !e.Unread() && (!e.Hosted || p.HoldsRole())
}

// HoldsRole reports whether this peer is the host by the log, and has promised the role to no other.
func (p *Peer) HoldsRole() bool {
	self := p.contact.Player
	return p.playback == nil && p.replica.Ledger().Epoch.Host == self && p.replica.Epoch().Host == self && p.Playing() == nil
}

// Entities returns the table, which the caller must not change.
func (p *Peer) Entities() *entity.Table { return &p.entities.table }

// snapshotLink adds the entities' values to each snapshot that a session carries, so that a joiner
// never sees them as they were spawned, even if their owners are silent.
type snapshotLink struct {
	*mesh.Session
	peer *Peer
}

func (l snapshotLink) Send(message msgs.Message) {
	if snapshot, ok := message.(*msgs.Snapshot); ok && len(l.peer.entities.registers) > 0 {
		l.peer.followLedger()
		report := reportOf(entity.Tell, l.peer.entities.table.Select((*entity.Entity).Spoken))
		snapshot.Values = report.Encode(msgs.MaxSnapshot - len(snapshot.State))
	}
	l.Session.Send(message)
}

func (p *Peer) receiveSnapshot(from msgs.PlayerID, snapshot *msgs.Snapshot) (err error) {
	if len(snapshot.Values) > 0 {
		if p.entities.arriving, err = p.readReport(snapshot.Values); err != nil {
			return err
		}
	}
	defer func() { p.entities.arriving = nil }()
	return p.replica.Receive(from, snapshot)
}

// restoreValues takes the values that came with a snapshot. After a lost fork they replace newer
// ones, which belong to a world that is no more. Those of this peer's own entities go on.
func (p *Peer) restoreValues(cause host.Cause) {
	p.followLedger()
	t, sender := &p.entities, p.replica.Epoch().Host
	if t.arriving == nil {
		return
	}
	for _, v := range t.arriving.Values {
		s := Sample{At: v.At, Arrived: p.now.Real, Body: v.Body}
		switch e := t.table.Find(v.Key); {
		case e == nil:
		case cause == host.Healed && e.Owner != p.contact.Player:
			p.impose(e, sender, s)
		case t.table.Offer(e, sender, s) && e.Awaited == 0:
			p.resume(e)
		}
	}
}

// impose keeps what the owner has streamed since the snapshot was made.
func (p *Peer) impose(e *entity.Entity, sender msgs.PlayerID, s Sample) {
	if h := p.heldOf(e.Owner, e.Key); h != nil && h.newest().At > s.At {
		sender, s = e.Owner, *h.newest()
	}
	p.entities.table.Impose(e, sender, s)
}
