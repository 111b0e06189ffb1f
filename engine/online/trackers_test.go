//go:build !js

package online

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host/tracker"
	"github.com/peerfray/peerfray/host/tracker/relay"
	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

func (t *table) tracker(options tracker.Options) string {
	matches := tracker.New(options)
	server := httptest.NewServer(matches)
	t.Cleanup(server.Close)
	t.Cleanup(matches.Close)
	return server.URL
}

// enter hosts if there is no invite, and returns the peer's insides.
func (t *table) enter(invite string, options Options) *driver {
	t.Helper()
	var target *invitation
	var err error
	if options.Listen == "" {
		options.Listen = onLoopback.Listen
	}
	if invite != "" {
		target, err = parseInvite(invite, options.Tracker)
		t.ok(err)
	}
	d, err := start(context.Background(), t.game.Game, target, options)
	t.ok(err)
	t.Cleanup(d.match.Close)
	_, err = d.await(context.Background())
	t.ok(err)
	t.matches = append(t.matches, d.match)
	return d
}

func inside[T any](d *driver, look func() T) T {
	d.handle.Lock()
	defer d.handle.Unlock()
	return look()
}

// crash ends a peer with no goodbye.
func (d *driver) crash() {
	d.change(func() { d.handle.Peer.Fail(context.Canceled) })
	d.Wait()
}

func (t *table) list(tracker string) []Listing {
	time.Sleep(20 * time.Millisecond) // within the tracker's rate
	listings, _ := List(context.Background(), tracker, Filter{})
	return listings
}

func (t *table) listed(tracker string, holds func(Listing) bool) bool {
	listings := t.list(tracker)
	return len(listings) == 1 && holds(listings[0])
}

func TestDoorThatTheInviteNamedBecomesThisPeersOwn(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	url := tb.tracker(tracker.Options{})
	founder := tb.enter("", Options{Tracker: url})
	tb.enter(founder.Invite(), Options{})
	tb.enter(founder.Invite(), Options{})
	invite, address := founder.Invite(), founder.door.bound.String()
	founder.match.Close()

	// It does not host, so only as the door's owner would it send heartbeats there.
	back := tb.enter(invite, Options{Listen: address})
	if inside(back, func() sessionKind { return back.session("http://" + address).kind }) != ownDoor {
		t.Error("the session is not the peer's own")
	}
	tb.until("the door lists the match", func() bool { return tb.listed(address, func(l Listing) bool { return l.Players == 3 }) })
}

func TestPeersThatMeetAtADoorAndATrackerAtOnceMakeOneLink(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	offers := &signals{}
	founder := tb.enter("", Options{Tracker: tb.tracker(tracker.Options{Store: offers})})
	guest := tb.enter(founder.Invite(), Options{})
	tb.until("the guest is a member at both", func() bool {
		return inside(guest, func() bool {
			return len(guest.sessions) == 3 && !slices.ContainsFunc(guest.sessions, func(s *trackerSession) bool { return !s.member })
		})
	})
	for _, d := range []*driver{founder, guest} {
		if links := inside(d, d.handle.Peer.Mesh().Links); links != 1 {
			t.Errorf("there are %d links", links)
		}
	}
	if count := strings.Count(offers.text(), `"kind":"offer"`); count > 1 {
		t.Errorf("there were %d offers", count)
	}
}

// signals is a store that keeps all the signalling that passes its tracker.
type signals struct {
	store.Memory
	mutex sync.Mutex
	seen  strings.Builder
}

func (s *signals) Post(_ string, parcel *store.Parcel) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if parcel.Signal != nil {
		s.seen.Write(parcel.Signal.Data)
	}
}

func (s *signals) text() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.seen.String()
}

func TestSuccessorTakesTheListingByPledgesAndNotByALapse(t *testing.T) {
	t.Parallel()
	tb, records := newTable(t), &store.Memory{}
	url := tb.tracker(tracker.Options{Store: records})
	founder := tb.enter("", Options{Tracker: url, Name: "Founder", Password: "sesame"})
	for range 4 {
		tb.enter(founder.match.Code(), Options{Tracker: url, Password: "sesame"}).match.Advertise("Foundry", "ctf")
	}
	tb.until("all are listed", func() bool { return tb.listed(url, func(l Listing) bool { return l.Players == 5 }) })
	founder.crash()
	tb.ok(records.Update(context.Background(), msgs.Code(founder.match.Code()), func(record *store.Record) bool {
		record.Lease.Renewed += time.Hour
		return true
	}))
	tb.until("a successor is listed", func() bool {
		return tb.listed(url, func(l Listing) bool {
			return l.Host != "Founder" && l.Mode == "ctf" && l.Level == "Foundry" && l.Password
		})
	})
}

func TestMembersMeetAtASurvivorsDoorWhenTheirOwnHasGone(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	founder := tb.enter("", Options{})
	a, b := tb.enter(founder.Invite(), Options{}), tb.enter(founder.Invite(), Options{})
	founder.match.Close()
	tb.until("one waits at the other's door", func() bool {
		return inside(a, func() bool { s := a.session(b.door.link()); return s != nil && s.member })
	})
}

