package engine_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/engine/replay"
)

// walker goes right at a steady speed.
type walker struct {
	X     float64 `peerfray:"min=0,max=100000,step=0.125"`
	Speed float64 `peerfray:"min=0,max=512,step=1"`
}

func (w *walker) Pose() (p motion.Pose) {
	p.Position.X, p.Velocity.X = w.X, w.Speed
	return p
}
func (w *walker) SetPose(p motion.Pose) { w.X, w.Speed = p.Position.X, p.Velocity.X }

const walkSpeed = 100

type director struct {
	Sent  int
	Luck  rand.PCG
	Drawn []uint64 // one for each wave
}

// siege is a world of one wave of walkers, or more if the test asks.
type siege struct {
	*table
	game    *engine.Game
	walkers *engine.Entities[walker]
	loop    *engine.Loop[director]

	waves, size int
	frames      []int64 // run by anyone
	// What each peer has drawn of each walker, and the longest step back and forward between two draws.
	drawn      map[*enginetest.Peer]map[engine.EntityID]float64
	back, jump float64
}

func defineSiege(size int) *siege {
	s := &siege{game: engine.NewGame("siege", "1"), waves: 1, size: size, drawn: map[*enginetest.Peer]map[engine.EntityID]float64{}}
	s.walkers = engine.NewEntities[walker](s.game, "walker", engine.FollowHost).WithTake(nil)
	s.loop = engine.NewLoop(s.game, "world", 30, func() director { return director{Luck: *rand.NewPCG(1, 2)} })
	return s
}

func newSiege(t *testing.T, players, size int) *siege {
	s := defineSiege(size)
	s.start(t, s.game, players)
	return s
}

func (s *siege) start(t *testing.T, game *engine.Game, players int) {
	s.table = newTable(t, game, players, enginetest.Options{Network: internet, Rate: 60})
	s.frame = s.play
	s.pass(2 * time.Second)
	s.back, s.jump = 0, 0
}

func (s *siege) play(p *enginetest.Peer) {
	s.run(p)
	s.draw(p)
}

func (s *siege) run(p *enginetest.Peer) {
	m := p.Match
	s.ok(s.loop.Run(m, func(frame engine.Frame, d *director) error {
		if p == s.sim.Host() { // one that wakes from a hitch may not know yet, and what it does is refused
			s.frames = append(s.frames, frame.Number)
		}
		for ; d.Sent < s.waves; d.Sent++ {
			d.Drawn = append(d.Drawn, d.Luck.Uint64())
			for range s.size {
				_, _, err := s.walkers.Spawn(m, walker{Speed: walkSpeed})
				s.ok(err)
			}
		}
		return s.walkers.Update(m, func(e *engine.Entity[walker]) { e.Value.X += e.Value.Speed * frame.Length.Seconds() })
	}))
}

func (s *siege) draw(p *enginetest.Peer) {
	if s.drawn[p] == nil {
		s.drawn[p] = map[engine.EntityID]float64{}
	}
	for e := range s.walkers.Smoothed(p.Match) {
		if last, drawn := s.drawn[p][e.ID]; drawn && !s.hidden(p) {
			s.back, s.jump = max(s.back, last-e.Value.X), max(s.jump, e.Value.X-last)
		}
		s.drawn[p][e.ID] = e.Value.X
	}
}

func (s *siege) hidden(p *enginetest.Peer) bool { return p == s.peers[0] } // it is the one that tests trouble

func (s *siege) all(p *enginetest.Peer) []engine.Entity[walker] {
	return slices.Collect(s.walkers.All(p.Match))
}

