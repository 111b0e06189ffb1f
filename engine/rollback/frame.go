package rollback

import (
	"fmt"
	"runtime/debug"

	"github.com/peerfray/peerfray/engine"
)

// Frame is all that a step may know besides its state. It is good only during the step.
type Frame[I comparable] struct {
	// Number counts the frames from 1, with no gaps.
	Number int
	// Players are those who play this frame, in order of seat.
	Players []Player[I]
	// Left are those who played the last frame and do not play this one.
	Left []Player[I]

	emitted []any
}

// Player is one player in one frame.
type Player[I comparable] struct {
	// Seat is that of the player's peer, as in [engine.Player]. Local tells apart the players at one
	// peer, and is below [MaxLocal].
	Seat, Local int
	// Joined is true in the player's first frame, and again in the first after it has left.
	Joined bool
	// Silent is true once no input has come from the player for half a second, as after a crash or
	// while its tab is hidden. A game may let a bot play for it.
	Silent bool
	// Input is the player's, or a guess at it. Previous is that of the frame before.
	Input, Previous I
}

// Emit reports something that happened in this frame, such as a sound to play. The game gets it
// once from [Session.Effects], however often the frame is run. Equal values a few frames apart in
// two runs count as one effect, so leave out what a correction would change, such as a position.
// See also [Feed].
func (f *Frame[I]) Emit(effect any) { f.emitted = append(f.emitted, effect) }

// controls are what one peer gives for one frame: an input for each of its players, and none if it
// only watches. So joining and leaving are inputs too. The inputs from Count on are zero.
type controls[I comparable] struct {
	Count  uint8
	Inputs [MaxLocal]I
}

func controlsOf[I comparable](inputs []I) (c controls[I]) {
	c.Count = uint8(copy(c.Inputs[:], inputs))
	return c
}

// lineup is every seat's controls for one frame.
type lineup[I comparable] struct {
	Seats [engine.MaxPlayers]controls[I]
	// Missed counts, for a seat that plays, the frames in a row that have been guessed.
	Missed [engine.MaxPlayers]int32
	Silent [engine.MaxPlayers]bool
}

// stepsLike reports whether a step could not tell two lineups apart.
func (l *lineup[I]) stepsLike(other *lineup[I]) bool {
	return l.Seats == other.Seats && l.Silent == other.Silent
}

// follow makes the lineup that comes after another, guessing for each seat whose controls are nil.
// Predicting and settling both use it, so a peer that knows what the host knew guesses as the log does.
func (g *Game[S, I]) follow(next, last *lineup[I], given func(seat int) *controls[I]) {
	for seat := range next.Seats {
		switch c := given(seat); {
		case c != nil:
			next.Seats[seat], next.Missed[seat] = *c, 0
		case last.Seats[seat].Count == 0:
			next.Seats[seat], next.Missed[seat] = controls[I]{}, 0
		default:
			next.Missed[seat] = last.Missed[seat] + 1
			next.Seats[seat] = g.guess(last.Seats[seat], int(next.Missed[seat]))
		}
		next.Silent[seat] = int(next.Missed[seat]) > g.rules.silentAfter()
	}
}

func (g *Game[S, I]) guess(c controls[I], missed int) controls[I] {
	for i := range c.Count {
		c.Inputs[i] = g.rules.Predict(c.Inputs[i], missed)
	}
	return c
}

// step runs one frame on a state. It reuses the frame's memory, and leaves the effects in it.
func (g *Game[S, I]) step(state *S, f *Frame[I], number int, last, now *lineup[I]) {
	f.Number, f.Players, f.Left, f.emitted = number, f.Players[:0], f.Left[:0], f.emitted[:0]
	for seat := range now.Seats {
		was, is := &last.Seats[seat], &now.Seats[seat]
		for local := range max(was.Count, is.Count) {
			player := Player[I]{
				Seat: seat, Local: int(local), Joined: local >= was.Count, Silent: now.Silent[seat],
				Input: is.Inputs[local], Previous: was.Inputs[local],
			}
			if local < is.Count {
				f.Players = append(f.Players, player)
			} else {
				f.Left = append(f.Left, player)
			}
		}
	}
	g.rules.Step(state, f)
}

// tryStep is step, with a panic for an error. The frame has then emitted nothing, and the caller
// must put the state back.
func (g *Game[S, I]) tryStep(state *S, f *Frame[I], number int, last, now *lineup[I]) (err error) {
	defer func() {
		if raised := recover(); raised != nil {
			f.emitted, err = f.emitted[:0], fmt.Errorf("%v\n%s", raised, debug.Stack())
		}
	}()
	g.step(state, f, number, last, now)
	return nil
}
