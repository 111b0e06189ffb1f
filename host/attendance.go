package host

import (
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// playMeter sums the time that the players on this side have been present and awake, since the
// last check. Every peer keeps one, so that a new host logs the time that its election took too.
type playMeter struct {
	total   time.Duration
	countAt time.Duration
}

func (m *playMeter) count(players int, now time.Duration) {
	m.total, m.countAt = m.total+time.Duration(players)*(now-m.countAt), now
}

func (m *playMeter) take() (total time.Duration) {
	total, m.total = m.total, 0
	return total
}

// attendance is a peer's count of who is there.
type attendance struct {
	*node
	hears  uint8 // the members heard, this peer included
	play   playMeter
	checks uint64 // the history's count of them, as of the last step
}

func (a *attendance) step() {
	a.hears = 1
	playing := 1
	for m := range a.history.latest.Present {
		p := a.peers.run(&m.Contact)
		if p == nil || !p.up() {
			continue
		}
		p.aliveAt = max(p.aliveAt, a.now.Awake)
		if a.hears++; p.beat.Lineage == a.history.latest.Lineage {
			playing++
		}
	}
	if a.checks != a.history.checks {
		a.checks = a.history.checks
		a.play.take() // that check has logged it
	}
	a.play.count(playing, a.now.Awake)
}

// vouch takes an entry's word for who was there, so that a later host which cannot hear them
// itself still gives them the whole silence limit.
func (a *attendance) vouch(e *msgs.Entry) {
	alive := func(player msgs.PlayerID) {
		if p := a.peers.find(player); p != nil {
			p.aliveAt = max(p.aliveAt, a.now.Awake)
		}
	}
	switch {
	case e.Join != nil:
		alive(e.Join.Contact.Player)
	case e.Check != nil:
		alive(e.Epoch.Host)
		for _, seat := range e.Check.Succession {
			if m := a.history.ledger.Roster.atSeat(seat); m != nil {
				alive(m.Contact.Player)
			}
		}
	}
}

// restart is for a peer that has skipped entries, and so knows nothing of who has been silent.
func (a *attendance) restart() {
	a.play.take()
	for _, p := range a.peers {
		p.aliveAt = max(p.aliveAt, a.now.Awake)
	}
}