func TestTheWorldOutlivesItsHost(t *testing.T) {
	faults := map[string]struct {
		strike func(s *siege, host *enginetest.Peer)
		within time.Duration // of virtual time
	}{
		"crash":      {func(_ *siege, host *enginetest.Peer) { host.Kill() }, 600 * time.Millisecond},
		"quit":       {func(_ *siege, host *enginetest.Peer) { host.Match.Leave() }, 300 * time.Millisecond},
		"hidden tab": {func(_ *siege, host *enginetest.Peer) { host.Hide(true) }, 300 * time.Millisecond},
		"no polling": {func(_ *siege, host *enginetest.Peer) { host.Freeze(true) }, 600 * time.Millisecond},
		"hitch":      {func(_ *siege, host *enginetest.Peer) { host.Pause(time.Second) }, 600 * time.Millisecond},
	}
	for name, fault := range faults {
		for players, company := range map[int]string{2: " of two", 4: " of four"} {
			t.Run(name+company, func(t *testing.T) {
				s := newSiege(t, players, 20)
				before, guests := s.all(s.peers[0]), s.peers[1:]
				s.must(len(before) == 20 && len(seen[engine.GainedHost](s.table, s.peers[0])) == 1, "the founder has %d walkers", len(before))
				fault.strike(s, s.peers[0])
				s.ok(s.sim.Until(fault.within, func() bool {
					return !slices.ContainsFunc(guests, func(p *enginetest.Peer) bool {
						return slices.ContainsFunc(s.all(p), func(e engine.Entity[walker]) bool {
							return e.Owner == s.peers[0].ID() || e.Value.X < before[0].Value.X+0.1*walkSpeed
						})
					})
				}))
				s.pass(3 * time.Second)
				successor := s.sim.Host()
				s.must(len(seen[engine.GainedHost](s.table, successor)) == 1, "the successor was not told")
				for _, p := range guests {
					same := slices.EqualFunc(before, s.all(p), func(a, b engine.Entity[walker]) bool { return a.ID == b.ID && b.Hosted && b.Owner == successor.ID() })
					s.must(same, "%s has %+v", p.Name, s.all(p))
				}
				const draw = walkSpeed / 60.0
				s.must(s.back < draw && s.jump < 4*draw, "a walker was drawn %.1f back, and %.1f forward", s.back, s.jump)
				s.must(slices.IsSorted(s.frames) && len(slices.Compact(slices.Clone(s.frames))) == len(s.frames), "a frame ran twice")
			})
		}
	}
}

func TestASuccessorThatDrawsBeforeItRunsTheLoopShowsNoJump(t *testing.T) {
	s := newSiege(t, 3, 2)
	s.frame = func(p *enginetest.Peer) {
		s.draw(p)
		s.run(p)
	}
	s.peers[0].Kill()
	s.pass(2 * time.Second)
	s.must(s.sim.Host() != nil && s.jump < 2*walkSpeed/60.0, "a walker was drawn %.1f forward", s.jump)
}

// A wave's streams take a while to start, and the others would draw a stale first value dashing to catch up.
func TestASpawnIsLoggedWhereTheFramesOfACatchUpLeftIt(t *testing.T) {
	s := defineSiege(600)
	s.waves = 0
	s.start(t, s.game, 4)
	s.frame = nil
	s.pass(200 * time.Millisecond)
	s.waves, s.frame = 1, s.play
	s.ok(s.sim.Until(time.Second, func() bool { return len(s.all(s.peers[1])) > 0 }))
	for _, e := range s.all(s.peers[1]) {
		s.must(e.Value.X > 0.15*walkSpeed, "a guest first has %+v", e)
	}
}

func TestSuccessorStartsFromTheNewestValueThatAnyoneHas(t *testing.T) {
	s := newSiege(t, 3, 1)
	host, deaf, witness := s.peers[0], s.peers[1], s.peers[2]
	s.expect(host, engine.OK)(host.Match.PreferHost(host.ID()))
	s.walkers.WithInterest(func(_ *engine.Match, _ walker, viewer engine.PlayerID) float64 {
		if viewer == witness.ID() {
			return 1
		}
		return 0
	})
	witness.Hide(true) // so that it is not the successor
	s.ok(s.sim.Until(5*time.Second, func() bool { return s.all(host)[0].Value.X-s.all(deaf)[0].Value.X > 0.2*walkSpeed }))
	last := s.all(host)[0].Value.X
	host.Kill()
	s.frame = nil
	s.ok(s.sim.Until(5*time.Second, func() bool { return len(seen[engine.GainedHost](s.table, deaf)) > 0 }))
	s.must(last-s.all(deaf)[0].Value.X < 0.08*walkSpeed, "the host had got to %v, and its successor starts from %v", last, s.all(deaf)[0].Value.X)
}

