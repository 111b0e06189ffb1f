package core

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/sim"
)

// counter is a game with one stream of bytes, and one action whose Admit rule panics on demand.
func counter() (*rules.Game, uint16) {
	g := rules.NewGame("counter", "1")
	g.Streams = append(g.Streams, rules.Stream{Name: "byte", Shape: msgs.MustShape[uint8](), New: func() any { return new(uint8) }})
	g.States = append(g.States, rules.State{Name: "count", Shape: msgs.MustShape[int](), New: func() any { return new(int) }})
	g.Actions = append(g.Actions, &rules.Action{
		Name: "add", Index: len(g.Actions), State: 1, Shape: msgs.MustShape[bool](), For: rules.Players,
		Admit: func(_ any, _ rules.Admission, explode any) error {
			if *explode.(*bool) {
				panic("boom")
			}
			return nil
		},
		Execute: func(count any, _ rules.Moment, _ any) { *count.(*int)++ },
	})
	return g, uint16(len(g.Actions) - 1)
}

// rig steps peers on a simulated network, with no game attached.
type rig struct {
	*testing.T
	network *sim.Network
	game    *rules.Game
	add     uint16
	peers   []*Peer
	asleep  map[*Peer]bool
}

func newRig(t *testing.T, size int) *rig {
	r := &rig{T: t, network: sim.New(1, sim.Conditions{Delay: 10 * time.Millisecond}), asleep: map[*Peer]bool{}}
	r.game, r.add = counter()
	for i := range size {
		p := r.start(byte(i))
		r.until("a peer joined", p.Ready)
	}
	return r
}

func (r *rig) start(number byte) (p *Peer) {
	config := Config{
		Game: r.game, Key: ed25519.NewKeyFromSeed(bytes.Repeat([]byte{number}, ed25519.SeedSize)), Seed: [32]byte{number},
		Address: transport.Address('a' + rune(number)), Incarnation: 1,
	}
	config.Network = r.network.Attach(config.Address, func(event transport.Event) {
		if !r.asleep[p] {
			p.Step(r.network.Now(), event)
		}
	})
	if len(r.peers) == 0 {
		config.Found = &msgs.Settings{MaxPlayers: 4, Rate: 30, SilenceLimit: time.Second}
	} else {
		config.Code = r.peers[0].Code()
	}
	p, err := New(config, r.network.Now())
	if err != nil {
		r.Fatal(err)
	}
	p.Introduce("a")
	r.peers = append(r.peers, p)
	return p
}

func (r *rig) until(what string, done func() bool) {
	r.Helper()
	for end := r.network.Now() + 20*time.Second; !done(); {
		if r.network.Now() > end {
			r.Fatal("never happened:", what)
		}
		for next := r.network.Now() + 5*time.Millisecond; r.network.Step(next); {
		}
		for _, p := range r.peers {
			if !r.asleep[p] {
				p.Step(r.network.Now())
			}
		}
	}
}

func (r *rig) submit(p *Peer, explode bool) {
	r.Helper()
	body, _ := msgs.MustShape[bool]().Encode(&explode)
	if _, err := p.Replica().Submit(msgs.Wish{Action: r.add, Body: body}); err != nil {
		r.Fatal(err)
	}
}

func TestNewsIsASnapshotAndThenEveryEntryInOrder(t *testing.T) {
	r := newRig(t, 2)
	guest := r.peers[1]
	r.submit(guest, false)
	r.until("it was answered", func() bool { return guest.Replica().OpenRequests() == 0 })
	news := guest.TakeNews()
	image, err := host.ReadImage(news[0].Snapshot.State)
	if err != nil || len(news) < 2 || len(guest.TakeNews()) != 0 {
		t.Fatalf("%d pieces of news, %v", len(news), err)
	}
	for i, item := range news[1:] {
		if item.Entry.Index != image.Mark.Index+uint64(i)+1 {
			t.Errorf("piece %d after entry %d is entry %d", i, image.Mark.Index, item.Entry.Index)
		}
	}
}

func TestTooMuchUnpolledNewsBecomesOneSnapshotWithTheGravestCause(t *testing.T) {
	p := newRig(t, 1).peers[0]
	p.news.push(News{Snapshot: &Snapshot{Cause: host.Healed}})
	p.news.push(News{Message: &Message{}})
	for range MaxUnpolledEntries + 1 {
		p.news.push(News{Entry: &msgs.Entry{}})
	}
	if news := p.TakeNews(); len(news) != 2 || news[0].Snapshot.Cause != host.Healed || news[1].Message == nil {
		t.Errorf("got %d pieces, starting with %+v", len(news), news[0])
	}
}

func TestAPanicInAdmitReachesTheHostsGameAlone(t *testing.T) {
	r := newRig(t, 2)
	r.submit(r.peers[1], true)
	r.until("it was answered", func() bool { return r.peers[1].Replica().OpenRequests() == 0 })
	for i, p := range r.peers {
		panics := 0
		for _, item := range p.TakeNews() {
			if item.Panic != nil && item.Panic.Rule == "add.Admit" && item.Panic.Stack != "" {
				panics++
			}
		}
		if panics != 1-i {
			t.Errorf("peer %d has %d", i, panics)
		}
	}
}

func TestWillBlockNeedsNoFurtherStep(t *testing.T) {
	r := newRig(t, 2)
	founder, guest, began := r.peers[0], r.peers[1], r.network.Now()
	r.until("the host has the guest's vote", func() bool { return founder.ledger().Roster.Size() == 2 })
	founder.WillBlock(r.network.Now(), 5*time.Second)
	r.asleep[founder] = true
	r.until("the guest took over", guest.Replica().Hosts)
	tookOver := r.network.Now() - began
	r.until("the founder left", func() bool { return guest.ledger().Roster.Size() == 1 })
	if left := r.network.Now() - began; tookOver > 100*time.Millisecond || left < 6*time.Second {
		t.Errorf("the guest took over after %v, and the founder left after %v", tookOver, left)
	}
}

func TestAKickedPeerStopsPlayingAndEndsWithTheReason(t *testing.T) {
	r := newRig(t, 3)
	victim := r.peers[2]
	_, _ = r.peers[0].Replica().Submit(msgs.Wish{Amendment: &msgs.Amendment{Verb: msgs.Kick, Player: victim.Contact().Player}})
	r.until("it stopped playing", func() bool { return victim.Playing() != nil })
	r.until("it closed", func() bool { closed, _ := victim.Closed(); return closed })
	if news := victim.TakeNews(); !errors.Is(news[len(news)-1].Err, msgs.ErrKicked) {
		t.Errorf("its last news is %+v", news[len(news)-1])
	}
}

func TestOnlyANewerWellFormedValueIsKept(t *testing.T) {
	p := newRig(t, 1).peers[0]
	owner := p.meet(msgs.Contact{Player: msgs.PlayerID{9}})
	for _, update := range []struct {
		mesh.Update
		bad bool
	}{
		{mesh.Update{Order: 2, Body: []byte{2}}, false},
		{mesh.Update{Order: 1, Body: []byte{1}}, false},
		{mesh.Update{Order: 3, Body: []byte{3, 3}}, true},
		{mesh.Update{Order: 4, Body: []byte{4}, Key: msgs.ValueKey{Stream: 1}}, true},
	} {
		if err := p.receiveValue(owner, update.Update); (err != nil) != update.bad || p.Newest(owner.contact.Player, msgs.ValueKey{}).Body[0] != 2 {
			t.Errorf("%+v gave %v", update, err)
		}
	}
}
