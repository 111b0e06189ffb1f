package core

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// ReportMessage is the number under which a [entity.Report] travels among the game's messages.
	ReportMessage = math.MaxUint16
	// longestInquiry bounds the wait for a peer that is heard and does not answer.
	longestInquiry = time.Second
	// clockSlack is how far ahead of this peer's clock a reported value may be.
	clockSlack = time.Second
)

// inquiries find the newest value that anyone has of the entities that this peer gains. An owner
// that lives says so unasked. For one that has died, the others are asked.
type inquiries struct {
	open []*inquiry
	last uint64
	// promised is the epoch for whose sake this peer last asked for the host's entities, or gave them up.
	promised msgs.Epoch
}

type inquiry struct {
	number   uint64
	entities []*entity.Entity
	awaited  []msgs.PlayerID
	// insisted are awaited even while they are silent. A peer that has just caught up with the log
	// may not hear them yet. A host insists on nobody: it knows who answers its claim and its entries.
	insisted []msgs.PlayerID
	index    uint64        // of the log when it opened
	until    time.Duration // on the awake clock
}

func reportOf(purpose entity.Purpose, entities []*entity.Entity) *entity.Report {
	report := &entity.Report{Purpose: purpose}
	for _, e := range entities {
		if purpose == entity.Ask || e.Spoken() {
			report.Values = append(report.Values, entity.ValueOf(e))
		}
	}
	return report
}

func (p *Peer) sendReport(report *entity.Report, to ...msgs.PlayerID) {
	packet := msgs.Encode(&msgs.Post{Message: ReportMessage, Body: report.Encode(MaxMessage)})
	for _, player := range to {
		if s := p.mesh.Session(player); s != nil && s.Posts() <= maxMessageBacklog {
			s.SendPacket(packet)
		}
	}
}

// others returns the other players who are present.
func (p *Peer) others() (players []msgs.PlayerID) {
	for m := range p.replica.Ledger().Roster.Present {
		if p.mesh.Session(m.Contact.Player) != nil {
			players = append(players, m.Contact.Player)
		}
	}
	return players
}

func (p *Peer) concluded(e *entity.Entity) bool {
	return e.Concluded(p.now.Awake, p.replica.Ledger().Mark.Index)
}

func (p *Peer) sendFinal(entities []*entity.Entity, index uint64, heir msgs.PlayerID) {
	report := reportOf(entity.Final, entities)
	report.Number = index
	p.sendReport(report, heir)
}

// Tell sends everyone an entity's value reliably, since its owner is about to let go of it.
func (p *Peer) Tell(key msgs.ValueKey) {
	if e := p.entities.table.Find(key); e != nil {
		p.sendReport(reportOf(entity.Tell, []*entity.Entity{e}), p.others()...)
	}
}

// bequeath is for a peer that is leaving. The host's entities go with the role instead.
func (p *Peer) bequeath() {
	own := p.entities.table.Select(func(e *entity.Entity) bool { return e.Owner == p.contact.Player && !e.Hosted })
	if len(own) > 0 {
		p.sendReport(reportOf(entity.Tell, own), p.others()...)
	}
}

// handOver gives new owners the last values of what was this peer's.
func (p *Peer) handOver(lost []*entity.Entity) {
	if p.entities.promised == p.replica.Ledger().Epoch { // followRole has sent the host's
		lost = slices.DeleteFunc(lost, func(e *entity.Entity) bool { return e.Hosted && p.concluded(e) })
	}
	for len(lost) > 0 {
		heir := lost[0].Owner
		others := slices.DeleteFunc(slices.Clone(lost), func(e *entity.Entity) bool { return e.Owner == heir })
		p.sendFinal(slices.DeleteFunc(lost, func(e *entity.Entity) bool { return e.Owner != heir }), p.replica.Ledger().Mark.Index, heir)
		lost = others
	}
}

// takeOver holds back the news that entities are this peer's until it has their newest values.
func (p *Peer) takeOver(gained []*entity.Entity, newHost bool) {
	p.ask(slices.DeleteFunc(slices.Clone(gained), func(e *entity.Entity) bool { return e.Awaited > 0 || p.concluded(e) }), newHost)
	for _, e := range gained {
		if e.Awaited == 0 {
			p.resume(e)
		}
	}
	p.news.hold(p.entities.newsFrom, slices.DeleteFunc(gained, func(e *entity.Entity) bool { return e.Awaited == 0 }))
}

// followRole moves the host's entities as soon as the role is claimed or promised away. That runs
// beside the election, and so usually adds nothing to it.
func (p *Peer) followRole() {
	t, self, epoch := &p.entities, p.contact.Player, p.replica.Epoch()
	if !p.ready || epoch == t.promised || (epoch.Host == self) == (t.host == self) {
		return
	}
	t.promised = epoch
	hosted := t.table.Select(func(e *entity.Entity) bool { return e.Hosted })
	if epoch.Host == self {
		p.mesh.Expect(wholeSize(hosted))
		p.ask(slices.DeleteFunc(hosted, p.concluded), true)
	} else if len(hosted) > 0 {
		p.sendFinal(hosted, entity.AnyIndex, epoch.Host)
		for _, e := range hosted {
			e.Conclude(p.now.Awake, entity.AnyIndex)
		}
	}
}

