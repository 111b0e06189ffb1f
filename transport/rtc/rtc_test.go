//go:build !js

package rtc

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// end is a network whose signalling goes to another, and whose other events queue for the test.
type end struct {
	*Network
	t      *testing.T
	events chan transport.Event
}

// newPair returns two ends. Carry passes signalling on, by calling deliver as it sees fit.
// If config.Public is set, each end gets a forwarded port of its own.
func newPair(t *testing.T, config Config, carry func(data []byte, deliver func([]byte))) (a, b *end) {
	var ends [2]*end
	for i, address := range []transport.Address{"a", "b"} {
		config.Address, config.Bind = address, netip.MustParseAddr("127.0.0.1")
		if config.Public.IsValid() {
			config.Public = freeUDPPort(t)
		}
		network, err := New(config)
		if err != nil {
			t.Fatal(err)
		}
		ends[i] = &end{network, t, make(chan transport.Event, 1<<14)}
	}
	var pumps sync.WaitGroup
	for i, e := range ends {
		pumps.Go(func() {
			deliver := func(data []byte) { ends[1-i].Signal(e.config.Address, data) }
			for {
				select {
				case event := <-e.Events():
					if event.Kind == transport.Signalling {
						carry(event.Data, deliver)
					} else {
						e.events <- event
					}
				case <-e.done:
					return
				}
			}
		})
	}
	t.Cleanup(func() {
		ends[0].Close()
		ends[1].Close()
		pumps.Wait()
	})
	return ends[0], ends[1]
}

func directly(data []byte, deliver func([]byte)) { deliver(data) }

// next waits for an event of a kind, skipping others. Meanwhile it calls retry now and then.
func (e *end) next(kind transport.EventKind, retry func()) transport.Event {
	e.t.Helper()
	for deadline, again := time.After(time.Minute), time.Tick(freshLink+2*sweepEvery); ; {
		select {
		case event := <-e.events:
			if event.Kind == kind {
				return event
			}
		case <-again:
			if retry != nil {
				retry()
			}
		case <-deadline:
			e.t.Fatalf("no event of kind %d", kind)
		}
	}
}

func connect(a, b *end) (ab, ba transport.Link) {
	dial := func() { a.Dial("b") }
	dial()
	ab = a.next(transport.Opened, dial).Link
	for ba == nil || !bytes.Equal(ab.Binding(), ba.Binding()) {
		ba = b.next(transport.Opened, nil).Link
	}
	return ab, ba
}

func TestMainIsReliableAndOrderedUnderLoss(t *testing.T) {
	a, b := newPair(t, Config{Lag: 5 * time.Millisecond, Loss: 0.05}, directly)
	ab, ba := connect(a, b)
	if ab.Remote() != "b" || ba.Remote() != "a" || strings.Count(string(ab.Binding()), "sha-256") < 2 || ab.ThroughTURN() {
		t.Fatalf("the link is %s to %s, bound to %q", ba.Remote(), ab.Remote(), ab.Binding())
	}
	const count = 200
	packet := func(i int) []byte {
		return binary.BigEndian.AppendUint32(make([]byte, map[bool]int{true: msgs.MaxPacket - 4}[i%50 == 0]), uint32(i))
	}
	for i := range count {
		ab.Send(transport.Main, packet(i))
	}
	for i := range count {
		if got := b.next(transport.Received, nil); got.Channel != transport.Main || !bytes.Equal(got.Data, packet(i)) {
			t.Fatalf("packet %d arrived on %v as %d other bytes", i, got.Channel, len(got.Data))
		}
	}
}

func TestBikesIsUnorderedAndUnreliableAndClosingIsSeen(t *testing.T) {
	a, b := newPair(t, Config{}, directly)
	ab, ba := connect(a, b)
	bikes := ab.(*link).channels[transport.Bikes].data
	if bikes.Ordered() || bikes.MaxRetransmits() == nil && bikes.MaxPacketLifeTime() == nil {
		t.Error("BIKES would wait for lost packets")
	}
	send := func() { ba.Send(transport.Bikes, []byte("pose")) }
	send()
	if got := a.next(transport.Received, send); got.Channel != transport.Bikes || string(got.Data) != "pose" || got.Link != ab {
		t.Errorf("got %+v", got)
	}
	ab.Close()
	if b.next(transport.Closed, nil).Link != ba {
		t.Error("another link closed")
	}
	ab.Send(transport.Main, []byte("too late"))
}

func TestNewLinkWorksWhileTheOldOneStands(t *testing.T) {
	t.Parallel()
	a, b := newPair(t, Config{}, directly)
	old, _ := connect(a, b)
	fresh, _ := connect(a, b)
	for _, l := range []transport.Link{old, fresh} {
		l.Send(transport.Main, l.Binding())
		if got := b.next(transport.Received, nil); !bytes.Equal(got.Data, got.Link.Binding()) {
			t.Error("a packet crossed to the other link")
		}
	}
}

func TestCrossedDialsWithRepeatedAndOvertakingSignalsMakeOneLink(t *testing.T) {
	var mutex sync.Mutex
	var heldOffers []func()
	// Offers wait until both ends have made one and a candidate has gone ahead.
	a, b := newPair(t, Config{}, func(data []byte, deliver func([]byte)) {
		mutex.Lock()
		defer mutex.Unlock()
		twice := func() { deliver(data); deliver(data) }
		if bytes.Contains(data, []byte(`"kind":"offer"`)) && len(heldOffers) < 2 {
			heldOffers = append(heldOffers, twice)
			return
		}
		twice()
		if bytes.Contains(data, []byte(`"kind":"candidate"`)) && len(heldOffers) == 2 {
			heldOffers[0]()
			heldOffers[1]()
			heldOffers = append(heldOffers, nil)
		}
	})
	a.Signal("b", []byte(`{"kind":"knock","id":1}`))
	b.Signal("a", []byte(`{"kind":"knock","id":2}`))
	ab, ba := a.next(transport.Opened, nil).Link, b.next(transport.Opened, nil).Link
	ab.Send(transport.Main, []byte("x"))
	if got := b.next(transport.Received, nil); got.Link != ba {
		t.Error("the two ends opened different links")
	}
	others := make(chan int)
	for _, e := range []*end{a, b} {
		e.post(func() {
			live := 0
			for _, l := range e.links {
				if !l.isClosed() && l != ab && l != ba {
					live++
				}
			}
			others <- live
		})
		if n := <-others; n != 0 {
			t.Errorf("%d more links are open or opening", n)
		}
	}
}

func TestBadSignallingIsSurvived(t *testing.T) {
	a, b := newPair(t, Config{}, directly)
	for _, data := range []string{"", "{", `{"kind":"dance"}`, `{"kind":"offer","id":1,"body":"v=9"}`, `{"kind":"answer"}`, `{"kind":"candidate","body":"x"}`} {
		a.Signal("b", []byte(data))
	}
	connect(a, b)
}
