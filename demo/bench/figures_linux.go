package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// sampleEvery is how often the age of a ship is taken, whether or not an update has come.
const sampleEvery = 10 * time.Millisecond

// traffic is a meter's reading.
type traffic struct{ game, transfer int64 }

type linkTraffic struct{ upOffered, upCarried, downOffered, downCarried traffic }

// snapshot is every machine's meters at a time, in Unix microseconds as that of an event is.
type snapshot struct {
	at    int64
	links []linkTraffic
	// busy and idle are the real machine's, in ticks. With no time to spare, a row measures the cores.
	busy, idle int64
}

func (n *network) snapshot() snapshot {
	read := func(m *meter) traffic { return traffic{m.game.Load(), m.transfer.Load()} }
	s := snapshot{at: time.Now().UnixMicro()}
	var user, nice, system int64
	text, _ := os.ReadFile("/proc/stat")
	_, _ = fmt.Sscanf(string(text), "cpu %d %d %d %d", &user, &nice, &system, &s.idle) // then both are zero
	s.busy = user + nice + system
	for _, m := range n.machines {
		s.links = append(s.links, linkTraffic{read(&m.up.offered), read(&m.up.carried), read(&m.down.offered), read(&m.down.carried)})
	}
	return s
}

// span is a measured time.
type span struct{ from, to snapshot }

// measure returns the span that a function took.
func (n *network) measure(wait func()) span {
	from := n.snapshot()
	wait()
	return span{from, n.snapshot()}
}

func (p span) holds(at int64) bool { return at >= p.from.at && at < p.to.at }
func (p span) seconds() float64    { return float64(p.to.at-p.from.at) / 1e6 }

// traffic returns the bytes that passed on a machine's link.
func (p span) traffic(machine int) linkTraffic {
	less := func(a, b traffic) traffic { return traffic{a.game - b.game, a.transfer - b.transfer} }
	a, b := p.to.links[machine], p.from.links[machine]
	return linkTraffic{less(a.upOffered, b.upOffered), less(a.upCarried, b.upCarried), less(a.downOffered, b.downOffered), less(a.downCarried, b.downCarried)}
}

func (p span) kilobits(bytes int64) float64 { return float64(bytes) * 8 / 1000 / p.seconds() }

func (p span) load() string {
	busy, idle := p.to.busy-p.from.busy, p.to.idle-p.from.idle
	return fmt.Sprintf("cores %d%% busy", 100*busy/max(1, busy+idle))
}

func (p span) uplink() string {
	t := p.traffic(subject)
	return fmt.Sprintf("offered %.0f carried %.0f kbit/s", p.kilobits(t.upOffered.game), p.kilobits(t.upCarried.game))
}

// delay is in microseconds. One that is open had not ended when the scenario did.
type delay struct {
	length int64
	open   bool
}

type delays []delay

// quantile is in milliseconds, by nearest rank, and is marked if open delays make it a lower bound.
func (d delays) quantile(q float64) string {
	if len(d) == 0 {
		return "none"
	}
	slices.SortFunc(d, func(a, b delay) int { return cmp.Compare(a.length, b.length) })
	upTo, mark := d[:int(math.Ceil(q*float64(len(d))))], ""
	if upTo.open() > 0 {
		mark = ">"
	}
	return fmt.Sprint(mark, upTo[len(upTo)-1].length/1000)
}

func (d delays) open() (count int) {
	for _, one := range d {
		if one.open {
			count++
		}
	}
	return count
}

func (d delays) usual() string {
	return fmt.Sprintf("p50 %s p95 %s", d.quantile(0.5), d.quantile(0.95))
}

func (d delays) tail() string {
	return fmt.Sprintf("p95 %s worst %s ms", d.quantile(0.95), d.quantile(1))
}

