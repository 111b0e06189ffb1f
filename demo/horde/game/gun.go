package game

import "time"

const (
	boltSpeed    = 640
	boltLifetime = 600 * time.Millisecond
	boltRange    = boltSpeed * float64(boltLifetime) / float64(time.Second)
	boltRadius   = 4

	// One kill in gemOdds leaves a gem, which a hero picks up from gemReach.
	gemOdds  = 7
	gemReach = 30
	// gemsPerLevel is how many gems make a gun faster.
	gemsPerLevel = 5
	// TopLevel is that of the fastest gun.
	TopLevel = 6
)

// Gem is the loot.
type Gem struct {
	Pos Vec `peerfray:"min=0,max=1024,step=1"`
}

// Bolt flies straight, so its value never changes: each peer works out where it is.
type Bolt struct {
	From  Vec `peerfray:"min=0,max=1024,step=0.5"`
	Aim   uint8
	Fired time.Duration // on the match's clock
}

// At returns where the bolt is at a time.
func (b Bolt) At(now time.Duration) Vec {
	flown := HeroRadius + boltSpeed*max(0, now-b.Fired).Seconds()
	return b.From.Add(Heading(b.Facing()).Scale(flown))
}

// Facing returns the bolt's direction in radians.
func (b Bolt) Facing() float64 { return Hero{Aim: b.Aim}.Facing() }

// Level returns how good a gun the gems have made, from 0 to [TopLevel].
func (s Score) Level() int { return min(s.Gems/gemsPerLevel, TopLevel) }

func (s Score) reload() time.Duration {
	return 300*time.Millisecond - time.Duration(s.Level())*30*time.Millisecond
}
