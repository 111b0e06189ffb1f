package core

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// maxHeldValues bounds one player's values. Nothing tells a peer to forget one, so when
	// the table is full those not heard for staleValue go; the entities keep their own.
	maxHeldValues = 4 * entity.MaxPerKind
	staleValue    = time.Second
	// StrayValue is how long a peer or a replay keeps a value that nobody could be shown, since it
	// may have overtaken the entry that seats its sender or spawns its entity.
	StrayValue = 15 * time.Second
)

// Sample is one update of a value.
type Sample = entity.Sample

// held is the latest updates of one of a player's values.
type held struct {
	owner   *player
	key     msgs.ValueKey
	order   uint64
	heardAt time.Duration
	lineage msgs.Lineage // its owner's at that time
	samples []Sample     // oldest first, and never empty
	unread  int          // how many of them, from the end
}

func (h *held) newest() *Sample { return &h.samples[len(h.samples)-1] }

func (h *held) noteUpdate(order uint64, now time.Duration) {
	h.order, h.heardAt, h.lineage = order, now, h.owner.lineage
}

// add reuses the memory of the oldest sample, once there are as many as limit.
func (h *held) add(s Sample, limit int) {
	var spare []byte
	if n := len(h.samples); n == limit || n > h.unread {
		spare = h.samples[0].Body
		h.samples = h.samples[:copy(h.samples, h.samples[1:])]
	} else if n < cap(h.samples) {
		spare = h.samples[:n+1][n].Body
	}
	s.Body = append(spare[:0], s.Body...)
	h.samples, h.unread = append(h.samples, s), min(h.unread+1, limit)
}

// Publish replaces one of this peer's values, and returns the time that it gave it. It drops the
// value of an entity that the game only believes to be its own, or of which it has yet to see a newer.
func (p *Peer) Publish(key msgs.ValueKey, s Sample, shares mesh.Shares) (at time.Duration, taken bool) {
	if e := p.entities.table.Find(key); e != nil {
		if !p.moves(e) {
			return 0, false
		}
		// Others know the time only to the millisecond, and must agree on which value is newer.
		s.At = max(s.At.Truncate(time.Millisecond), min(e.Newest().At, s.At+clockSlack))
		p.entities.table.Publish(e, s)
	} else if key.Entity != 0 {
		s.At = s.At.Truncate(time.Millisecond)
	}
	p.stream(key, s, shares)
	return s.At, true
}

func (p *Peer) stream(key msgs.ValueKey, s Sample, shares mesh.Shares) {
	p.mesh.Publish(key, s.At, s.Body, shares)
	h := p.players[p.contact.Player].hold(key)
	h.add(s, 1)
	h.unread, h.heardAt = 0, p.now.Real
	p.noteValue(p.contact, key, *h.newest())
}

// Withdraw ends one of this peer's values.
func (p *Peer) Withdraw(key msgs.ValueKey) {
	p.mesh.Withdraw(key)
	delete(p.players[p.contact.Player].values, key)
}

func (owner *player) hold(key msgs.ValueKey) *held {
	h := owner.values[key]
	if h == nil {
		h = &held{owner: owner, key: key}
		owner.values[key] = h
	}
	return h
}

var errTooManyValues = errors.New("the player has too many values")

func (p *Peer) receiveValue(owner *player, u mesh.Update) error {
	stream, now := int(u.Key.Stream), p.now.Real
	if stream >= len(p.game.Streams) || p.game.Streams[stream].Entities != (u.Key.Entity != 0) {
		return fmt.Errorf("there is no such stream as %d", stream)
	}
	h := owner.values[u.Key]
	if h != nil && u.Order <= h.order {
		return nil
	}
	if h != nil && u.At == h.newest().At && bytes.Equal(u.Body, h.newest().Body) {
		h.noteUpdate(u.Order, now)
		p.hear(h, Sample{At: u.At, Arrived: now, Body: u.Body})
		return nil
	}
	if _, err := p.decode(stream, u.Body); err != nil {
		return err
	}
	if h == nil && !p.makeRoom(owner) {
		return errTooManyValues
	}
	h = owner.hold(u.Key)
	h.noteUpdate(u.Order, now)
	owner.arrivals.record(now)
	s := Sample{At: u.At, Arrived: now, Body: u.Body}
	if _, launched := entity.Launched(u.Key.Entity); u.Key.Entity == 0 || launched {
		if h.unread == 0 {
			owner.unread = append(owner.unread, h)
		}
		h.add(s, entity.MaxUnread)
	} else { // the game gets it through the table, if it comes to stand
		h.add(s, 1)
		h.unread = 0
		p.hear(h, s)
	}
	p.noteValue(owner.contact, h.key, s)
	return nil
}

func (p *Peer) hear(h *held, s Sample) {
	if e := p.entities.table.Find(h.key); e != nil && (e.Owner != p.contact.Player || !e.Moved()) {
		before := e.Newest().At
		if p.entities.table.Hear(e, h.owner.contact.Player, s); e.Newest().At != before && e.Awaited == 0 {
			p.resume(e)
		}
	}
}

// sweepValues forgets what the others streamed of entities that have gone, or never came.
func (p *Peer) sweepValues() {
	now := p.now.Real
	for _, owner := range p.players {
		if owner.contact != p.contact && now-owner.sweptAt > StrayValue {
			owner.sweptAt = now
			maps.DeleteFunc(owner.values, func(key msgs.ValueKey, h *held) bool {
				return key.Entity != 0 && h.unread == 0 && now-h.heardAt > StrayValue && p.entities.table.Find(key) == nil
			})
		}
	}
}

func (p *Peer) makeRoom(owner *player) bool {
	if now := p.now.Real; len(owner.values) >= maxHeldValues && now-owner.sweptAt > staleValue {
		owner.sweptAt = now
		maps.DeleteFunc(owner.values, func(key msgs.ValueKey, h *held) bool {
			return key.Entity != 0 && h.unread == 0 && now-h.heardAt > staleValue
		})
	}
	return len(owner.values) < maxHeldValues
}

// decode returns a pointer to the value, which is good until the stream's next is decoded.
func (p *Peer) decode(stream int, body []byte) (any, error) {
	p.reader.Reset(body)
	return p.scratch[stream], p.game.Streams[stream].Shape.Unpack(&p.reader, p.scratch[stream])
}

// Newest returns the newest update of a player's value, or nil.
func (p *Peer) Newest(from msgs.PlayerID, key msgs.ValueKey) *Sample {
	if h := p.heldOf(from, key); h != nil {
		return h.newest()
	}
	return nil
}

func (p *Peer) value(from msgs.PlayerID, key msgs.ValueKey) any {
	if sample := p.Newest(from, key); sample != nil {
		value, _ := p.decode(int(key.Stream), sample.Body) // it was checked on arrival
		return value
	}
	return nil
}

// TakeValues passes on the updates that have arrived since it was last called. For an entity that
// the log knows they are those that have stood, and from is zero.
func (p *Peer) TakeValues(take func(from msgs.Contact, key msgs.ValueKey, s *Sample)) {
	p.entities.table.Take(p.contact.Player, func(key msgs.ValueKey, s *Sample) { take(msgs.Contact{}, key, s) })
	for _, owner := range p.players {
		for _, h := range owner.unread {
			for ; h.unread > 0; h.unread-- {
				take(owner.contact, h.key, &h.samples[len(h.samples)-h.unread])
			}
		}
		clear(owner.unread)
		owner.unread = owner.unread[:0]
	}
}