// wholeSize is about what entities' values take in frames, before there is anything to send deltas from.
func wholeSize(entities []*entity.Entity) (size int) {
	const head = 6
	for _, e := range entities {
		size += head + len(e.Newest().Body)
	}
	return size
}

func (p *Peer) ask(entities []*entity.Entity, newHost bool) {
	players := p.others()
	if len(entities) == 0 || len(players) == 0 {
		return
	}
	t := &p.entities
	t.last++
	ledger := p.replica.Ledger()
	q := &inquiry{number: t.last, entities: entities, awaited: players, index: ledger.Mark.Index, until: p.now.Awake + longestInquiry}
	for _, player := range players {
		former := func(e *entity.Entity) bool { return e.Former == player }
		if !newHost && t.host != p.contact.Player && (ledger.Roster.Find(player).Votes || slices.ContainsFunc(entities, former)) {
			q.insisted = append(q.insisted, player)
		}
	}
	t.open = append(t.open, q)
	for _, e := range entities {
		e.Awaited++
	}
	report := reportOf(entity.Ask, entities)
	report.Number = t.last
	p.sendReport(report, players...)
}

// closeInquiries ends those that nobody could add to.
func (p *Peer) closeInquiries() {
	now := p.now.Awake
	p.entities.open = slices.DeleteFunc(p.entities.open, func(q *inquiry) bool {
		unsure := slices.ContainsFunc(q.entities, func(e *entity.Entity) bool { return !e.Concluded(now, q.index) })
		expected := func(player msgs.PlayerID) bool { return p.responsive(player) || slices.Contains(q.insisted, player) }
		if unsure && now < q.until && !p.closed && slices.ContainsFunc(q.awaited, expected) {
			return false
		}
		for _, e := range q.entities {
			if e.Awaited--; e.Owner != p.contact.Player { // it was asked for with a claim that is still to be confirmed
				e.Conclude(now, entity.AnyIndex)
			} else if e.Awaited == 0 {
				p.resume(e)
			}
		}
		return true
	})
}

func (p *Peer) responsive(player msgs.PlayerID) bool {
	s := p.mesh.Session(player)
	if s == nil || !s.Up() {
		return false
	}
	silent, limit := s.Silence()
	return silent < limit
}

// readReport checks every value, so that none that stands fails to decode.
func (p *Peer) readReport(data []byte) (*entity.Report, error) {
	report, err := entity.Decode(data)
	if err != nil {
		return nil, err
	}
	for _, v := range report.Values {
		if stream := int(v.Key.Stream); stream >= len(p.game.Streams) || !p.game.Streams[stream].Entities {
			return nil, fmt.Errorf("there is no such kind of entity as %d", stream)
		}
		if report.Purpose != entity.Ask {
			if _, err := p.decode(int(v.Key.Stream), v.Body); err != nil {
				return nil, err
			}
		}
	}
	return report, nil
}

func (p *Peer) receiveReport(from msgs.PlayerID, data []byte) error {
	if len(data) > MaxMessage || !p.allow(p.players[from].arriving) {
		return msgs.ErrBusy
	}
	report, err := p.readReport(data)
	if err != nil {
		return err
	}
	if p.replica.Ledger().Roster.Find(from) == nil {
		return host.ErrNotEntitled
	}
	if p.followLedger(); report.Purpose == entity.Ask {
		p.answer(from, report)
		return nil
	}
	t, self, latest := &p.entities, p.contact.Player, p.Clock(p.now.Real)+clockSlack
	for _, v := range report.Values {
		e := t.table.Find(v.Key)
		if e == nil || v.At > latest || e.Owner == self && e.Moved() {
			continue
		}
		asked := report.Purpose == entity.Answer && (e.Awaited > 0 || e.Owner == self)
		if !asked && from != e.Owner && from != e.Former {
			continue
		}
		if t.table.Offer(e, from, Sample{At: v.At, Arrived: p.now.Real, Body: v.Body}) && e.Awaited == 0 {
			p.resume(e)
		}
		if report.Purpose == entity.Final {
			e.Conclude(p.now.Awake, report.Number)
		}
	}
	for _, q := range t.open {
		if report.Purpose == entity.Answer && q.number == report.Number {
			q.awaited = slices.DeleteFunc(q.awaited, func(player msgs.PlayerID) bool { return player == from })
		}
	}
	return nil
}

// answer says nothing while this peer still moves one of the entities. It will soon learn that it
// has lost it, and send the last value then.
func (p *Peer) answer(asker msgs.PlayerID, ask *entity.Report) {
	answer := &entity.Report{Purpose: entity.Answer, Number: ask.Number}
	for _, v := range ask.Values {
		switch e := p.entities.table.Find(v.Key); {
		case e == nil:
		case p.moves(e) && p.Playing() == nil:
			return
		case e.Spoken() && e.Newest().At > v.At:
			answer.Values = append(answer.Values, entity.ValueOf(e))
		}
	}
	p.sendReport(answer, asker)
}