func TestPrivateStateReachesTheSuccessorAndASave(t *testing.T) {
	s := newSiege(t, 3, 2)
	s.peers[0].Kill()
	s.pass(2 * time.Second)
	s.waves = 2
	s.pass(time.Second)
	save, err := s.peers[2].Match.Save()
	s.ok(err)
	furthest := s.all(s.peers[2])[0].Value.X

	next := defineSiege(2)
	resumed, err := next.game.From(save)
	s.ok(err)
	next.waves = 3
	next.start(t, resumed, 2)
	luck, all := rand.NewPCG(1, 2), next.all(next.peers[1])
	drawn := next.loop.Private(next.peers[1].Match).Drawn
	s.must(slices.Equal(drawn, []uint64{luck.Uint64(), luck.Uint64(), luck.Uint64()}), "the generator gave %v", drawn)
	s.must(len(all) == 6 && all[0].Hosted && all[0].Value.X > furthest+walkSpeed, "saved at %v, and resumed as %+v", furthest, all)
}

func TestAWaveIsOneEntry(t *testing.T) {
	for size, entries := range map[int]int{200: 1, 2000: 3} {
		s := newSiege(t, 2, size)
		commits := slices.DeleteFunc(seen[engine.Confirmed](s.table, s.peers[1]), func(e engine.Confirmed) bool { return e.Kind != "world.commit" })
		s.must(len(commits) == entries && len(s.all(s.peers[1])) == size, "%d walkers came in %d entries", len(s.all(s.peers[1])), len(commits))
	}
}

func TestForkedWorldsBecomeOne(t *testing.T) {
	s := newSiege(t, 4, 3)
	mend := s.sim.Partition(s.peers[0])
	s.pass(time.Second)
	s.waves = 2
	s.pass(6 * time.Second)
	mend()
	s.settle()
	lost := s.all(s.peers[0])
	s.must(len(lost) == 6 && len(seen[engine.LostHost](s.table, s.peers[0])) == 1, "the old host has %+v", lost)
	for i, e := range s.all(s.sim.Host()) {
		s.must(e.ID == lost[i].ID && math.Abs(e.Value.X-lost[i].Value.X) < 0.1, "the host has %+v, and the old host %+v", e, lost[i])
	}
}

func TestNoFrameRunsInAPause(t *testing.T) {
	s := newSiege(t, 2, 1)
	m := s.peers[0].Match
	s.expect(s.peers[0], engine.OK)(m.Pause())
	s.pass(time.Second)
	ran := len(s.frames)
	s.pass(5 * time.Second)
	s.must(len(s.frames) == ran, "%d frames ran", len(s.frames)-ran)
	s.sent(m.Resume())
	s.pass(time.Second)
	s.must(s.frames[ran] == s.frames[ran-1]+1 && len(s.frames) <= ran+31, "frames %v followed %d", s.frames[ran:], s.frames[ran-1])
	s.must(m.Clock()-s.all(s.peers[1])[0].At < 200*time.Millisecond, "values are stamped with the match time")
}

func TestAPausedWorldIsDrawnWhereItStopped(t *testing.T) {
	s := newSiege(t, 3, 1)
	host := s.peers[0]
	s.sent(host.Match.Pause())
	s.pass(3 * time.Second)
	s.add()
	s.pass(2 * time.Second)
	stopped := s.all(host)[0]
	for _, p := range s.peers {
		drawn := s.drawn[p][stopped.ID]
		s.must(math.Abs(drawn-stopped.Value.X) < 0.2, "it stopped at %.1f, and %s draws it at %.1f", stopped.Value.X, p.Name, drawn)
	}
	s.sent(host.Match.Resume())
	s.pass(time.Second)
	const draw = walkSpeed / 60.0
	s.must(s.back < draw && s.jump < 4*draw, "it was drawn %.1f back, and %.1f forward", s.back, s.jump)
}

