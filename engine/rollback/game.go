package rollback

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/rollback/internal/snapshot"
	"github.com/peerfray/peerfray/msgs"
)

const (
	// MaxLocal is the most players at one peer.
	MaxLocal = 4
	// MaxInput is the most bytes in an input. A full match's batch then still fits an action.
	MaxInput = 32

	leastRate, greatestRate = 10, 240
	greatestWindow          = 2400
	// greatestBatch is the most frames in one entry of the log, which otherwise gets ten a second.
	greatestBatch = 6

	// The names of a game's definitions end in these.
	inputsSuffix, framesSuffix, resultSuffix = ".inputs", ".frames", ".result"
)

// Rules describe a game whose state is an S, and in which each player gives an I every frame.
//
// S may hold whatever an [engine.State] may. I is booleans and sized integers, or structs and arrays
// of them. Peers whose rules differ must differ in the version given to [engine.NewGame].
type Rules[S any, I comparable] struct {
	// New returns the state before the first frame. The default is the zero value.
	New func() S
	// Step runs one frame. It runs many times for each, on the engine's goroutine too, so it must be
	// deterministic and touch nothing but its arguments. Another peer may send any value of I. If Step
	// panics, that is logged, and the frame changes nothing.
	Step func(*S, *Frame[I])
	// Predict guesses an input from that of the frame before. Missed counts the frames since the
	// last real one, from 1. It also fills in for a late player, so it must be deterministic. The
	// default repeats an input for half a second, and then gives the zero value.
	Predict func(last I, missed int) I

	// Rate is the frames a second: 10 to 240, and 60 by default.
	Rate int
	// Deadline is how many frames the host waits for an input. The default is a fifth of a second's.
	Deadline int
	// Window is how many frames a peer may run beyond the last settled one. The game then stands
	// still. The default is five seconds', which covers the longest wait for a new host.
	Window int
	// Floats allows floating-point numbers in the state. The game must then see to it that every
	// platform rounds alike.
	Floats bool
}

// Game is a rollback game's definition.
type Game[S any, I comparable] struct {
	rules  Rules[S, I]
	batch  int // frames in an entry
	kept   int // frames whose states a session keeps
	codec  codec[I]
	shape  *msgs.Shape
	layout *snapshot.Layout

	name     string
	engine   *rules.Game
	message  int // the kind that carries inputs
	state    *engine.State[settled[S, I]]
	settle   *engine.Action[batch]
	perform  *engine.Action[uint64]
	outcomes []outcome
}

// New defines a rollback game within a game, which may have other definitions beside it. As with
// those, a mistake is reported when a match starts.
func New[S any, I comparable](game *engine.Game, name string, r Rules[S, I]) *Game[S, I] {
	g := &Game[S, I]{rules: r.withDefaults(), name: name, engine: (*rules.Opaque)(game).Unwrap().Origin}
	g.batch = min(max(1, g.rules.Rate/10), greatestBatch)
	g.kept = min(g.rules.Window, g.rules.Deadline+g.rules.Rate*4/5)
	if err := g.check(); err != nil {
		g.mistake(err)
		return g
	}
	g.codec, g.layout = codec[I]{size: binary.Size(new(I))}, snapshot.LayoutOf(reflect.TypeFor[S]())
	g.message = len(g.engine.Messages)
	engine.NewMessage[packet](game, name+inputsSuffix, engine.Unreliable)
	g.defineSettling(game)
	g.defineResults()
	return g
}

func (g *Game[S, I]) mistake(err error) {
	g.engine.Mistakes = append(g.engine.Mistakes, fmt.Errorf("rollback game %q: %w", g.name, err))
}

func (r Rules[S, I]) withDefaults() Rules[S, I] {
	r.Rate = cmp.Or(r.Rate, 60)
	r.Deadline = cmp.Or(r.Deadline, r.Rate/5)
	r.Window = cmp.Or(r.Window, 5*r.Rate)
	if r.New == nil {
		r.New = func() (zero S) { return zero }
	}
	if hold := r.silentAfter(); r.Predict == nil {
		r.Predict = func(last I, missed int) (zero I) {
			if missed > hold {
				return zero
			}
			return last
		}
	}
	return r
}

// silentAfter is how many frames in a row are guessed before a player is [Player.Silent].
func (r Rules[S, I]) silentAfter() int { return r.Rate / 2 }

func (g *Game[S, I]) check() (err error) {
	r, longestName := &g.rules, msgs.MaxName-len(inputsSuffix)
	switch leastWindow := g.standInAge() + 2*g.batch; {
	case utf8.RuneCountInString(g.name) > longestName:
		return fmt.Errorf("its name has more than %d characters", longestName)
	case r.Step == nil:
		return errors.New("it needs a Step")
	case r.Rate < leastRate || r.Rate > greatestRate:
		return fmt.Errorf("its Rate is %d, and must be %d to %d", r.Rate, leastRate, greatestRate)
	case r.Deadline < 1 || r.Deadline > r.Rate:
		return fmt.Errorf("its Deadline is %d frames, and must be 1 to %d", r.Deadline, r.Rate)
	case r.Window < leastWindow || r.Window > greatestWindow:
		return fmt.Errorf("its Window is %d frames, and with this Deadline must be %d to %d", r.Window, leastWindow, greatestWindow)
	}
	if g.shape, err = msgs.ShapeOf(reflect.TypeFor[S]()); err != nil {
		return fmt.Errorf("its state: %w", err)
	}
	if g.shape.HasFloat() && !r.Floats {
		return fmt.Errorf("its state: %splatforms round floats differently, since arm64 fuses x*y + z and WebAssembly does not; "+
			"use package fixed, or set Rules.Floats", rules.PathToFloat(reflect.TypeFor[S]()))
	}
	return checkInput[I]()
}

func checkInput[I any]() error {
	t := reflect.TypeFor[I]()
	shape, err := msgs.ShapeOf(t)
	switch size := binary.Size(new(I)); {
	case err != nil:
		return fmt.Errorf("its input: %w", err)
	case shape.HasFloat():
		return fmt.Errorf("its input: %san input may hold no floats; round them to integers", rules.PathToFloat(t))
	case size < 0 || !plain(t):
		return fmt.Errorf("its input, %v, may hold only booleans and sized integers such as int8, in arrays and exported fields", t)
	case size > MaxInput:
		return fmt.Errorf("its input, %v, takes %d bytes, and the limit is %d", t, size, MaxInput)
	}
	return nil
}

// plain reports whether every field can be set. A shape does not look into a type that marshals itself.
func plain(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if !field.IsExported() || !plain(field.Type) {
				return false
			}
		}
	}
	return t.Kind() != reflect.Array || plain(t.Elem())
}

// Hash returns a digest of a state, which is the same on every platform.
func (g *Game[S, I]) Hash(state *S) uint64 {
	digest, _ := g.shape.Digest(state) // a state that cannot be encoded already fails every join and check
	return digest
}

// ticks returns how many frames fit in a match time.
func (g *Game[S, I]) ticks(at time.Duration) int {
	rate := time.Duration(g.rules.Rate)
	return int(at/time.Second*rate + at%time.Second*rate/time.Second)
}

// standInAge is how old a frame must be before a guest may settle it. A host that works has
// long done so by then, so a guest cannot slip in inputs of its own making.
func (g *Game[S, I]) standInAge() int { return g.rules.Deadline + 2*g.batch }
