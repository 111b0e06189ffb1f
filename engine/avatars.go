package engine

import (
	"cmp"
	"errors"
	"iter"
	"time"

	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/host"
)

const (
	// inputsSent is how many of a player's latest inputs each update holds, so that loss costs none.
	inputsSent = 16
	// inputWait is how long an avatar waits for a silent player, before it goes on with zero inputs.
	inputWait = 500 * time.Millisecond
	// inputLead is how many frames a player's clock may be ahead of the host's. So no player can
	// gain speed by sending more inputs than there have been frames.
	inputLead = 2
)

// Avatars gives each player who is no spectator a body of type S, which the host moves by the
// player's inputs of type I. The player runs the same steps ahead of the host, so its own avatar
// answers at once, and is corrected smoothly when the host knew better. Avatars follow the host
// as [FollowHost] entities do.
type Avatars[S any, I comparable] struct {
	bodies *Entities[avatar[S]]
	inputs *Stream[inputs[I]]
	rules  AvatarRules[S, I]
	frames frames
}

// AvatarRules say how an avatar starts and moves. If *S is a [motion.Body], it is drawn smoothly.
type AvatarRules[S, I any] struct {
	// Start returns a player's avatar as it enters the match. The default is the zero value.
	Start func(Player) S
	// Step moves an avatar on by one input. It runs on the host, and many times over on the player's
	// peer, so it must change nothing else and read only what never changes, such as the level.
	// Quantised fields are rounded after each step. The zero input must mean that no key is held.
	Step func(state *S, input I, length time.Duration)
}

// avatar is the entity's value.
type avatar[S any] struct {
	State S
	Frame uint16 // of the last input in State; it wraps
	// Seat and Tag say whose it is, in less room than an id.
	Seat uint8
	Tag  uint32
}

func (a *avatar[S]) Pose() motion.Pose        { return poseOf(&a.State) }
func (a *avatar[S]) SetPose(pose motion.Pose) { setPose(&a.State, pose) }

func (a *avatar[S]) belongsTo(m *host.Member) bool {
	return a.Seat == m.Seat && a.Tag == m.Contact.Player.Tag()
}

// inputs is what a player streams. Each stays in one place, so an update's delta is one input.
type inputs[I any] struct {
	Frame uint16 // of the newest
	Ring  [inputsSent]I
}

// unwrap returns the frame nearest to another that has these low bits.
func unwrap(frame uint16, near int64) int64 { return near + int64(int16(frame-uint16(near))) }

// NewAvatars defines avatars that move in a loop's frames, before its own step. Neither type may
// hold a slice, a map or a pointer; an input takes at most 15 bytes and a state 240. It also
// defines a kind of entity with its name, and the stream NAME.input.
func NewAvatars[S any, I comparable, P any](loop *Loop[P], name string, r AvatarRules[S, I]) *Avatars[S, I] {
	game := loop.state.game
	a := &Avatars[S, I]{NewEntities[avatar[S]](game, name, FollowHost), NewStream[inputs[I]](game, name+".input"), r, loop.frames}
	// A state is rounded at each step, and has the time of an input that has had to travel.
	a.bodies.channel.exact, a.bodies.channel.late = false, true
	a.inputs.WithInterest(func(m *Match, _ inputs[I], viewer PlayerID) float64 {
		if host, _ := m.Host(); viewer == host {
			return 1
		}
		return 0.25 // any other may be the next
	})
	switch {
	case r.Step == nil:
		game.mistake("avatars", name, errors.New("they need a Step rule"))
	case !a.bodies.channel.flat || !a.inputs.channel.flat:
		game.mistake("avatars", name, errors.New("a state or an input may hold no slice, map or pointer"))
	}
	loop.before = append(loop.before, a.advance)
	return a
}

// find returns a member's avatar, or a nil track.
func (a *Avatars[S, I]) find(m *Match, member *host.Member) (f *feed[avatar[S]], id EntityID, t *track[avatar[S]]) {
	if f = a.bodies.current(m); f == nil || member == nil {
		return nil, 0, nil
	}
	for _, id := range f.order {
		if t := f.entities[id]; t.visible(m) && t.value.belongsTo(member) {
			return f, id, t
		}
	}
	return f, 0, nil
}

// advance is the host's part: it gives each player an avatar, and takes each through its new inputs.
func (a *Avatars[S, I]) advance(m *Match, now Frame) (err error) {
	roster, book := &m.view.ledger.Roster, m.view.machine.Book()
	var wanted [MaxPlayers]EntityID
	for member := range roster.Present {
		switch f, id, t := a.find(m, member); {
		case book.GroupOf(member) == Spectators:
		case t == nil:
			fresh := avatar[S]{Frame: uint16(now.Number), Seat: member.Seat, Tag: member.Contact.Player.Tag()}
			if a.rules.Start != nil {
				fresh.State = a.rules.Start(playerOf(member))
			}
			id, _, failure := a.bodies.Spawn(m, a.round(f, fresh))
			wanted[member.Seat], err = id, cmp.Or(err, failure)
		default:
			wanted[member.Seat], err = id, cmp.Or(err, a.publish(m, id, a.obey(m, member, t.value, now.Number)))
		}
	}
	for e := range a.bodies.All(m) {
		if wanted[e.Value.Seat%MaxPlayers] != e.ID && e.Owner == m.Self() {
			_, failure := a.bodies.Despawn(m, e.ID)
			err = cmp.Or(err, failure)
		}
	}
	return err
}

