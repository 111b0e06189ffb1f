package engine

import (
	"iter"
	"time"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// What is in this file is called by rules, on any goroutine, and so touches no match's feed.

// Spawning returns a step for [Quote.Steps] that spawns an entity. With [FollowHost] it is the
// host's, and otherwise that of the player who sent the action. The value must be the same on every peer.
func (e *Entities[T]) Spawning(value T) Step {
	var params spawning
	if body, err := e.channel.pack(&bits.Writer{}, &value); err != nil {
		params.Fault = err.Error()
	} else {
		params.Value = body
	}
	return Step{rules.Call{Action: e.spawning, Params: &params}}
}

// Despawning returns a step for [Quote.Steps] that ends an entity, whoever owns it. If it is gone
// the action is refused with [ErrNoSuchEntity], so of two who pick up one thing, only one gets it.
func (e *Entities[T]) Despawning(id EntityID) Step {
	return Step{rules.Call{Action: e.despawning, Params: &id}}
}

// Seen returns an entity as the host has it, for use in [Rules.Admit].
func (e *Entities[T]) Seen(at Admission, id EntityID) (Entity[T], bool) {
	if known := e.known(at, id); known != nil {
		return e.admitted(at, known, known.Newest()), true
	}
	return Entity[T]{}, false
}

// SeenAt is [Entities.Seen] at a time on [Match.Clock], up to [motion.History] ago. With the At of
// an entity that a player drew, it is what that player saw.
func (e *Entities[T]) SeenAt(at Admission, id EntityID, when time.Duration) (Entity[T], bool) {
	known := e.known(at, id)
	if known == nil {
		return Entity[T]{}, false
	}
	var history motion.Track[T]
	for s := range known.History {
		value := e.admitted(at, known, s).Value
		history.Add(s.At, value, poseOf(&value))
	}
	seen := e.admitted(at, known, known.Newest())
	if value, pose, ok := history.At(when); ok {
		seen.Value, seen.At = value, when
		setPose(&seen.Value, pose)
	}
	return seen, true
}

// AllSeen is [Entities.Seen] for every entity, in order of id.
func (e *Entities[T]) AllSeen(at Admission) iter.Seq[Entity[T]] {
	return func(yield func(Entity[T]) bool) {
		if at.entities == nil {
			return
		}
		for _, known := range at.entities().Select(func(known *entity.Entity) bool { return known.Key.Stream == e.channel.index }) {
			if !yield(e.admitted(at, known, known.Newest())) {
				return
			}
		}
	}
}

func (e *Entities[T]) known(at Admission, id EntityID) *entity.Entity {
	if at.entities == nil {
		return nil
	}
	return at.entities().Find(msgs.ValueKey{Stream: e.channel.index, Entity: uint64(id)})
}

func (e *Entities[T]) admitted(at Admission, known *entity.Entity, s *entity.Sample) Entity[T] {
	seen := Entity[T]{ID: EntityID(known.Key.Entity), Owner: known.Owner, Hosted: known.Hosted, Sample: Sample[T]{At: s.At, Age: max(0, at.now-s.Arrived)}}
	_ = rules.Unpack(e.channel.shape, s.Body, &seen.Value) // no value stands unchecked
	return seen
}
