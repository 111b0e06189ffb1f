package core

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// playbackSamples is as many updates of a value as a track holds.
	playbackSamples = 256
	// handoverOverlap is how long an entity's last owner may go on streaming it after the next has begun.
	handoverOverlap = 500 * time.Millisecond
)

// CheckValue returns an error unless a record's value is one of the game's.
func (p *Playback) CheckValue(r *Record) error {
	stream := int(r.Value.Stream)
	if stream >= len(p.game.Streams) || p.game.Streams[stream].Entities != (r.Value.Entity != 0) {
		return fmt.Errorf("there is no such stream as %d", stream)
	}
	if p.seeking {
		return nil // a track ignores what it cannot decode
	}
	_, err := p.decode(stream, r.Body)
	return err
}

// playValue keeps the updates that a track would, even once the game has taken them, for Trail.
func (p *Playback) playValue(r *Record) error {
	if err := p.CheckValue(r); err != nil {
		return err
	}
	h := p.meet(r.From).hold(*r.Value)
	if h.unread == 0 {
		h.owner.unread = append(h.owner.unread, h)
	}
	for len(h.samples) == playbackSamples || len(h.samples) > 1 && h.samples[1].At < r.At-motion.History {
		h.samples = h.samples[1:]
	}
	h.samples = append(h.samples, Sample{At: r.At, Arrived: r.At, Body: bytes.Clone(r.Body)})
	h.unread, h.heardAt = min(h.unread+1, len(h.samples)), p.ledger.Time
	return nil
}

// Trail returns what a playback shows of an entity, and whether that is just its owner's updates.
// Until the first of those it shows the last value of the owner before, or else the one that the
// spawn or the handover logged.
func (p *Peer) Trail(owner msgs.PlayerID, key msgs.ValueKey, logged []byte, now time.Duration) (trail []Sample, owners bool) {
	var own, ahead []Sample
	var former *Sample
	for id, player := range p.players {
		h := player.values[key]
		// Whether a stray value has been swept yet must make no difference.
		if h == nil || h.newest().At < now-StrayValue && p.ledger().Roster.Find(id) == nil {
			continue
		}
		past := len(h.samples)
		for past > 0 && h.samples[past-1].At > now {
			past--
		}
		if id == owner {
			own, ahead = h.samples, h.samples[past:]
		} else if past > 0 && (former == nil || h.samples[past-1].At > former.At) {
			former = &h.samples[past-1]
		}
	}
	// The owner's own may date from an earlier time that it had the entity.
	if past := len(own) - len(ahead); past > 0 && (former == nil || former.At < own[past-1].At+handoverOverlap) {
		return own, true
	}
	if former != nil {
		logged = former.Body
	}
	return append([]Sample{{At: now, Arrived: now, Body: logged}}, ahead...), false
}

// Showable returns a test of whether a value's sender has a seat and its entity, if any, exists.
func (p *Peer) Showable() func(from msgs.Contact, key msgs.ValueKey) bool {
	var states [msgs.MaxStreams]int
	for _, r := range p.entities.registers {
		states[r.stream] = r.state
	}
	return func(from msgs.Contact, key msgs.ValueKey) bool {
		if launch, launched := entity.Launched(key.Entity); launched {
			return launch.Expiry > p.ledger().Time
		}
		return p.ledger().Roster.Find(from.Player) != nil && (key.Entity == 0 || p.machine.States[states[key.Stream]].(rules.Register).Has(key.Entity))
	}
}

// Sweep forgets the values that have strayed for too long, so that a long playback does not grow.
func (p *Playback) Sweep() {
	showable := p.Showable()
	for id, owner := range p.players {
		maps.DeleteFunc(owner.values, func(key msgs.ValueKey, h *held) bool {
			return max(h.heardAt, h.newest().At) < p.ledger.Time-StrayValue && !showable(owner.contact, key)
		})
		owner.unread = slices.DeleteFunc(owner.unread, func(h *held) bool { return owner.values[h.key] != h })
		if len(owner.values) == 0 {
			delete(p.players, id)
		}
	}
}