// obey runs each input that has come since the last, so the host takes the very steps that the player did.
func (a *Avatars[S, I]) obey(m *Match, member *host.Member, value avatar[S], now int64) avatar[S] {
	f, waited := a.bodies.channel.feed(m), int64(inputWait/a.frames.length)
	frame := unwrap(value.Frame, now)
	if frame > now+inputLead || frame < now-4*waited-inputsSent { // it comes from a save, or a world long stopped
		frame = now - waited
	}
	var sent inputs[I]
	newest := frame
	if t := a.inputs.track(m, member.Contact.Player); t != nil && m.polledClock-t.at < 4*inputWait {
		sent, newest = t.value, unwrap(t.value.Frame, now)
	}
	for until := max(min(newest, now+inputLead), now-waited); frame < until; {
		var input I
		if frame++; frame <= newest {
			input = sent.Ring[uint16(max(frame, newest-inputsSent+1))%inputsSent] // the oldest stands in for any before it
		}
		value = a.step(f, value, input)
	}
	value.Frame = uint16(frame)
	return value
}

func (a *Avatars[S, I]) step(f *feed[avatar[S]], value avatar[S], input I) avatar[S] {
	f.scratch = value
	a.rules.Step(&f.scratch.State, input, a.frames.length)
	return a.round(f, f.scratch)
}

// round returns a value as the wire leaves it, which is all that a player has to go on from.
func (a *Avatars[S, I]) round(f *feed[avatar[S]], value avatar[S]) avatar[S] {
	if _, err := f.encode(value); err != nil {
		return value // publishing it will say why
	}
	return f.scratch
}

// publish gives a state the time of its input, so that it is drawn evenly however the inputs came.
func (a *Avatars[S, I]) publish(m *Match, id EntityID, value avatar[S]) error {
	defer func(clock time.Duration) { m.frame.clock = clock }(m.frame.clock)
	m.frame.clock = a.frames.clockOf(m, unwrap(value.Frame, a.frames.at(m, m.frame.clock)))
	f := a.bodies.channel.feed(m)
	return f.publish(m, f.entities[id], id, value)
}

// Update lets a loop's step change each avatar, to push it or hurt it. Its player cannot predict
// that, and sees it a round trip later. Outside a frame it returns [ErrNotHost].
func (a *Avatars[S, I]) Update(m *Match, change func(Player, *S)) (err error) {
	if m.frame == nil {
		return ErrNotHost
	}
	var value avatar[S]
	for member := range m.view.ledger.Roster.Present {
		if f, id, t := a.find(m, member); t != nil {
			value = t.value
			change(playerOf(member), &value.State)
			err = cmp.Or(err, a.publish(m, id, a.round(f, value)))
		}
	}
	return err
}

// All yields each avatar as the host last had it, in order of seat.
func (a *Avatars[S, I]) All(m *Match) iter.Seq2[Player, Sample[S]] {
	return func(yield func(Player, Sample[S]) bool) { a.each(m, false, yield) }
}

// Smoothed is [Avatars.All] for drawing. This player's own is predicted up to the present, with
// its corrections blended in, and the others are a little in the past.
func (a *Avatars[S, I]) Smoothed(m *Match) iter.Seq2[Player, Sample[S]] {
	return func(yield func(Player, Sample[S]) bool) { a.each(m, true, yield) }
}

func (a *Avatars[S, I]) each(m *Match, smooth bool, yield func(Player, Sample[S]) bool) {
	for member := range m.seen().ledger.Roster.Present {
		f, _, t := a.find(m, member)
		if t == nil {
			continue
		}
		s := f.sample(m, t, smooth)
		if smooth && member.Contact == m.view.self {
			if p := a.predict(m); p != nil {
				s.Value.State, s.At = a.draw(m, p), m.polledClock
			}
		}
		if !yield(playerOf(member), Sample[S]{s.Value.State, s.At, s.Age}) {
			return
		}
	}
}

// Seen returns a player's avatar as the host has it, for use in [Rules.Admit].
func (a *Avatars[S, I]) Seen(at Admission, player PlayerID) (state S, ok bool) {
	if member := at.moment.Roster.Find(player); member != nil {
		for e := range a.bodies.AllSeen(at) {
			if e.Value.belongsTo(member) {
				return e.Value.State, true
			}
		}
	}
	return state, false
}
