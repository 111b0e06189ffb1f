package arena

import (
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/world"
)

// World is an arena's shared state.
type World struct {
	Levels []Level // the rotation
	Rules  world.Rules
	Net    world.NetSettings

	Phase Phase
	// PhaseEnds is when the phase does at the latest, or zero.
	PhaseEnds  time.Duration
	Round      uint32 // counts from one
	LevelIndex uint8

	Fighters [engine.MaxPlayers]Fighter // by seat
	Teams    [world.MaxTeams]Team

	Slots     []Slot // the level's items, then the flags or the bounty, then gifts
	Mines     []Mine
	Doors     []Doorway
	RearmAt   []time.Duration // by trigger
	Variables []int32
	Weather   []world.Weather // by room
	BountyDue time.Duration   // when its holder next scores, if it has one

	// LastPickup is the last id given out.
	LastPickup world.PickupID
	// News holds the latest announcements, the last of which has the number LastNews.
	News     []Announcement
	LastNews uint64
}

// Fighter is a player's part in the match. It waits with the player's seat.
type Fighter struct {
	ID       engine.PlayerID
	Present  bool
	Fighting bool // or else it watches
	Watched  bool // it has stopped fighting before
	Ready    bool
	Team     world.Team
	Bike     uint8

	// Score is the points won, less one for each time that it shot down itself or a team-mate.
	Score, Kills, Deaths int
	Stats                [world.Stats]int32
}

// Active reports whether the player has a ship in the round.
func (f *Fighter) Active() bool { return f.Present && f.Fighting }

// Team is a team's part in the round.
type Team struct {
	Score int
	// Goal is its place among the level's, plus one. It is zero until the team has a member.
	Goal uint8
}

// SeatOf returns a player's seat as the arena's messages name it.
func SeatOf(player engine.Player) world.Seat { return world.Seat(player.Seat + 1) }

// Level returns the level that is being played.
func (w *World) Level() *Level { return &w.Levels[w.LevelIndex] }

// Fighter returns whoever has a seat, or nil if nobody does.
func (w *World) Fighter(seat world.Seat) *Fighter {
	if seat == 0 || seat > engine.MaxPlayers || w.Fighters[seat-1].ID == (engine.PlayerID{}) {
		return nil
	}
	return &w.Fighters[seat-1]
}

// Find returns a player's seat, or zero.
func (w *World) Find(player engine.PlayerID) world.Seat {
	for i := range w.Fighters {
		if w.Fighters[i].ID == player {
			return world.Seat(i + 1)
		}
	}
	return 0
}

// Allies reports whether two seats are the same, or on one team.
func (w *World) Allies(a, b world.Seat) bool {
	return a == b || w.teamOf(a) != 0 && w.teamOf(a) == w.teamOf(b)
}

func (w *World) teamOf(seat world.Seat) world.Team {
	if f := w.Fighter(seat); f != nil {
		return f.Team
	}
	return 0
}

func (w *World) count(holds func(*Fighter) bool) (n int) {
	for i := range w.Fighters {
		if holds(&w.Fighters[i]) {
			n++
		}
	}
	return n
}

func (w *World) nextPickup() world.PickupID {
	w.LastPickup++
	return w.LastPickup
}

func (w *World) joined(at engine.Context) {
	f := &w.Fighters[at.Player.Seat]
	if f.ID != at.Player.ID {
		*f = Fighter{ID: at.Player.ID, Stats: startingStats}
	}
	f.Present = true
	w.arrangeTeams()
}

func (w *World) left(at engine.Context) {
	f := &w.Fighters[at.Player.Seat]
	f.Present, f.Ready = false, false
	w.returnItems(SeatOf(at.Player), at.Time)
	w.arrangeTeams()
	w.checkReady(at.Time)
}

func (w *World) released(at engine.Context) {
	w.Fighters[at.Player.Seat] = Fighter{}
	w.removeMines(func(m Mine) bool { return m.Owner == SeatOf(at.Player) })
}

// deadline returns the earliest time at which something happens by itself.
func (w *World) deadline() (earliest time.Duration, set bool) {
	consider := func(at time.Duration) {
		if at != 0 && (!set || at < earliest) {
			earliest, set = at, true
		}
	}
	consider(w.PhaseEnds)
	consider(w.BountyDue)
	for i := range w.Slots {
		consider(w.Slots[i].DueAt)
	}
	if len(w.Mines) > 0 {
		consider(w.Mines[0].ExpiresAt)
	}
	return earliest, set
}

func (w *World) tick(at engine.Context) {
	w.tickSlots(at)
	w.removeMines(func(m Mine) bool { return m.ExpiresAt <= at.Time })
	w.payBounty(at.Time)
	if w.PhaseEnds != 0 && w.PhaseEnds <= at.Time {
		w.nextPhase(at.Time)
	}
}
