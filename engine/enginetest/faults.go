package enginetest

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/transport/sim"
)

// Kill stops the peer without a word to anyone, as SIGKILL does.
func (p *Peer) Kill() {
	if !p.Running() {
		return
	}
	s := p.sim
	s.tracef("%s is killed", p.Name)
	if p.replica().Hosts() {
		for _, other := range s.peers {
			if other.Running() && !other.Joined() {
				s.report.InterruptedJoins++
			}
		}
	}
	p.run.stopped = true
	for i, pause := range p.pauses {
		p.pauses[i] = span{min(pause.from, s.Now()), min(pause.to, s.Now())}
	}
	p.run.node.Crash()
}

// Restart kills the peer if it is running, and starts it again with the same identity
// and nothing else.
func (p *Peer) Restart() {
	p.Kill()
	p.start()
}

// Pause freezes the peer's whole program for a while. What is sent to it waits.
func (p *Peer) Pause(d time.Duration) {
	p.sim.tracef("%s is paused for %v", p.Name, d.Truncate(time.Millisecond))
	pause := span{max(p.run.pausedUntil, p.sim.Now()), max(p.run.pausedUntil, p.sim.Now()+d)}
	p.run.pausedUntil, p.pauses = pause.to, append(p.pauses, pause)
}

// Hide hides or shows the peer's tab. While it is hidden the peer is away and its
// timers fire once a second, though packets still wake it.
func (p *Peer) Hide(hidden bool) {
	p.sim.tracef("%s is hidden: %t", p.Name, hidden)
	p.run.hidden = hidden
	p.Match.SetAway(hidden)
}

// ChangeNetwork breaks all of the peer's links for good. New ones can be made.
func (p *Peer) ChangeNetwork() {
	p.sim.tracef("%s changes network", p.Name)
	p.run.node.DropLinks()
}

// SetConditions changes every path to and from the peer's current run, until [Sim.Heal].
func (p *Peer) SetConditions(conditions Conditions) {
	s := p.sim
	s.tracef("%s has a network of %+v", p.Name, conditions)
	for _, other := range s.peers {
		s.network.Path(p.run.address, other.run.address).Conditions = &conditions
		s.network.Path(other.run.address, p.run.address).Conditions = &conditions
	}
}

// LimitUplink has all that the peer's current run sends go through a modem, until [Sim.Heal]. The
// modem carries so many bytes a second, and drops what would wait longer than queue.
func (p *Peer) LimitUplink(rate int, queue time.Duration) {
	p.sim.tracef("%s has an uplink of %d bytes a second, with a queue of %v", p.Name, rate, queue)
	p.uplink().Rate, p.uplink().Queue = rate, queue
}

// LimitDownlink is [Peer.LimitUplink] for all that the peer receives.
func (p *Peer) LimitDownlink(rate int, queue time.Duration) {
	p.sim.tracef("%s has a downlink of %d bytes a second, with a queue of %v", p.Name, rate, queue)
	downlink := p.sim.network.Downlink(p.run.address)
	downlink.Rate, downlink.Queue = rate, queue
}

func (p *Peer) uplink() *sim.Bottleneck { return p.sim.network.Uplink(p.run.address) }

// Cut stops packets from one peer to another, in that direction only, until mend or
// [Sim.Heal] is called.
func (s *Sim) Cut(from, to *Peer) (mend func()) {
	return s.cut([][2]*Peer{{from, to}}, from.Name+" -> "+to.Name)
}

// Partition cuts the peers named off from all the others that have been added, in both
// directions, until mend or [Sim.Heal] is called.
func (s *Sim) Partition(side ...*Peer) (mend func()) {
	var pairs [][2]*Peer
	var names string
	for _, inside := range side {
		names += inside.Name + " "
		for _, outside := range s.peers {
			if !slices.Contains(side, outside) {
				pairs = append(pairs, [2]*Peer{inside, outside}, [2]*Peer{outside, inside})
			}
		}
	}
	return s.cut(pairs, names+"| the rest")
}

// CutTracker keeps the peers named from reaching the tracker, until mend or [Sim.Heal] is called.
// They can then open links only to those with whom the mesh can carry their signalling.
func (s *Sim) CutTracker(peers ...*Peer) (mend func()) {
	cuts := s.tracker.cuts // Heal replaces the map, which makes a later mend harmless
	change := func(verb string, by int) {
		for _, p := range peers {
			s.tracef("%s: %s | the tracker", verb, p.Name)
			cuts[p] += by
		}
	}
	change("cut", 1)
	return func() { change("mended", -1) }
}

func (s *Sim) cut(pairs [][2]*Peer, name string) (mend func()) {
	cuts := s.cuts // Heal replaces the map, which makes a later mend harmless
	change := func(verb string, by int) {
		s.tracef("%s: %s", verb, name)
		for _, pair := range pairs {
			cuts[pair] += by
			s.applyCut(pair[0], pair[1])
		}
	}
	change("cut", 1)
	return func() { change("mended", -1) }
}

func (s *Sim) applyCut(from, to *Peer) {
	if from.run != nil && to.run != nil {
		s.network.Path(from.run.address, to.run.address).Cut = s.cuts[[2]*Peer{from, to}] > 0
	}
}

// applyCuts carries a peer's cuts over to its new address.
func (s *Sim) applyCuts(p *Peer) {
	for _, other := range s.peers {
		s.applyCut(p, other)
		s.applyCut(other, p)
	}
}

// Heal mends every cut, returns every path to the network's conditions, and lifts every limit on
// an uplink or a downlink.
func (s *Sim) Heal() {
	s.tracef("the network heals")
	s.cuts, s.tracker.cuts = map[[2]*Peer]int{}, map[*Peer]int{}
	s.network.Heal()
}

// Freeze stops or restarts the peer's game loop, as loading a level would in a native program.
// Its protocol runs on. In a browser that is a [Peer.Pause].
func (p *Peer) Freeze(frozen bool) { p.run.frozen = frozen }

// corrupt makes the peer's state differ from the others', in a part that no rule reads.
func (p *Peer) corrupt() {
	p.sim.tracef("%s is corrupted", p.Name)
	p.sim.checker.corrupted = true
	p.replica().Ledger().Roster.Settings.Name = "corrupted at " + p.Name
}
