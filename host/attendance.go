package host

import "time"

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
	hears uint8 // the members heard, this peer included
	play  playMeter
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
	a.play.count(playing, a.now.Awake)
}

// vouch takes a host's word that the players in some seats were following it, so that a successor
// which cannot hear them itself still gives them the whole silence limit.
func (a *attendance) vouch(seats []uint8) {
	for _, seat := range seats {
		if m := a.history.ledger.Roster.atSeat(seat); m != nil {
			if p := a.peers.find(m.Contact.Player); p != nil {
				p.aliveAt = max(p.aliveAt, a.now.Awake)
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