// actionTimes are those of the actions that some players submitted in a span. One that was refused
// or lost stays open.
func (s *stage) actionTimes(p span, machines ...int) (times delays) {
	now := time.Now().UnixMicro()
	for _, machine := range machines {
		confirmed := map[int64]int64{}
		for _, e := range s.events(machine, actionConfirmed) {
			confirmed[e.number] = e.at
		}
		for _, e := range s.events(machine, actionSubmitted) {
			if at, done := confirmed[e.number]; p.holds(e.at) {
				times = append(times, delay{cmp.Or(at, now) - e.at, !done})
			}
		}
	}
	return times
}

// drain gives the span's actions time to be confirmed, and the reports time to come in.
func (s *stage) drain(p span) {
	time.Sleep(2 * reportFlushTime)
	await(drainTime, func() bool { return s.actionTimes(p, s.players()...).open() == 0 })
}

// shipAges samples how long ago the subject published the ship that each other player has. For a
// player who has had none, the time since the first is an open delay.
func (s *stage) shipAges(p span) (ages delays) {
	published := s.events(subject, shipPublished)
	if len(published) == 0 {
		return nil
	}
	times := map[int64][]int64{}
	for _, e := range published {
		times[e.number] = append(times[e.number], e.at)
	}
	for _, machine := range s.others() {
		seen, born, none := s.events(machine, shipSeen), published[0].at, true
		for at := max(p.from.at, born); at < p.to.at; at += sampleEvery.Microseconds() {
			for ; len(seen) > 0 && seen[0].at <= at; seen = seen[1:] {
				for _, when := range times[seen[0].number] {
					if when <= seen[0].at {
						born, none = when, false
					}
				}
			}
			ages = append(ages, delay{at - born, none})
		}
	}
	return ages
}

// updateRate is the events of a kind that some players had, for each second and link of the subject's.
func (s *stage) updateRate(p span, kind byte, machines ...int) float64 {
	count := 0
	for _, machine := range machines {
		for _, e := range s.events(machine, kind) {
			if p.holds(e.at) {
				count++
			}
		}
	}
	return float64(count) / p.seconds() / float64(len(s.others()))
}

// hostsAt names whoever any player took for the host at a time.
func (s *stage) hostsAt(at int64) string {
	hosts := map[string]bool{}
	for _, machine := range s.players() {
		seen := slices.DeleteFunc(s.events(machine, hostSeen), func(e event) bool { return e.at > at })
		if len(seen) > 0 {
			hosts[playerName(int(seen[len(seen)-1].number%hostsInEpoch))] = true
		}
	}
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(hosts)), "+"), "none")
}

// upheaval covers the whole match. A handover counts as an election, and Left, Reset and Closed
// count once for each player who got them.
func (s *stage) upheaval(p span) string {
	counts, reigns, forks := map[byte]int{}, map[int64]bool{}, map[int64]bool{}
	for _, machine := range s.players() {
		for _, e := range s.ends[machine].reported() {
			switch counts[e.kind]++; e.kind {
			case hostSeen:
				reigns[e.number] = true
			case forkSeen:
				forks[e.number] = true
			}
		}
	}
	return fmt.Sprintf("elections %d forks %d left %d reset %d closed %d | host %s then %s | %s", max(0, len(reigns)-1), len(forks),
		counts[leftSeen], counts[resetSeen], counts[closedSeen], s.hostsAt(p.from.at), s.hostsAt(time.Now().UnixMicro()), p.load())
}

// playFigures say how the game went with the subject behind its link.
func (s *stage) playFigures(p span) string {
	weak, others := s.actionTimes(p, subject), s.actionTimes(p, s.others()...)
	return fmt.Sprintf("%s | ship age %s ms | actions: weak %s, others %s ms, %d of %d unconfirmed | updates/s out %.1f in %.1f | %s",
		p.uplink(), s.shipAges(p).usual(), weak.usual(), others.usual(), weak.open()+others.open(), len(weak)+len(others),
		s.updateRate(p, shipSeen, s.others()...), s.updateRate(p, updateArrived, subject), s.upheaval(p))
}

// actionTail says how long the players were held up.
func (s *stage) actionTail(p span) string {
	times := s.actionTimes(p, s.players()...)
	return fmt.Sprintf("actions %s, %d of %d unconfirmed", times.tail(), times.open(), len(times))
}
