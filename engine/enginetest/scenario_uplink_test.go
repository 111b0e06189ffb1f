package enginetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
)

const kbit = 1000 / 8

// home is a match whose players all move at 60 Hz and act, and note what they would feel.
type home struct {
	*Sim
	t       *testing.T
	ship    *engine.Stream[ship]
	parcel  *engine.Message[[]byte]
	fill    *engine.Action[int]
	poke    *engine.Action[int]
	noise   rand.ChaCha8
	actions int  // a second, from each player
	still   bool // nobody moves or acts

	watched     *Peer
	ages, waits []time.Duration // of the watched ship as the others see it, and of everyone's actions
	parcels     int
	upsets      []engine.Event
}

type ship struct {
	At   time.Duration
	Rest [24]byte
}

func newHome(t *testing.T, size int, limit func(peers []*Peer)) (*home, []*Peer) {
	t.Helper()
	g, h := engine.NewGame("home", "1"), &home{t: t, noise: *rand.NewChaCha8([32]byte{})}
	h.ship, h.parcel = engine.NewStream[ship](g, "ship"), engine.NewMessage[[]byte](g, "parcel", engine.Reliable)
	world := engine.NewState(g, "world", engine.Hooks[[]byte]{})
	h.poke = engine.NewAction(world, "poke", engine.Rules[[]byte, int]{For: engine.Players, Execute: func(*[]byte, engine.Context, int) {}})
	h.fill = engine.NewAction(world, "fill", engine.Rules[[]byte, int]{For: engine.Players, Execute: func(w *[]byte, _ engine.Context, size int) {
		*w = make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(*w)
	}})
	h.Sim = New(g, Options{Seed: 1, Network: internet, Rate: 60, Drift: 1e-4, Play: func(p *Peer) Player {
		return &resident{Peer: p, home: h, asked: map[engine.Request]time.Duration{}}
	}})
	var peers []*Peer
	for i := range size {
		peers = append(peers, h.Add(fmt.Sprint("p", i)))
	}
	limit(peers)
	h.ok(h.Settle())
	h.actions = 1
	return h, peers
}

func (h *home) ok(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// watch starts the measures afresh.
func (h *home) watch(p *Peer) {
	h.watched, h.ages, h.waits, h.upsets = p, nil, nil, nil
	p.uplink().Offered, p.uplink().Carried = 0, 0
}

// felt fails unless so many in a hundred of the ages and the waits were within a limit, and nobody
// was thrown out or reset.
func (h *home) felt(percent int, limit time.Duration) {
	h.t.Helper()
	at := func(times []time.Duration) time.Duration {
		slices.Sort(times)
		return times[(len(times)-1)*percent/100]
	}
	age, wait := at(h.ages), at(h.waits)
	h.t.Logf("ages %v, waits %v, %d updates, offered %d, host %s", age, wait, len(h.ages), h.watched.uplink().Offered, h.Host().Name)
	if max(age, wait) > limit || len(h.upsets) > 0 || h.Report().Forks > 0 {
		h.t.Errorf("the ship was %v old and actions took %v, with %d forks and %+v", age, wait, h.Report().Forks, h.upsets)
	}
}

type resident struct {
	*Peer
	home  *home
	asked map[engine.Request]time.Duration
}

func (r *resident) Handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Confirmed:
		if at, asked := r.asked[e.Request]; asked {
			r.home.waits = append(r.home.waits, r.sim.Now()-at)
		}
	case engine.Received:
		r.home.parcels++
	case engine.Left, engine.Reset, engine.Refused:
		r.home.upsets = append(r.home.upsets, e)
	}
}

func (r *resident) Frame() {
	h, now := r.home, r.sim.Now()
	if h.still {
		return
	}
	moved := ship{At: now}
	_, _ = h.noise.Read(moved.Rest[:]) // so that no delta is shorter
	h.ok(h.ship.Publish(r.Match, moved))
	if r.Rand.IntN(60) < h.actions {
		request, err := h.poke.Submit(r.Match, 0)
		h.ok(err)
		r.asked[request] = now
	}
	if h.watched != nil && h.watched != r.Peer {
		if seen, has := h.ship.Get(r.Match, h.watched.ID()); has {
			h.ages = append(h.ages, now-seen.Value.At)
		}
	}
}

