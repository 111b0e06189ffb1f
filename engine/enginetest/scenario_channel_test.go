package enginetest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func letters(s *scene, p *Peer) (found []letter) {
	for _, e := range seen[engine.Received](s, p) {
		if l, ok := e.Value.(letter); ok {
			found = append(found, l)
		}
	}
	return found
}

func (s *scene) cutBoth(a, b *Peer) {
	s.Cut(a, b)
	s.Cut(b, a)
}

// letterOfSize returns a letter whose encoding is exactly size bytes.
func letterOfSize(size int) letter {
	for body := size; ; body-- {
		l := letter{Body: noise(body)}
		if encoded, _ := msgs.MustShape[letter]().Encode(&l); len(encoded) <= size {
			return l
		}
	}
}

func TestMessagesAroundEverySizeBoundaryArriveIntact(t *testing.T) {
	for _, relayed := range []bool{false, true} {
		s, peers := newScene(t, 3, Options{Network: Conditions{Delay: 25 * time.Millisecond, Loss: 0.02}})
		if relayed {
			s.cutBoth(peers[0], peers[1])
		}
		for _, boundary := range []int{16 << 10, 64 << 10, 256 << 10, core.MaxMessage} {
			for size := boundary - 1; size <= boundary+1; size++ {
				sent := letterOfSize(size)
				clear(s.events)
				err := s.game.letter.Send(peers[0].Match, sent, peers[1].ID())
				if size > core.MaxMessage {
					s.must(errors.Is(err, engine.ErrTooLarge), "%d bytes gave %v", size, err)
					sent = letterOfSize(10)
					err = s.game.letter.Send(peers[0].Match, sent, peers[1].ID())
				}
				s.ok(err)
				s.ok(s.Until(time.Minute, func() bool { return len(letters(s, peers[1])) > 0 }))
				s.must(bytes.Equal(letters(s, peers[1])[0].Body, sent.Body), "%d bytes arrived altered", size)
			}
		}
		s.must(s.Report().Elections == 0, "a large message caused an election")
	}
}

func TestSnapshotsAroundEverySizeBoundaryArriveIntact(t *testing.T) {
	s, peers := newScene(t, 2, Options{Network: internet, Rate: 5})
	s.checker.skipDigests = true
	for _, boundary := range []int{16 << 10, 64 << 10, 256 << 10, 4 << 20} {
		for size := boundary - 1; size <= boundary+1; size++ {
			for {
				snapshot, err := peers[0].replica().Ledger().Snapshot()
				s.ok(err)
				if len(snapshot) >= size {
					break
				}
				for missing, n := size-len(snapshot), 0; missing > 0 && n < 60; n++ {
					ink := min(missing, msgs.MaxAction-16)
					_, err := s.game.scribble.Submit(peers[0].Match, scribble{noise(ink)})
					s.ok(err)
					missing -= ink
				}
				s.ok(s.Settle())
			}
			added, err := s.Start(fmt.Sprint("for ", size))
			s.ok(err)
			s.must(added[0].Joined() && bytes.Equal(s.game.table.Get(added[0].Match).Paper, s.game.table.Get(peers[0].Match).Paper),
				"a snapshot of %d bytes: %v", size, added[0].Err())
			added[0].Match.Leave()
			s.ok(s.Settle())
		}
	}
	s.must(s.Report().Elections == 0, "a large snapshot caused an election")
}

// greeter writes to each player the moment that it appears.
type greeter struct {
	recorder
	count int
}

func (g greeter) Handle(event engine.Event) {
	g.recorder.Handle(event)
	if e, ok := event.(engine.Joined); ok && e.Player.ID != g.peer.ID() {
		for number := range g.count {
			g.scene.ok(g.scene.game.letter.Send(g.peer.Match, letter{Number: number}, e.Player.ID))
		}
	}
}

func TestMessagesSentTheMomentAPeerAppearsFollowItsJoin(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, _ := newScene(t, 0, Options{Seed: seed, Network: Conditions{Delay: 20 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.1}})
		s.options.Play = func(p *Peer) Player { return greeter{recorder{s, p}, 100} }
		peers, err := s.Start("a", "b", "c", "d")
		s.ok(err)
		for _, p := range peers {
			s.ok(s.Until(10*time.Second, func() bool { return len(letters(s, p)) == 300 }))
			next := map[engine.PlayerID]int{}
			for _, event := range s.events[p] {
				switch e := event.(type) {
				case engine.Joined:
					next[e.Player.ID] = 0
				case engine.Received:
					want, joined := next[e.From]
					s.must(joined && e.Value.(letter).Number == want, "got %+v; joined %t, want %d", e.Value, joined, want)
					next[e.From]++
				}
			}
		}
	})
}