func TestAReplayShowsAPausedWorldWhereItStopped(t *testing.T) {
	s := newSiege(t, 2, 1)
	var file bytes.Buffer
	recorder, err := replay.Record(s.peers[1].Match, &file)
	s.ok(err)
	s.sent(s.peers[0].Match.Pause())
	s.pass(3 * time.Second)
	stopped := s.all(s.peers[1])[0]
	s.sent(s.peers[0].Match.Resume())
	s.pass(time.Second)
	s.ok(recorder.Close())

	recording, err := replay.Read(s.game, file.Bytes())
	s.ok(err)
	player, err := recording.Play()
	s.ok(err)
	s.ok(player.Advance(2 * time.Second))
	for range player.Match.Poll() {
	}
	shown := slices.Collect(s.walkers.Smoothed(player.Match))[0]
	s.must(shown.Value.X == stopped.Value.X, "it stopped at %v, and is shown at %v", stopped.Value.X, shown.Value.X)
}

func TestNoFrameRunsTwiceIfTheHostChangesInAPause(t *testing.T) {
	s := newSiege(t, 3, 1)
	admin := s.peers[0].Match
	s.sent(admin.Pause())
	s.pass(time.Second)
	ran := len(s.frames)
	s.sent(admin.HandOver(s.peers[1].ID()))
	s.pass(2 * time.Second)
	s.sent(admin.Resume())
	s.pass(time.Second)
	s.must(s.sim.Host() == s.peers[1] && s.frames[ran] == s.frames[ran-1]+1, "frame %d followed %d", s.frames[ran], s.frames[ran-1])
}

func TestOnlyTheHostSpawnsItsWorld(t *testing.T) {
	s := newSiege(t, 2, 1)
	guest := s.peers[1].Match
	_, _, err := s.walkers.Spawn(guest, walker{})
	s.must(errors.Is(err, engine.ErrNotHost), "got %v", err)
	s.must(errors.Is(s.walkers.Publish(guest, s.all(s.peers[1])[0].ID, walker{}), engine.ErrNotOwner), "a guest moved the host's walker")
}

func TestOwnerKeepsWhatIsTooSmallToSend(t *testing.T) {
	s := newSiege(t, 2, 1)
	s.frame = nil
	host, id := s.peers[0].Match, s.all(s.peers[0])[0].ID
	s.ok(s.walkers.Publish(host, id, walker{}))
	for range 1000 {
		s.ok(s.walkers.Update(host, func(e *engine.Entity[walker]) { e.Value.X += 0.01 }))
	}
	s.settle()
	s.must(s.all(s.peers[1])[0].Value.X == 10, "the guest has %+v", s.all(s.peers[1]))
}

func TestDespawnInAFrameShowsAtOnceAndYieldsToATake(t *testing.T) {
	s := newSiege(t, 2, 2)
	host, guest, all := s.peers[0], s.peers[1], s.all(s.peers[0])
	s.frame = nil
	s.sent(s.walkers.Take(guest.Match, all[0].ID))
	s.pass(55 * time.Millisecond) // the host has ordered it, and its game does not know
	s.ok(s.loop.Run(host.Match, func(engine.Frame, *director) error {
		return s.walkers.Update(host.Match, func(e *engine.Entity[walker]) { s.sent(s.walkers.Despawn(host.Match, e.ID)) })
	}))
	s.must(len(s.all(host)) == 0, "the host still has %+v", s.all(host))
	s.settle()
	for _, p := range s.peers {
		left := s.all(p)
		s.must(len(left) == 1 && left[0].ID == all[0].ID && left[0].Owner == guest.ID(), "%s has %+v", p.Name, left)
	}
}

func TestPrivateStateThatIsTooLargeIsAnErrorAndLosesNoSpawn(t *testing.T) {
	s := newSiege(t, 2, 1)
	s.frame = nil
	s.pass(100 * time.Millisecond)
	m := s.peers[0].Match
	err := s.loop.Run(m, func(_ engine.Frame, d *director) (err error) {
		if len(d.Drawn) == 1 {
			d.Drawn = slices.Repeat(d.Drawn, 4000)
			_, _, err = s.walkers.Spawn(m, walker{})
		}
		return err
	})
	s.settle()
	s.must(errors.Is(err, engine.ErrTooLarge) && len(s.all(s.peers[1])) == 2, "got %v, and %+v", err, s.all(s.peers[1]))
}