func TestAThinUplinkWithADeepQueueKeepsPlayPrompt(t *testing.T) {
	for _, link := range []struct {
		rate  int
		queue time.Duration
	}{{256, time.Second}, {500, 2 * time.Second}, {1000, time.Second}} {
		for weak, role := range []string{"host", "follower"} {
			t.Run(fmt.Sprint(link.rate, " kbit ", role), func(t *testing.T) {
				t.Parallel()
				const play = 12
				h, peers := newHome(t, 8, func(peers []*Peer) { peers[weak].LimitUplink(link.rate*kbit, link.queue) })
				h.ok(h.Run(3 * time.Second)) // seven handshakes at once fill the queue
				h.watch(peers[weak])
				h.ok(h.Run(play * time.Second))
				h.felt(95, 400*time.Millisecond)
				if offered := peers[weak].uplink().Offered / play; offered > link.rate*kbit || offered < min(link.rate, 700)*kbit*2/3 {
					t.Errorf("it offered %d kbit/s", offered/kbit)
				}
			})
		}
	}
}

func TestAHostWhoseUplinkCannotCarryTheLogHandsOver(t *testing.T) {
	for _, c := range []struct{ rate, actions int }{{256, 2}, {400, 5}} {
		t.Run(fmt.Sprint(c.rate, " kbit"), func(t *testing.T) {
			t.Parallel()
			h, peers := newHome(t, 8, func([]*Peer) {})
			peers[0].LimitUplink(600*kbit, time.Second)
			_, err := peers[0].Match.PreferHost(peers[0].ID())
			h.ok(err)
			h.actions = 0
			for _, rate := range []int{(600 + c.rate) / 2, c.rate} {
				h.ok(h.Run(3 * time.Second))
				peers[0].LimitUplink(rate*kbit, time.Second)
			}
			if h.ok(h.Run(5 * time.Second)); h.Host() != peers[0] {
				t.Fatal("it gave up a role that it could carry")
			}
			h.watch(peers[0])
			h.actions = c.actions
			h.ok(h.Until(4*time.Second, func() bool { return h.Host() != nil && h.Host() != peers[0] }))
			h.ok(h.Run(2 * time.Second))
			h.felt(100, 3*time.Second) // what it had queued as host still has to drain
			h.watch(peers[0])
			h.ok(h.Run(12 * time.Second))
			if h.felt(95, 400*time.Millisecond); h.Report().Elections != 1 {
				t.Errorf("the role moved %d times", h.Report().Elections)
			}
		})
	}
}

func TestALinkThatIsSlowAloneSlowsOnlyItself(t *testing.T) {
	t.Parallel()
	h, peers := newHome(t, 5, func(peers []*Peer) { peers[4].LimitDownlink(160*kbit, time.Second) })
	h.ok(h.Run(5 * time.Second))
	h.watch(peers[1])
	h.ok(h.Run(8 * time.Second))
	h.felt(95, 400*time.Millisecond)
	for _, p := range peers[:4] {
		if link := p.Match.Stats().Links[peers[1].ID()]; p != peers[1] && link.Updates < 55 {
			t.Errorf("%s had only %d updates a second", p.Name, link.Updates)
		}
	}
}

func TestASnapshotOnAThinUplinkHoldsNobodyUpAndOutlastsTheJoinsDeadline(t *testing.T) {
	t.Parallel()
	h, peers := newHome(t, 3, func(peers []*Peer) { peers[0].LimitUplink(256*kbit, time.Second) })
	_, err := h.fill.Submit(peers[0].Match, 1<<20)
	h.ok(err)
	h.ok(h.Run(3 * time.Second))
	h.watch(peers[0])
	began, joiner, arrived := h.Now(), h.Add("joiner"), 0
	h.ok(h.Until(3*time.Minute, func() bool {
		now, _ := joiner.run.core.Download()
		arrived = max(arrived, now)
		return joiner.Joined() || !joiner.Running()
	}))
	if took := h.Now() - began; !joiner.Joined() || took < time.Minute || arrived < 512<<10 {
		t.Errorf("after %v, with %d bytes reported, the join ended in %v", took, arrived, joiner.Err())
	}
	h.felt(100, 400*time.Millisecond)
}

