package core

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// MaxEntities bounds the entities of one kind.
	MaxEntities = 4096
	// maxHeldValues bounds one player's values. Nothing tells a peer to forget one, so when
	// the table is full those not heard for staleValue go; the game has its own copies.
	maxHeldValues = 4 * MaxEntities
	staleValue    = time.Second
	// samplesPerPoll is how many of a value's updates wait for the game, which draws between them.
	samplesPerPoll = 4
)

// Sample is one update of a value.
type Sample struct {
	At      time.Duration // on the clock
	Arrived time.Duration // in this peer's real time
	Body    []byte
}

// held is the latest updates of one of a player's values.
type held struct {
	owner   *player
	key     msgs.ValueKey
	order   uint64
	heardAt time.Duration
	samples []Sample // oldest first, and never empty
	unread  int      // how many of them, from the end
}

func (h *held) newest() *Sample { return &h.samples[len(h.samples)-1] }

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

// Publish replaces one of this peer's values. Body is the value, encoded.
func (p *Peer) Publish(key msgs.ValueKey, at time.Duration, body []byte, shares mesh.Shares) {
	p.mesh.Publish(key, at, body, shares)
	p.mesh.FollowFrame(at)
	h := p.players[p.contact.Player].hold(key)
	h.unread = 0
	h.add(Sample{at, p.now.Real, body}, 1)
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
		h.order, h.heardAt = u.Order, now
		return nil
	}
	if _, err := p.decode(stream, u.Body); err != nil {
		return err
	}
	if h == nil && !p.makeRoom(owner) {
		return errTooManyValues
	}
	h = owner.hold(u.Key)
	h.order, h.heardAt = u.Order, now
	owner.arrivals.record(now)
	p.store(h, Sample{u.At, now, u.Body}, samplesPerPoll)
	return nil
}

func (p *Peer) store(h *held, s Sample, limit int) {
	if h.unread == 0 {
		h.owner.unread = append(h.owner.unread, h)
	}
	h.add(s, limit)
	p.noteValue(h.owner.contact, h.key, *h.newest())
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
	if owner := p.players[from]; owner != nil && owner.values[key] != nil {
		return owner.values[key].newest()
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

// TakeValues passes on the updates that have arrived since it was last called.
func (p *Peer) TakeValues(take func(from msgs.Contact, key msgs.ValueKey, s *Sample)) {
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
