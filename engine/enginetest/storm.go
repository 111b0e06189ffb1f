package enginetest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host"
)

const (
	stormTime = 16 * time.Second
	// idleTime is long enough for the game's timers to run out, and then for the beats to slow down.
	idleTime = 4500 * time.Millisecond
)

// Storm plays a match of 2 to 16 peers through faults chosen by the seed: crashes,
// quits, restarts, pauses, announced blocks, hidden tabs, partitions, one-way cuts, bad links, thin
// links with deep queues, a lost tracker, a corrupted state, changes of host and bans. In some
// storms the players idle for a while before a fault. Then the faults stop, and the match
// must settle. The seed also picks the network, the room, the silence limit and the seat hold,
// unless the options give them, and how little of the log is kept.
//
// It returns the first violation. Run the same seed with [Options.Trace] to read how
// it came about.
func Storm(game *engine.Game, options Options) (Report, error) {
	s := &storm{Sim: New(game, options)}
	if options.Network == (Conditions{}) {
		s.network.Conditions = s.someNetwork()
	}
	// Every size comes up, and small ones most: they are the commonest matches, and their quorums
	// have the most corners.
	size := 2 + s.random.IntN(pick(s, []int{2, 3, 4, 6, engine.MaxPlayers - 1}))
	s.shrinkLimits(size, options.MaxPlayers == 0)
	s.tracef("a storm of %d peers on %+v", size, s.network.Conditions)
	for range size {
		s.addPeer()
		_ = s.Run(s.upTo(200 * time.Millisecond)) // a violation stays in s.err
	}
	if s.random.IntN(8) == 0 {
		s.troubleOneFollower()
	} else {
		s.rage()
	}
	return s.calm()
}

// calm ends the faults. The match must then settle, with nobody put out of it without cause.
func (s *storm) calm() (Report, error) {
	s.over = true
	s.Heal()
	s.expelBanned()
	_ = s.Settle()
	for _, p := range s.peers {
		if p.run == nil || !p.run.core.Ready() {
			continue
		}
		if err := p.Err(); err != nil && !errors.Is(err, engine.ErrFull) && !slices.Contains(s.banned, p) {
			p.Fail(fmt.Errorf("put out of the match: %w", err))
		}
	}
	return s.report, s.err
}

type storm struct {
	*Sim
	over   bool
	banned []*Peer
}

// shrinkLimits brings within a storm's reach what a match otherwise takes minutes to come to.
func (s *storm) shrinkLimits(size int, anyRoom bool) {
	o := &s.options
	if anyRoom && s.random.IntN(4) == 0 {
		o.MaxPlayers = size
	}
	s.retain = pick(s, []int{0, 2, 16})
	o.SilenceLimit = cmp.Or(o.SilenceLimit, pick(s, []time.Duration{0, 0, 2 * time.Second, 5 * time.Second}))
	o.SeatHold = cmp.Or(o.SeatHold, pick(s, []time.Duration{0, 0, time.Second, 4 * time.Second}))
	s.tracker.reunites = o.SeatHold != 0
	s.tracef("limits: %d players, %d entries, silence %v, hold %v", o.MaxPlayers, s.retain, o.SilenceLimit, o.SeatHold)
}

func (s *storm) upTo(d time.Duration) time.Duration { return time.Duration(s.random.Int64N(int64(d))) }

// outage is as often shorter than the grace as longer, and now and then longer than
// the roster's patience.
func (s *storm) outage() time.Duration {
	return s.upTo(pick(s, []time.Duration{time.Second, host.ForkGrace, 2 * host.ForkGrace, 3 * host.SilenceLimit / 2}))
}

func pick[T any](s *storm, from []T) T { return from[s.random.IntN(len(from))] }

func (s *storm) someNetwork() Conditions {
	delay := pick(s, []time.Duration{time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond, 75 * time.Millisecond})
	return Conditions{
		Delay: delay, Jitter: s.upTo(2 * delay),
		Loss: pick(s, []float64{0, 0.01, 0.05, 0.2}), Burst: pick(s, []float64{0, 0, 0.3}), Duplicate: pick(s, []float64{0, 0.05}),
	}
}

func (s *storm) badLink() Conditions {
	return Conditions{Delay: s.upTo(200 * time.Millisecond), Jitter: s.upTo(200 * time.Millisecond), Loss: 0.3, Burst: 0.7, Duplicate: 0.1}
}

func (s *storm) addPeer() { s.Add(fmt.Sprintf("p%d", len(s.peers))) }

// later does something after a while, unless the storm is over by then.
func (s *storm) later(delay time.Duration, do func()) {
	s.network.After(delay, func() {
		if !s.over {
			do()
		}
	})
}

