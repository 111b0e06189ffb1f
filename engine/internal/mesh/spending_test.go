package mesh

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/sim"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// sendSnapshot fails unless a snapshot arrives within a limit. Meanwhile is called ten times a second.
func (s *scene) sendSnapshot(from, to *peer, size int, limit time.Duration, meanwhile func()) {
	s.Helper()
	from.to(to).Send(&msgs.Snapshot{State: noise(size)})
	for end := s.net.Now() + limit; from.to(to).outbox.Backlog(lane.Bulk) > 0; s.run(100 * ms) {
		must(s, s.net.Now() < end, "%d bytes are left after %v", from.to(to).outbox.Backlog(lane.Bulk), limit)
		meanwhile()
		from.step()
	}
}

func TestASnapshotGetsThroughAnUplinkThatOtherLanesFill(t *testing.T) {
	body := noise(8 << 10)
	for name, c := range map[string]struct {
		to      int
		message msgs.Message
	}{
		"messages to the same peer": {1, &msgs.Post{Body: body}},
		"entries to another":        {2, &msgs.Append{Entries: []msgs.Entry{{Request: &msgs.Request{Wish: msgs.Wish{Body: body}}}}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, 1, steady)
			peers := []*peer{s.add("a", nil), s.add("b", nil), s.add("c", nil)}
			s.link(peers...)
			s.net.Uplink("a").Rate, s.net.Uplink("a").Queue = 62_500, time.Second
			flood := func() { peers[0].to(peers[c.to]).Send(c.message) }
			for range 50 {
				flood()
				s.run(100 * ms)
			}
			s.sendSnapshot(peers[0], peers[1], 20<<10, 10*time.Second, flood)
		})
	}
}

func TestAPathThatGetsLongerIsNotTakenForAQueueForLong(t *testing.T) {
	for _, size := range []int{2, 4} {
		s := newScene(t, 1, steady)
		var peers []*peer
		for _, name := range []string{"a", "b", "c", "d"}[:size] {
			peers = append(peers, s.add(name, nil))
		}
		s.link(peers...)
		s.run(5 * time.Second)
		s.net.Path("a", "b").Conditions = &sim.Conditions{Delay: 90 * ms}
		s.run(2 * time.Second)
		s.sendSnapshot(peers[0], peers[1], 1<<20, 12*time.Second, func() {})
	}
}