// The host's rate climbs and is cut every few seconds, and a newcomer may come at any point of that.
func TestANewcomerHoldsNobodyUpWheneverItComes(t *testing.T) {
	for i := range time.Duration(4) {
		t.Run(fmt.Sprint(int(i)), func(t *testing.T) {
			t.Parallel()
			h, peers := newHome(t, 8, func(peers []*Peer) { peers[0].LimitUplink(500*kbit, time.Second) })
			_, err := h.fill.Submit(peers[0].Match, 40<<10)
			h.ok(err)
			h.still = true // for long enough that the uplink no longer counts as full
			h.ok(h.Run(12*time.Second + i*53*time.Millisecond))
			h.still, h.actions = false, 2
			h.ok(h.Run(5*time.Second + i*700*time.Millisecond))
			h.watch(peers[0])
			h.ok(h.Until(time.Minute, h.Add("joiner").Joined))
			h.felt(100, 400*time.Millisecond)
		})
	}
}

func TestAFullUplinkRelaysForANewcomerOnlyWhenItsOwnLinksHaveFailed(t *testing.T) {
	h, peers := newHome(t, 2, func(peers []*Peer) { peers[0].LimitUplink(80*kbit, time.Second) })
	h.ok(h.Until(10*time.Second, peers[0].run.core.Mesh().Tight))
	joiner := h.Add("joiner")
	h.Cut(joiner, peers[1])
	h.Cut(peers[1], joiner)
	began := h.Now()
	h.ok(h.Until(20*time.Second, func() bool { return joiner.Match.Stats().Links[peers[1].ID()].Route == "peer" }))
	if waited := h.Now() - began; waited < 4*time.Second {
		t.Errorf("it relayed after %v", waited)
	}
}

func TestALargeStateArrivesQuicklyOnAFastLink(t *testing.T) {
	t.Parallel()
	h, peers := newHome(t, 2, func(peers []*Peer) { peers[0].LimitUplink(50_000*kbit, 200*time.Millisecond) })
	h.actions = 0
	_, err := h.fill.Submit(peers[0].Match, 10<<20)
	h.ok(err)
	h.ok(h.Run(200 * time.Millisecond))
	h.ok(h.Until(5*time.Second, h.Add("joiner").Joined))
}

func TestALargeBroadcastDoesNotHoldUpActions(t *testing.T) {
	for _, rate := range []int{0, 20_000} {
		t.Run(fmt.Sprint(rate, " kbit"), func(t *testing.T) {
			t.Parallel()
			h, peers := newHome(t, 4, func(peers []*Peer) { peers[0].LimitUplink(rate*kbit, time.Second) })
			h.actions = 5
			h.watch(peers[0])
			h.ok(h.parcel.Broadcast(peers[0].Match, make([]byte, 4<<20-8)))
			h.ok(h.Until(12*time.Second, func() bool { return h.parcels == 3 }))
			h.felt(95, 250*time.Millisecond)
		})
	}
}

// The upload adds a datagram to its window each round trip and halves it at a loss, as TCP does,
// so it keeps the queue nearly full.
func TestAnUploadAndTheGameDoNotStarveEachOther(t *testing.T) {
	t.Parallel()
	const rate, datagram, play = 1000 * kbit, 1500, 25
	h, peers := newHome(t, 5, func(peers []*Peer) { peers[1].LimitUplink(rate, time.Second) })
	h.ok(h.Run(3 * time.Second))
	var send func()
	window, inFlight, uploaded, halvedAt, stopped := 40.0, 0, 0, time.Duration(0), false
	send = func() {
		for ; !stopped && inFlight < int(window); inFlight++ {
			sentAt := h.Now()
			wait, passes := peers[1].uplink().Pass(datagram, sentAt)
			h.network.After(max(wait, 2*internet.Delay), func() {
				if inFlight--; passes {
					window, uploaded = window+1/window, uploaded+datagram
				} else if sentAt > halvedAt {
					window, halvedAt = window/2, h.Now()
				}
				send()
			})
		}
	}
	h.watch(peers[1])
	send()
	h.ok(h.Run(play * time.Second))
	game := peers[1].uplink().Carried - uploaded
	if h.felt(95, 1500*time.Millisecond); uploaded < play*rate/2 || game < play*rate/8 {
		t.Errorf("the upload had %d kbit/s, and the game %d", uploaded/play/kbit, game/play/kbit)
	}
	stopped = true
	h.ok(h.Run(3 * time.Second))
	h.watch(peers[1])
	h.ok(h.Run(5 * time.Second))
	h.felt(95, 200*time.Millisecond)
}