// troubleOneFollower checks that one peer's bad links cost nothing: nobody leaves, nothing forks
// and nothing is undone. Nor is the host deposed, unless there is no third to say that it works.
// The links never stay bad for as long as the grace.
func (s *storm) troubleOneFollower() {
	s.network.Conditions.Loss = min(s.network.Conditions.Loss, 0.01)
	if s.Settle() != nil || len(s.Peers()) < 2 {
		return
	}
	// A host that some reach only through the victim is rightly deposed.
	if err := s.Until(settleTime, s.fullyLinked); err != nil {
		s.Fail(fmt.Errorf("waiting for a link between each two peers: %w", err))
		return
	}
	leader, before := s.Host(), s.report
	epoch := leader.replica().Epoch()
	victim := pick(s, slices.DeleteFunc(s.Peers(), func(p *Peer) bool { return p == leader }))
	for range 3 {
		pick(s, []func(){
			func() { s.Partition(victim) },
			func() { s.Cut(leader, victim) },
			func() { s.Cut(victim, leader) },
			func() { victim.Pause(s.upTo(1500 * time.Millisecond)) },
		})()
		_ = s.Run(s.upTo(1500 * time.Millisecond))
		s.Heal()
		_ = s.Run(2 * time.Second)
	}
	switch after := s.report; {
	case after.Forks > before.Forks || after.Resets > before.Resets || after.Rejoins > before.Rejoins:
		s.Fail(fmt.Errorf("the bad links of %s cost a fork, a reset or a leave", victim.Name))
	case leader.replica().Epoch() != epoch && after.Elections-before.Elections > after.LoneTakeovers-before.LoneTakeovers:
		s.Fail(fmt.Errorf("the bad links of %s ended the epoch of %s", victim.Name, leader.Name))
	}
}

func (s *storm) fullyLinked() bool {
	for _, p := range s.Peers() {
		for _, other := range s.Peers() {
			if p != other && p.routeTo(other) != "direct" {
				return false
			}
		}
	}
	return true
}

func (s *storm) rage() {
	pace := pick(s, []time.Duration{time.Second, 3 * time.Second, 6 * time.Second})
	idles := s.random.IntN(4) == 0
	for end := s.Now() + stormTime; s.Now() < end && s.Run(s.upTo(pace)) == nil; {
		if s.quiet = idles && s.random.IntN(2) == 0; s.quiet {
			_ = s.Run(idleTime)
		}
		if peers := s.Peers(); len(peers) > 0 {
			s.strike(peers)
		}
	}
	s.quiet = false
	for _, p := range s.Peers() {
		if p.run.hidden {
			p.Hide(false)
		}
	}
}

func (s *storm) strike(peers []*Peer) {
	victim, other := pick(s, peers), pick(s, peers)
	if leader := s.Host(); leader != nil && s.random.IntN(2) == 0 {
		victim = leader
	}
	several := slices.DeleteFunc(slices.Clone(peers), func(p *Peer) bool { return p != victim && s.random.IntN(5) > 1 })
	pick(s, []func(){
		func() { s.crash(victim) },
		func() { s.crash(several...) },
		func() { s.quit(victim) },
		func() { s.quit(several...) },
		func() { s.crashDuringJoin() },
		func() { s.crashDuringTakeover() },
		func() { s.pauseDuringJoin() },
		func() { victim.LimitUplink(s.thinRate(), s.upTo(2*time.Second)) },
		func() { victim.LimitDownlink(s.thinRate(), s.upTo(2*time.Second)) },
		func() { s.later(s.outage(), s.Partition(victim)) },
		func() { s.later(s.outage(), s.Partition(several...)) },
		func() { s.later(s.outage(), s.Partition(several...)) },
		func() { s.later(s.outage(), s.Cut(victim, other)) },
		func() { s.cutSome(peers) },
		func() { victim.Pause(s.outage()) },
		func() { victim.Hide(!victim.run.hidden) },
		func() { victim.SetConditions(s.badLink()) },
		func() { victim.ChangeNetwork() },
		func() { s.ban(other) },
		func() { s.ban(several...) },
		func() { s.block(victim) },
		func() { s.block(several...) },
		func() { s.sleep(victim) },
		func() { s.loseTracker(several) },
		func() { s.corrupt(victim) },
		func() { s.moveHost(other) },
	})()
}

// spare reports whether the match would still have a player without this one.
func (s *storm) spare(p *Peer) bool {
	return p.Running() && slices.ContainsFunc(s.peers, func(o *Peer) bool {
		return o != p && o.Joined() && o.run.core.Playing() == nil
	})
}

func (s *storm) crash(victims ...*Peer) {
	for _, p := range victims {
		if s.spare(p) {
			p.Kill()
			s.maybeReturn(p)
		}
	}
}

