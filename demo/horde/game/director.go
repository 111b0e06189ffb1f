package game

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Waves is how many a team must survive.
const Waves = 8

const (
	restTime = 3 * time.Second // before each wave
	// maxWave bounds a wave, however many play.
	maxWave = 200
)

// Phase is how far a round has got.
type Phase uint8

// The phases. Players may ask for a round in the Lobby, and after they have Won or Lost.
const (
	Lobby Phase = iota
	Resting
	Fighting
	Won
	Lost
)

func (p Phase) String() string { return [...]string{"lobby", "resting", "fighting", "won", "lost"}[p] }

// Idle reports whether no round is under way.
func (p Phase) Idle() bool { return p != Resting && p != Fighting }

// Director decides when the waves come. It is all that the host keeps besides its entities.
type Director struct {
	Round   int
	Phase   Phase
	Wave    int           // the one that is being fought, or rested for
	WaveAt  time.Duration // the match time at which the rest ends
	Crushed int           // by the ball, in this round
}

// world is what the host's rules see in one frame.
type world struct {
	heroes  []Hero
	enemies []Enemy
	ball    Ball
	resting bool
}

// direct moves the round on, and returns the wave that is due, if any.
func (d *Director) direct(now time.Duration, t *Tally, w *world) (wave []Enemy) {
	switch {
	case d.Round != t.Round:
		*d = Director{Round: t.Round, Phase: Resting, Wave: 1, WaveAt: now + restTime/2}
	case d.Phase == Resting && now >= d.WaveAt:
		d.Phase, wave = Fighting, muster(rand.New(rand.NewPCG(t.Seed, uint64(d.Wave))), d.Wave, len(w.heroes))
	case d.Phase != Fighting:
	case !slices.ContainsFunc(w.heroes, func(h Hero) bool { return !h.Down() }):
		d.Phase = Lost
	case len(w.enemies) > 0:
	case d.Wave == Waves:
		d.Phase = Won
	default:
		d.Phase, d.Wave, d.WaveAt = Resting, d.Wave+1, now+restTime
	}
	w.resting = d.Phase != Fighting
	return wave
}

// removes reports whether an enemy must go, because the ball has crushed it or the round is over.
func (d *Director) removes(e Enemy, w *world) bool {
	if d.Phase.Idle() || !w.ball.crushes(e) {
		return d.Phase.Idle()
	}
	d.Crushed++
	return true
}

// muster puts a wave in packs outside the arena. The further out a pack starts, the later it arrives.
func muster(random *rand.Rand, number, players int) []Enemy {
	const packSize = 8
	wave := make([]Enemy, min(maxWave, (4+5*number)*(1+players)))
	var pack Vec
	for i := range wave {
		if i%packSize == 0 {
			way := Heading(2 * math.Pi * random.Float64())
			edge := min(Width/2/math.Abs(way.X), Height/2/math.Abs(way.Y))
			pack = Middle.Add(way.Scale(edge + 110 + 2.5*float64(i)))
		}
		wave[i].Pos = pack.Add(Heading(2 * math.Pi * random.Float64()).Scale(60 * random.Float64()))
		switch luck := random.IntN(24); {
		case luck < number-1:
			wave[i].Breed = Darter
		case luck >= 24-number/2:
			wave[i].Breed = Brute
		}
	}
	return wave
}
