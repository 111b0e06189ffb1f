package mesh

import (
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/sim"
)

// postAmidUpdates has two peers stream at 60 Hz, and one post at intervals. It returns the 99th
// percentile of the posts' delay beyond the path's, and the poster's datagrams a second.
func postAmidUpdates(t *testing.T, loss float64, every time.Duration) (p99 time.Duration, datagrams int) {
	const delay, tick, posts = 25 * ms, time.Second / 60, 2000
	s := newScene(t, 1, sim.Conditions{Delay: delay, Loss: loss})
	a, b := s.pair()
	var stream func()
	stream = func() {
		for _, p := range []*peer{a, b} {
			p.SetRate(60)
			p.advance()
			p.Publish(msgs.ValueKey{}, s.net.Now(), []byte{byte(s.net.Now() / tick)}, Shares{})
			p.step()
		}
		s.net.After(tick, stream)
	}
	stream()
	s.run(10 * time.Second)
	s.net.Tap = func(from, _ transport.Address, _ transport.Channel, _ []byte) {
		if from == "a" {
			datagrams++
		}
	}
	began := s.net.Now()
	for i := range posts {
		s.net.After(time.Duration(i)*every, func() { a.to(b).Send(&msgs.Post{}); a.step() })
	}
	delays := make([]time.Duration, posts)
	for i := range delays {
		s.until("a post arrives", every+5*time.Second, func() bool { return len(b.posts) > i })
		delays[i] = s.net.Now() - began - time.Duration(i)*every - delay
	}
	slices.Sort(delays)
	return delays[posts*99/100], int(time.Duration(datagrams) * time.Second / (s.net.Now() - began))
}

func TestOnlyAVeryLossyPathGetsEarlyCopiesAndFewOfThem(t *testing.T) {
	for _, c := range []struct {
		loss       float64
		every, p99 time.Duration
		datagrams  int
	}{
		{0.03, 203 * ms, 18 * ms, 66},
		{0.2, 203 * ms, 22 * ms, 75},
		{0.2, 23 * ms, 40 * ms, 110},
	} {
		p99, datagrams := postAmidUpdates(t, c.loss, c.every)
		must(t, p99 <= c.p99 && datagrams <= c.datagrams, "%+v took %v and %d datagrams a second", c, p99, datagrams)
	}
}