func TestInviteNamesASiblingOnceTheMatchsTrackerHasGone(t *testing.T) {
	t.Parallel()
	tb, shared := newTable(t), &store.Memory{}
	first, second := httptest.NewUnstartedServer(nil), httptest.NewUnstartedServer(nil)
	var trackers []*tracker.Tracker
	for _, server := range []*httptest.Server{first, second} {
		matches := tracker.New(tracker.Options{Store: shared, URLs: []string{"http://" + server.Listener.Addr().String()}})
		server.Config.Handler, trackers = matches, append(trackers, matches)
		server.Start()
		t.Cleanup(server.Close)
		t.Cleanup(matches.Close)
	}
	founder := tb.enter("", Options{Tracker: first.URL})
	trackers[0].Close()
	tb.until("the founder's does", func() bool { return strings.HasSuffix(founder.Invite(), "?tracker="+second.URL) })
	guest := tb.enter(founder.match.Code(), Options{Tracker: second.URL})
	tb.until("a guest's does", func() bool { return strings.HasSuffix(guest.Invite(), "?tracker="+second.URL) })
}

func TestUnlistedMatchIsInNoListAndOpensToItsCode(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	url := tb.tracker(tracker.Options{})
	founder := tb.enter("", Options{Tracker: url, Match: Settings{Unlisted: true}})
	guest := tb.enter(founder.match.Code(), Options{Tracker: url})
	for _, place := range []string{url, founder.door.link(), guest.door.link()} {
		if _, err := Join(context.Background(), tb.game.Game, place, onLoopback); !errors.Is(err, engine.ErrUnknownCode) {
			t.Errorf("joining whatever is at %s gave %v", place, err)
		}
	}
}

func TestRelayOnlySignallingHoldsNoPlayersAddress(t *testing.T) {
	t.Parallel()
	tb, passed := newTable(t), &signals{}
	const secret relay.Secret = "secret"
	turn, err := relay.Listen("127.0.0.1:0", &relay.TURN{
		Address: netip.MustParseAddr("127.0.0.1"), FirstPort: 20000, LastPort: 29999, Secret: secret,
		Live: func(msgs.Code) bool { return true }, MaxRelays: 10, PeerRate: 1 << 20, TotalRate: 1 << 20,
	})
	tb.ok(err)
	t.Cleanup(turn.Close)
	url := tb.tracker(tracker.Options{Store: passed, ICEServers: func(code msgs.Code, peer transport.Address, host string) []transport.ICEServer {
		overTCP := turn.Servers(host)[1] // whose candidates pion marks with the local address
		return []transport.ICEServer{secret.Sign(overTCP, code, peer, time.Now().Add(time.Hour))}
	}})
	founder := tb.enter("", Options{Tracker: url, RelayOnly: true})
	guest := tb.enter(founder.Invite(), Options{})

	text := passed.text()
	if all := strings.Count(text, " typ "); all < 2 || all != strings.Count(text, " typ relay raddr 0.0.0.0 rport 0") {
		t.Errorf("the signalling was %s", text)
	}
	for _, player := range guest.match.Players() {
		if player.Door != "" || guest.Invite() != url+"/"+guest.match.Code() {
			t.Errorf("a door is at %q, and the invite is %s", player.Door, guest.Invite())
		}
	}
}

func TestCreateReportsADeadTrackerAsAnEvent(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	closing, err := net.Listen("tcp", "127.0.0.1:0")
	tb.ok(err)
	defer closing.Close()
	match, err := Create(tb.game.Game, Options{Listen: onLoopback.Listen, Tracker: closing.Addr().String()})
	tb.ok(err)
	defer match.Close()
	conn, err := closing.Accept() // Create has returned, and only now does the tracker fail
	tb.ok(err)
	tb.ok(conn.Close())
	tb.matches = []*engine.Match{match}
	tb.until("it closes", func() bool {
		return slices.ContainsFunc(tb.events[match], func(e engine.Event) bool {
			closed, ok := e.(engine.Closed)
			return ok && errors.Is(closed.Err, engine.ErrUnreachable)
		})
	})
}

func TestWelcomeIsNotBelievedFurtherThanItMust(t *testing.T) {
	t.Parallel()
	welcome := &signal.Welcome{
		ICEServers: slices.Concat([]string{"turn:localhost", "http://localhost"}, slices.Repeat([]string{"stun:localhost"}, 100)),
		Siblings:   []string{"file:///etc", "localhost:1"},
	}
	if o := readWelcome(welcome, namedTracker); len(o.servers) != signal.MaxServers-2 || !slices.Equal(o.siblings, []string{"http://localhost:1"}) {
		t.Errorf("a tracker's gave %+v", o)
	}
	if o := readWelcome(welcome, foundDoor); len(o.servers)+len(o.siblings) > 0 {
		t.Errorf("that of a door on the LAN gave %+v", o)
	}
}
