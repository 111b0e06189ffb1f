package core

import (
	"errors"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// meshOwner is a peer as its mesh sees it.
type meshOwner Peer

func (o *meshOwner) Refuses(player msgs.PlayerID, newcomer bool) *msgs.Refusal {
	roster := &o.replica.Ledger().Roster
	if newcomer && o.ready {
		return roster.Refuses(player)
	}
	return roster.Barred(player)
}

func (o *meshOwner) Roster() []msgs.Contact {
	var contacts []msgs.Contact
	for m := range o.replica.Ledger().Roster.Present {
		contacts = append(contacts, m.Contact)
	}
	return contacts
}

func (o *meshOwner) Beat() msgs.Beat { return o.replica.Beat() }

func (o *meshOwner) Admitted(roster []msgs.Contact) {
	o.mesh.Want(slices.DeleteFunc(roster, func(c msgs.Contact) bool { return c.Player == o.contact.Player }))
}

// Dismissed believes the host, or another when there is nobody else to play with. Any other
// peer could be trying to talk this one out of the match, and a working host takes nobody's word,
// with one exception: a run that was cut off while a newer one took its seat hosts a fork by then.
func (o *meshOwner) Dismissed(from *mesh.Session, reason *msgs.Refusal) {
	p := (*Peer)(o)
	if from == nil {
		p.Fail(reason)
		return
	}
	player := from.Contact().Player
	known := !p.ready || p.replica.Ledger().Roster.Find(player) != nil
	listens := !p.replica.Hosts() || errors.Is(reason, msgs.ErrReplaced) && p.forkedFrom(player)
	if p.replica.Leads(player) || known && listens && !p.hearsAnyone(from) {
		p.Fail(reason)
	}
}

func (o *meshOwner) Met(s *mesh.Session) {
	if known := o.players[s.Contact().Player]; known != nil && known.contact == s.Contact() && o.watcher != nil {
		o.watcher.StartedAgain(s.Contact())
	}
	(*Peer)(o).meet(s.Contact())
	o.replica.Meet(s.Contact(), snapshotLink{s, (*Peer)(o)})
}

func (o *meshOwner) Forgot(s *mesh.Session) {
	delete(o.players, s.Contact().Player)
	o.replica.Forget(s.Contact().Player)
	o.revision = 0 // a member needs a session even if it has just been expelled
}

func (o *meshOwner) ReceivedBeat(s *mesh.Session, beat msgs.Beat) {
	o.players[s.Contact().Player].lineage = beat.Lineage
	o.replica.ReceiveBeat(s.Contact().Player, beat)
}

func (o *meshOwner) ReceivedValue(s *mesh.Session, update mesh.Update) {
	dropIf(s, (*Peer)(o).receiveValue(o.players[s.Contact().Player], update))
}

func (o *meshOwner) Received(s *mesh.Session, message msgs.Message) {
	p, from := (*Peer)(o), s.Contact().Player
	var err error
	switch m := message.(type) {
	case *msgs.Post:
		if m.Message == ReportMessage {
			err = p.receiveReport(from, m.Body)
		} else {
			err = p.receiveMessage(from, m, true)
		}
	case *msgs.Snapshot:
		err = p.receiveSnapshot(from, m)
	case *msgs.Flash:
		err = p.receiveMessage(from, (*msgs.Post)(m), false)
	default:
		err = p.replica.Receive(from, message)
	}
	dropIf(s, err)
}

func dropIf(s *mesh.Session, err error) {
	switch {
	case err == nil:
	case errors.Is(err, host.ErrNotEntitled):
		s.Drop(mesh.DropUnentitled, err)
	case errors.Is(err, errUnpolled), errors.Is(err, errTooManyValues):
		s.Drop(mesh.DropOverflow, err)
	case errors.Is(err, msgs.ErrBusy):
		s.Drop(mesh.DropFlood, err)
	default:
		s.Drop(mesh.DropMalformed, err)
	}
}

// replicaListener is a peer as its replica sees it.
type replicaListener Peer

func (l *replicaListener) Admit(sender *host.Member, wish msgs.Wish) *msgs.Refusal {
	at := l.machine.MomentAt(l.replica.Ledger(), l.replica.MatchTime(l.now.Real), sender)
	defer (*Peer)(l).reportPanics()()
	return l.machine.Admit(rules.Admission{Moment: at, Value: (*Peer)(l).value, Entities: (*Peer)(l).currentEntities, Now: l.now.Real}, wish)
}

func (p *Peer) currentEntities() *entity.Table {
	p.followLedger()
	return &p.entities.table
}

// reportPanics is for the rules that only the host runs. The game's own copy meets all the others.
func (p *Peer) reportPanics() (stop func()) {
	p.machine.OnPanic = func(raised rules.Panic) { p.news.push(News{Panic: &raised}) }
	return func() { p.machine.OnPanic = nil }
}

func (l *replicaListener) Approve(newcomer msgs.Applicant) *msgs.Refusal {
	p := (*Peer)(l)
	member := &host.Member{Contact: newcomer.Contact, Name: newcomer.Name}
	defer p.reportPanics()()
	return p.machine.Approve(p.machine.MomentAt(p.replica.Ledger(), p.replica.MatchTime(p.now.Real), member))
}

func (l *replicaListener) Ready() {
	(*Peer)(l).ledgerChanged()
	l.ready = true
	l.news.push((*Peer)(l).snapshotNews(host.CaughtUp))
	(*Peer)(l).releaseMessages()
}

func (l *replicaListener) Applied(e *msgs.Entry, digest msgs.Hash) {
	if e.Check == nil {
		l.mesh.Stir()
	}
	if e.Check == nil && e.Vote == nil {
		(*Peer)(l).ledgerChanged()
	}
	if l.watcher != nil {
		l.watcher.Applied(l.replica.Ledger(), e)
	}
	if !l.ready {
		return
	}
	l.news.push(News{Entry: e, Digest: digest})
	(*Peer)(l).note(Record{At: l.replica.MatchTime(l.now.Real), Entry: e, Digest: digest})
	if e.Join != nil || e.View != nil {
		(*Peer)(l).releaseMessages()
	}
}

func (l *replicaListener) Restored(cause host.Cause) {
	if l.watcher != nil {
		l.watcher.Restored(l.replica.Ledger(), cause)
	}
	l.resetTime = l.resetTime || cause == host.Healed || !l.ready
	(*Peer)(l).ledgerChanged()
	(*Peer)(l).restoreValues(cause)
	if l.ready {
		l.news.push((*Peer)(l).snapshotNews(cause))
		(*Peer)(l).noteSnapshot(cause)
		(*Peer)(l).releaseMessages()
	}
}
