package arena

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

const (
	maxMines = 256
	mineLife = 2 * time.Minute
	// mineArming lets a mine's owner get away.
	mineArming = time.Second
)

// Mine is a mine that has been laid.
type Mine struct {
	ID        world.PickupID
	Owner     world.Seat
	At        space.Point
	ExpiresAt time.Duration
}

// Armed reports whether the mine would go off at a match time.
func (m Mine) Armed(now time.Duration) bool { return now >= m.ExpiresAt-mineLife+mineArming }

func (w *World) removeMines(gone func(Mine) bool) { w.Mines = slices.DeleteFunc(w.Mines, gone) }

func (w *World) mine(id world.PickupID) *Mine {
	if i := slices.IndexFunc(w.Mines, func(m Mine) bool { return m.ID == id }); i >= 0 {
		return &w.Mines[i]
	}
	return nil
}

func (w *World) canLayMine(at engine.Context, _ world.LayMine) error {
	return w.canUse(at, world.Mines)
}

// layMine makes room by removing the oldest. Mines are thus in the order in which they expire.
func (w *World) layMine(at engine.Context, lay world.LayMine) {
	w.spend(at, world.Spend{Item: world.Mines})
	w.Mines = append(w.Mines[max(0, len(w.Mines)+1-maxMines):], Mine{w.nextPickup(), SeatOf(at.Player), lay.At, at.Time + mineLife})
}

// queryDetonation passes the mine on, so that every ship near it can feel the blast.
func (w *World) queryDetonation(at engine.Context, detonate world.Detonate) (engine.Quote, error) {
	mine := w.mine(detonate.Mine)
	if mine == nil {
		return engine.Quote{}, cmp.Or(w.inPlay(at), error(ErrGone))
	}
	return engine.Quote{Position: positionOf(mine.At), Data: *mine}, w.inPlay(at)
}

func (w *World) detonate(_ engine.Context, detonate world.Detonate) {
	w.removeMines(func(m Mine) bool { return m.ID == detonate.Mine })
}