func TestLastMessagesArriveBeforeTheGoodbye(t *testing.T) {
	forSeeds(t, 10, func(seed uint64) {
		s, peers := newScene(t, 3, Options{Seed: seed, Network: Conditions{Delay: 20 * time.Millisecond, Jitter: 40 * time.Millisecond}})
		s.ok(s.game.letter.Broadcast(peers[1].Match, letter{Number: 1}))
		peers[1].Match.Leave()
		s.ok(s.Until(2*time.Second, func() bool { return len(seen[engine.Left](s, peers[2])) > 0 }))
		s.must(len(letters(s, peers[2])) == 1, "the message was lost or late")
	})
}

// move publishes a rising count at a rate, for a while.
func (s *scene) move(p *Peer, step *uint32, hertz int, d time.Duration, each func()) {
	s.t.Helper()
	for end := s.Now() + d; s.Now() < end; {
		*step++
		s.ok(s.game.position.Publish(p.Match, position{*step}))
		s.ok(s.Run(time.Second / time.Duration(hertz)))
		each()
	}
}

func (s *scene) positionOf(p, seenBy *Peer) uint32 {
	sample, _ := s.game.position.Get(seenBy.Match, p.ID())
	return sample.Value.Step
}

func TestMovementNeverWaitsOnAnElection(t *testing.T) {
	s, peers := newScene(t, 4, Options{Network: internet, Rate: 60})
	var step uint32
	s.move(peers[1], &step, 60, time.Second, func() {})
	peers[0].Kill()
	peers[3].Kill() // no majority: a fork follows
	s.move(peers[1], &step, 60, 6*time.Second, func() {
		s.must(step-s.positionOf(peers[1], peers[2]) <= 5, "step %d shows as %d", step, s.positionOf(peers[1], peers[2]))
	})
	s.must(s.Report().Forks == 1, "report %+v", s.Report())
}

func TestOutageEndsInCurrentPositionsAndNoStaleOnes(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet, Rate: 60})
	var step uint32
	s.move(peers[1], &step, 60, time.Second, func() {})
	s.Partition(peers[1])
	s.move(peers[1], &step, 60, 3*time.Second, func() {})
	s.Heal()
	frozen := s.positionOf(peers[1], peers[2])
	s.move(peers[1], &step, 60, time.Second, func() {
		shown := s.positionOf(peers[1], peers[2])
		s.must(shown == frozen || step-shown <= 5, "step %d shows as %d", step, shown)
	})
	s.must(s.positionOf(peers[1], peers[2]) != frozen, "the position is still frozen")
}

func TestStreamsSurviveSequenceWrapAndAnHourOfStillness(t *testing.T) {
	t.Parallel()
	s, peers := newScene(t, 2, Options{Network: Conditions{Delay: 5 * time.Millisecond, Jitter: 30 * time.Millisecond, Duplicate: 0.1}, Rate: 100})
	var step uint32
	const pastWrap = (1<<16 + 2000) * time.Second / 100
	s.move(peers[0], &step, 100, pastWrap, func() {
		s.must(step-s.positionOf(peers[0], peers[1]) <= 10, "step %d shows as %d", step, s.positionOf(peers[0], peers[1]))
	})
	s.must(peers[1].Match.Stats().Drops["late"] > 0, "no frame was ever late")
	s.options.Rate = 1
	s.ok(s.Run(time.Hour))
	s.move(peers[0], &step, 1, time.Second, func() {})
	s.ok(s.Until(2*time.Second, func() bool { return s.positionOf(peers[0], peers[1]) == step }))
}

func TestNearlyEveryUnreliableMessageSurvivesHeavyLossAndNoneDoubles(t *testing.T) {
	s, peers := newScene(t, 2, Options{Network: internet})
	s.network.Conditions.Loss, s.network.Conditions.Duplicate = 0.2, 0.1
	const count = 3000
	for number := range count {
		s.ok(s.game.spark.Broadcast(peers[0].Match, spark{Number: number}))
		s.ok(s.Run(70 * time.Millisecond))
	}
	got := seen[engine.Received](s, peers[1])
	for i := range got[1:] {
		s.must(got[i+1].Value.(spark).Number > got[i].Value.(spark).Number, "%v came after %v", got[i+1].Value, got[i].Value)
	}
	s.must(len(got) >= count*99/100, "%d of %d arrived", len(got), count)
}

