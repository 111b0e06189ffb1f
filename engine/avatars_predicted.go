package engine

import (
	"bytes"
	"errors"
	"math"
	"time"

	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/space"
)

const (
	// inputsKept bounds how far a player predicts beyond the host's word, in frames.
	inputsKept = 256
	// correctionTime is how long a correction takes to shrink to 1/e.
	correctionTime = 80 * time.Millisecond
)

var errLargeInput = msgs.ErrTooLarge.Because("an avatar's input takes at most 15 bytes")

// Corrections says how well a player has predicted its avatar.
type Corrections struct {
	// Updates counts the host's states, and Corrected those that moved the prediction.
	Updates, Corrected int
	// Total and Longest are how far they moved it, in the units of its pose.
	Total, Longest float64
}

// prediction is a player's own part.
type prediction[S any, I comparable] struct {
	frame  int64 // the last that has an input
	inputs [inputsKept]I
	sent   inputs[I]
	// next is the input of the frame under way. A change stays until that frame ends, so that a
	// tap shorter than a frame is not lost.
	next, last I
	drivenAt   time.Duration

	id    EntityID
	heard []byte    // the host's state that value follows from
	value avatar[S] // after every input

	shift, twist space.Vector // what is still to be blended away
	blendedAt    time.Duration
	corrections  Corrections
}

// Drive gives this player's input. Call it after each [Match.Poll], whether or not a key is held.
// An input that cannot be sent is an error, and changes nothing.
func (a *Avatars[S, I]) Drive(m *Match, input I) error {
	if a.bodies.channel.game != m.game {
		return errOtherGame
	}
	if m.seen().seat() == nil {
		return ErrNotPlaying
	}
	p, due := local[prediction[S, I]](m, a), a.frames.at(m, m.polledClock)
	if input != p.next {
		if err := a.checkInput(m, input); err != nil {
			return err
		}
	}
	if gap := due - p.frame; gap > inputsSent || gap < -inputsSent { // the game has been away, and held no key
		*p = prediction[S, I]{frame: due - 1, corrections: p.corrections}
	}
	if predicting := a.predict(m) != nil; p.next == p.last && p.next != input {
		// An input counts from the start of its frame, but should be seen to count from the last draw.
		was := a.partly(m, p, p.drivenAt)
		if p.next = input; predicting {
			p.absorb(was.Pose(), new(a.partly(m, p, p.drivenAt)).Pose(), p.drivenAt)
		}
	}
	p.drivenAt = m.polledClock
	for p.frame < due {
		p.frame++
		p.sent.Frame, p.sent.Ring[uint16(p.frame)%inputsSent] = uint16(p.frame), p.next
		if err := a.inputs.Publish(m, p.sent); err != nil {
			return err
		}
		rounded := a.inputs.channel.feed(m).trackOf(m, m.view.self).value.Ring[uint16(p.frame)%inputsSent]
		p.inputs[uint16(p.frame)%inputsKept], p.last, p.next = rounded, p.next, input
		if p.heard != nil && unwrap(p.value.Frame, p.frame) < p.frame {
			p.value = a.step(a.bodies.channel.feed(m), p.value, rounded)
			p.value.Frame = uint16(p.frame)
		}
	}
	return nil
}

// checkInput tries an update that is full of one input, as it will be if the key is held.
func (a *Avatars[S, I]) checkInput(m *Match, input I) error {
	held := inputs[I]{Frame: math.MaxUint16}
	for i := range held.Ring {
		held.Ring[i] = input
	}
	_, err := a.inputs.channel.feed(m).encode(held)
	if errors.Is(err, ErrTooLarge) {
		return errLargeInput
	}
	return err
}

// predict runs the inputs that the host had not seen again, whenever there is word from it. It
// returns nil if this player has no avatar, or is not driving it.
func (a *Avatars[S, I]) predict(m *Match) *prediction[S, I] {
	f, id, t := a.find(m, m.seen().seat())
	p := local[prediction[S, I]](m, a)
	if t == nil || a.frames.at(m, m.polledClock)-p.frame > inputsSent {
		p.heard = nil
		return nil
	}
	if id == p.id && bytes.Equal(t.body, p.heard) {
		return p
	}
	before, value := p.value, t.value
	for frame := max(unwrap(value.Frame, p.frame), p.frame-inputsKept); frame < p.frame; {
		frame++
		value = a.step(f, value, p.inputs[uint16(frame)%inputsKept])
		value.Frame = uint16(frame)
	}
	if p.value = value; id == p.id && p.heard != nil {
		p.correct(&before, m.polledClock)
	}
	p.id, p.heard = id, append(p.heard[:0], t.body...)
	return p
}

func (p *prediction[S, I]) correct(before *avatar[S], now time.Duration) {
	c, distance := &p.corrections, p.absorb(before.Pose(), p.value.Pose(), now)
	if c.Updates++; distance > 0 {
		c.Corrected, c.Total, c.Longest = c.Corrected+1, c.Total+distance, max(c.Longest, distance)
	}
}

// absorb hides a jump, unless it is a teleport, and returns how long it was.
func (p *prediction[S, I]) absorb(was, is motion.Pose, now time.Duration) float64 {
	if p.blend(now); was.Teleports != is.Teleports {
		p.shift, p.twist = space.Vector{}, space.Vector{}
		return 0
	}
	off := was.Position.Sub(is.Position)
	if p.shift = p.shift.Add(off); was.Orientation != is.Orientation {
		p.twist = p.twist.Add(is.Orientation.TurnTo(was.Orientation))
	}
	return off.Length()
}

func (p *prediction[S, I]) blend(now time.Duration) {
	remaining := math.Exp(-float64(max(0, now-p.blendedAt)) / float64(correctionTime))
	p.shift, p.twist, p.blendedAt = p.shift.Scale(remaining), p.twist.Scale(remaining), max(now, p.blendedAt)
}

// partly takes part of the next step, so that the avatar moves at every draw and from the very one
// in which a key is pressed, whatever the loop's rate.
func (a *Avatars[S, I]) partly(m *Match, p *prediction[S, I], clock time.Duration) avatar[S] {
	f := a.bodies.channel.feed(m)
	f.scratch = p.value
	if part := m.view.machine.Book().Time(clock) - time.Duration(p.frame)*a.frames.length; part > 0 && p.heard != nil {
		a.rules.Step(&f.scratch.State, p.next, min(part, a.frames.length))
	}
	return f.scratch
}

func (a *Avatars[S, I]) draw(m *Match, p *prediction[S, I]) S {
	f := a.bodies.channel.feed(m)
	f.scratch = a.partly(m, p, m.polledClock)
	p.blend(m.polledClock)
	pose := f.scratch.Pose()
	if pose.Position = pose.Position.Add(p.shift); p.twist != (space.Vector{}) {
		pose.Orientation = pose.Orientation.Turned(p.twist)
	}
	f.scratch.SetPose(pose)
	return f.scratch.State
}

// Predicted returns this player's avatar after all its inputs so far, if it has one and drives it.
func (a *Avatars[S, I]) Predicted(m *Match) (state S, ok bool) {
	if p := a.predict(m); p != nil {
		return p.value.State, true
	}
	return state, false
}

// Corrections returns the counts for this player's avatar since the match began.
func (a *Avatars[S, I]) Corrections(m *Match) Corrections {
	return local[prediction[S, I]](m, a).corrections
}
