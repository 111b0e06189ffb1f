package sim

import (
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/transport"
)

type pair struct {
	*Network
	a, b     *Node
	link     transport.Link // a's
	received [2][]byte      // by b: each packet's one byte, by channel
	closedAt time.Duration  // as b saw it
}

func newPair(seed uint64, conditions Conditions) *pair {
	p := &pair{Network: New(seed, Conditions{Delay: time.Millisecond})}
	p.a = p.Attach("a", func(transport.Event) {})
	p.b = p.Attach("b", func(e transport.Event) {
		switch e.Kind {
		case transport.Received:
			p.received[e.Channel] = append(p.received[e.Channel], e.Data[0])
		case transport.Closed:
			p.closedAt = p.Now()
		}
	})
	p.a.Dial("b")
	p.run(time.Second)
	p.link, p.Conditions = p.a.LinkTo("b"), conditions
	return p
}

func (p *pair) run(d time.Duration) {
	for end := p.Now() + d; p.Step(end); {
	}
}

func (p *pair) sendBoth(count int) {
	for i := range count {
		p.link.Send(transport.Main, []byte{byte(i)})
		p.link.Send(transport.Bikes, []byte{byte(i)})
		p.run(5 * time.Millisecond)
	}
}

var rough = Conditions{Delay: 20 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.2, Burst: 0.3, Duplicate: 0.1}

func TestMainKeepsOrderWhileBikesLosesRepeatsAndReorders(t *testing.T) {
	p := newPair(1, rough)
	p.sendBoth(250)
	p.run(time.Minute)
	main, bikes := p.received[transport.Main], p.received[transport.Bikes]
	if len(main) != 250 || !slices.IsSorted(main) || p.link.Backlog(transport.Main) != 0 {
		t.Errorf("MAIN delivered %v", main)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(bikes)))
	if slices.IsSorted(bikes) || len(distinct) == len(bikes) || len(distinct) > 220 || len(distinct) < 140 {
		t.Errorf("BIKES delivered %v", bikes)
	}
}

func TestSeedDecidesEverything(t *testing.T) {
	bikes := func(seed uint64) []byte {
		p := newPair(seed, rough)
		p.sendBoth(100)
		return p.received[transport.Bikes]
	}
	if first := bikes(1); !slices.Equal(first, bikes(1)) || slices.Equal(first, bikes(2)) {
		t.Error("runs do not follow from their seeds")
	}
}

func TestCutStallsMainAndClosingLosesItsTail(t *testing.T) {
	p := newPair(1, Conditions{Delay: 20 * time.Millisecond})
	p.Path("a", "b").Cut = true
	p.sendBoth(3)
	p.run(2 * time.Second)
	if len(p.received[transport.Main]) != 0 {
		t.Error("a packet crossed the cut")
	}
	p.Heal()
	p.run(2 * time.Second)
	p.link.Send(transport.Main, []byte{9})
	p.link.Close()
	p.run(time.Second)
	if !slices.Equal(p.received[transport.Main], []byte{0, 1, 2}) || len(p.received[transport.Bikes]) != 0 || p.closedAt == 0 {
		t.Errorf("received %v, closed at %v", p.received, p.closedAt)
	}
}

func TestCrashIsNoticedOnlyByICE(t *testing.T) {
	p := newPair(1, Conditions{})
	crashed := p.Now()
	p.a.Crash()
	p.run(time.Minute)
	if p.closedAt != crashed+iceTimeout {
		t.Errorf("noticed after %v", p.closedAt-crashed)
	}
}

func TestWithSignallingALinkNeedsItsSignalsCarried(t *testing.T) {
	n := New(1, Conditions{Delay: time.Millisecond})
	n.Signalling = true
	nodes, carries, opened := map[transport.Address]*Node{}, false, 0
	for _, address := range []transport.Address{"a", "b"} {
		nodes[address] = n.Attach(address, func(e transport.Event) {
			switch {
			case e.Kind == transport.Opened:
				opened++
			case e.Kind == transport.Signalling && carries:
				nodes[e.To].Signal(address, e.Data)
				nodes[e.To].Signal(address, e.Data) // as by a tracker and the mesh both
			}
		})
	}
	for _, want := range []int{0, 2} {
		nodes["a"].Dial("b")
		nodes["b"].Dial("a")
		for end := n.Now() + time.Second; n.Step(end); {
		}
		if opened != want {
			t.Errorf("signals are carried: %t; %d ends opened", carries, opened)
		}
		carries = true
	}
}