func TestGameThatStopsPollingCatchesUpWithoutBeingDropped(t *testing.T) {
	s, peers := newScene(t, 3, Options{})
	s.checker.skipDigests = true
	peers[2].Freeze(true)
	s.ok(s.game.letter.Send(peers[0].Match, letter{Number: 7}, peers[2].ID()))
	for range core.MaxUnpolledEntries/500 + 1 {
		for range 500 {
			_, err := s.game.scribble.Submit(peers[1].Match, scribble{[]byte{1}})
			s.ok(err)
		}
		s.ok(s.Until(5*time.Second, func() bool { return peers[1].replica().OpenRequests() == 0 }))
	}
	s.ok(s.Until(5*time.Second, func() bool { return peers[2].replica().Ledger().Mark.Index > core.MaxUnpolledEntries+100 }))
	peers[2].Freeze(false)
	s.ok(s.Settle())
	s.must(len(seen[engine.CaughtUp](s, peers[2])) == 1 && len(letters(s, peers[2])) == 1 && len(seen[engine.Left](s, peers[0])) == 0,
		"caught up %v, letters %v", seen[engine.CaughtUp](s, peers[2]), letters(s, peers[2]))
}

func TestPartialMeshRelaysAndReroutes(t *testing.T) {
	forSeeds(t, 8, func(seed uint64) {
		s, peers := newScene(t, 5, Options{Seed: seed, Network: Conditions{Delay: 20 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02}})
		a, b, c, d, other := peers[1], peers[2], peers[3], peers[4], peers[0]
		if seed%2 == 0 {
			a, other = other, a // A is the host
		}
		secret := []byte("for B's eyes only")
		s.network.Tap = func(from, to transport.Address, _ transport.Channel, packet []byte) {
			s.must(to == b.run.address && from == a.run.address || !bytes.Contains(packet, secret), "%s can read what it relays", to)
		}
		s.cutBoth(a, b)
		s.cutBoth(other, b)
		mendD := s.Cut(d, b) // so that C is the only relay at first
		var step uint32
		sent := 0
		talk := func(d time.Duration) {
			s.move(a, &step, 30, d, func() {
				s.ok(s.game.letter.Send(a.Match, letter{Number: sent, Body: secret}, b.ID()))
				sent++
			})
			s.must(step-s.positionOf(a, b) < 10, "step %d shows as %d", step, s.positionOf(a, b))
		}
		talk(3 * time.Second)
		s.must(a.routeTo(b) == "peer" && b.routeTo(a) == "peer", "the route is %s", a.routeTo(b))
		mendD()
		talk(2 * time.Second)
		if seed%4 < 2 {
			c.Kill()
		} else {
			c.Match.Leave()
		}
		talk(3 * time.Second)
		s.must(a.routeTo(b) == "peer", "after C left, the route is %s", a.routeTo(b))
		s.Heal()
		talk(2 * time.Second)
		s.must(a.routeTo(b) == "direct", "after the heal, the route is %s", a.routeTo(b))
		s.ok(s.Until(time.Second, func() bool { return len(letters(s, b)) >= sent }))
		for i, l := range letters(s, b) {
			s.must(l.Number == i, "letter %d came in place %d", l.Number, i)
		}
		s.must(s.Report().Elections == 0, "there was an election")
	})
}

func TestNewcomerThatReachesOnlyOneFollowerJoinsThroughIt(t *testing.T) {
	s, peers := newScene(t, 3, Options{Network: internet})
	p := s.Add("far")
	s.cutBoth(p, peers[0])
	s.cutBoth(p, peers[1])
	s.ok(s.Settle())
	s.must(p.Joined() && p.routeTo(peers[0]) == "peer", "%v", p.Err())
}

func TestFlushSendsAnUnreliableMessageAheadOfTheTick(t *testing.T) {
	const delay = 25 * time.Millisecond
	s, peers := newScene(t, 3, Options{Network: Conditions{Delay: delay}, Rate: 30})
	late := 0
	for i := range 20 {
		s.ok(s.game.spark.Broadcast(peers[1].Match, spark{Number: i}))
		flushes := i%2 == 0
		if flushes {
			peers[1].Match.Flush()
		}
		s.ok(s.Run(delay + 3*time.Millisecond))
		peers[2].run.poll()
		if arrived := len(seen[engine.Received](s, peers[2])) > i; !arrived {
			s.must(!flushes, "message %d was flushed, and came late", i)
			late++
		}
		s.ok(s.Run(47 * time.Millisecond))
	}
	s.must(late > 0, "no message waits for a tick anyway")
}