func (s *storm) quit(victims ...*Peer) {
	for _, p := range victims {
		if s.spare(p) {
			s.tracef("%s quits", p.Name)
			p.Match.Leave()
			s.maybeReturn(p)
		}
	}
}

func (s *storm) maybeReturn(p *Peer) {
	if s.random.IntN(3) > 0 {
		s.later(s.outage(), func() {
			if !p.Running() {
				p.Restart()
			}
		})
	}
}

func (s *storm) crashHost() {
	if leader := s.Host(); leader != nil {
		s.crash(leader)
	}
}

func (s *storm) crashDuringJoin() {
	s.addPeer()
	c := s.network.Conditions
	s.later(s.upTo(30*(c.Delay+c.Jitter)), s.crashHost)
}

// pauseDuringJoin stops a newcomer for so long that the members forget it, while it remembers them.
func (s *storm) pauseDuringJoin() {
	s.addPeer()
	joiner, c := s.peers[len(s.peers)-1], s.network.Conditions
	s.later(s.upTo(30*(c.Delay+c.Jitter)), func() { joiner.Pause(6 * time.Second) })
}

// thinRate is from a little less than the peers' beats take to a little more than their play does.
func (s *storm) thinRate() int { return len(s.Peers()) * (1000 + s.random.IntN(4000)) }

// crashDuringTakeover kills the host, and then whoever next claims an epoch, at some
// point between the claim and its first entries.
func (s *storm) crashDuringTakeover() {
	leader := s.Host()
	if leader == nil {
		return
	}
	counter := leader.replica().Epoch().Counter
	s.crash(leader)
	var lieInWait func()
	lieInWait = func() {
		for _, p := range s.Peers() {
			if epoch := p.replica().Epoch(); epoch.Counter > counter && epoch.Host == p.ID() {
				s.later(s.upTo(5*s.network.Conditions.Delay+time.Millisecond), func() { s.crash(p) })
				return
			}
		}
		s.later(pollEvery, lieInWait)
	}
	lieInWait()
}

// cutSome leaves a partial mesh, with some links cut one way and some both.
func (s *storm) cutSome(peers []*Peer) {
	for range len(peers) {
		from, to, outage := pick(s, peers), pick(s, peers), s.outage()
		s.later(outage, s.Cut(from, to))
		if s.random.IntN(2) == 0 {
			s.later(outage, s.Cut(to, from))
		}
	}
}

// expelBanned ends whoever the founder has banned. A ban made on one side of a fork keeps
// that side from following the banned player's, which is right, and would never settle.
func (s *storm) expelBanned() {
	if len(s.banned) > 0 {
		_ = s.Run(host.ForkGrace)
	}
	for _, p := range s.banned {
		p.Kill()
	}
}

func (s *storm) ban(victims ...*Peer) {
	for _, p := range victims {
		if founder := s.peers[0]; founder.Joined() && p != founder {
			s.tracef("%s bans %s", founder.Name, p.Name)
			_, _ = founder.Match.Ban(p.ID()) // it may be leaving, or busy
			s.banned = append(s.banned, p)
			s.maybeReturn(p)
		}
	}
}

// block has peers load a level in a browser, which may take longer than they said.
func (s *storm) block(peers ...*Peer) {
	for _, p := range peers {
		if takes := s.outage(); !p.run.paused() {
			s.tracef("%s will block", p.Name)
			p.Match.WillBlock(pick(s, []time.Duration{takes / 2, takes, takes + time.Second}))
			p.Pause(takes)
		}
	}
}

// sleep shuts a laptop, whose network comes back some time after it wakes.
func (s *storm) sleep(p *Peer) {
	asleep, offline := s.outage(), s.outage()
	p.Pause(asleep)
	s.later(asleep+offline, s.Partition(p))
	s.later(asleep+offline, s.CutTracker(p))
}

// loseTracker also breaks one link, so that the mesh has to signal its replacement.
func (s *storm) loseTracker(peers []*Peer) {
	s.later(host.SilenceLimit, s.CutTracker(peers...))
	if link := pick(s, peers).run.node.LinkTo(pick(s, s.peers).run.address); link != nil {
		link.Close()
	}
}

func (s *storm) corrupt(p *Peer) {
	if p.Joined() {
		p.corrupt()
	}
}

func (s *storm) moveHost(to *Peer) {
	if founder := s.peers[0]; founder.Joined() {
		s.tracef("%s asks for %s as host", founder.Name, to.Name)
		_, _ = pick(s, []func(engine.PlayerID) (engine.Request, error){founder.Match.HandOver, founder.Match.PreferHost})(to.ID())
	}
}
