package enginetest

import (
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/transport"
)

func newRestingScene(t *testing.T, size int, seed uint64, network Conditions) (*scene, []*Peer) {
	t.Helper()
	s, peers := newScene(t, size, Options{Seed: seed, Network: network, Rate: 10})
	for _, p := range peers {
		s.ok(s.game.position.Publish(p.Match, position{1}))
	}
	s.ok(s.Run(20*time.Second + time.Duration(s.random.Int64N(int64(time.Second)))))
	return s, peers
}

func TestAnIdleMatchNearlySleeps(t *testing.T) {
	const idle = 20
	forSeeds(t, 12, func(seed uint64) {
		s, peers := newRestingScene(t, 8, seed, internet)
		s.ok(s.Run(time.Minute)) // until a link has carried enough frames to count as clean, each check is repeated
		sent := map[transport.Address]int{}
		s.network.Tap = func(from, _ transport.Address, _ transport.Channel, _ []byte) { sent[from]++ }
		before := len(seen[engine.Confirmed](s, peers[3]))
		s.ok(s.Run(idle * time.Second))
		for _, p := range peers {
			most := 1.25
			if p == s.Host() {
				most = 2.25
			}
			each := float64(sent[p.run.address]) / idle / 7
			s.must(each <= most, "%s sent %.2f datagrams a second on each link", p.Name, each)
		}
		s.must(len(seen[engine.Confirmed](s, peers[3]))-before >= idle-1, "the checks stopped")
	})
}

func TestAnIdleHostIsReplacedWithinASecond(t *testing.T) {
	forSeeds(t, 12, func(seed uint64) {
		s, peers := newRestingScene(t, 2+int(seed%4)*2, seed, Conditions{Delay: 25 * time.Millisecond})
		s.must(peers[0].run.core.Mesh().Resting(), "the host does not rest")
		peers[0].Kill()
		s.ok(s.Until(950*time.Millisecond, func() bool { return s.Host() != nil }))
	})
}

func TestTheFirstMoveAfterARestIsAsPromptAsAny(t *testing.T) {
	s, peers := newRestingScene(t, 5, 1, Conditions{Delay: 25 * time.Millisecond})
	s.grab(peers[2], 1)
	s.ok(s.game.position.Publish(peers[3].Match, position{2}))
	// A frame of the game is 100 ms, and so is a tick.
	s.ok(s.Until(230*time.Millisecond, func() bool { return s.score(peers[2], peers[2]) == 1 && s.positionOf(peers[3], peers[1]) == 2 }))
}

func TestLostBeatsOfARestingMatchChangeNothing(t *testing.T) {
	t.Parallel()
	for _, size := range []int{2, 4} {
		s, _ := newRestingScene(t, size, 1, Conditions{Delay: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02})
		before := s.Report()
		s.ok(s.Run(15 * time.Minute))
		report := s.Report()
		s.must(report.Rests > 0 && report.Elections == 0 && report.Relays == before.Relays, "%d peers: %+v", size, report)
	}
}
