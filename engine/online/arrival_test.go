//go:build !js

package online

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/host/tracker"
	"github.com/peerfray/peerfray/host/tracker/relay"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// restarting is a tracker that can be stopped, and started again with nothing remembered.
type restarting struct {
	url     string
	current atomic.Pointer[tracker.Tracker]
}

func (t *table) restarting(options tracker.Options) *restarting {
	r := &restarting{}
	r.current.Store(tracker.New(options))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { r.current.Load().ServeHTTP(w, request) }))
	t.Cleanup(server.Close)
	t.Cleanup(r.stop)
	r.url = server.URL
	return r
}

func (r *restarting) stop()                         { r.current.Load().Close() }
func (r *restarting) start(options tracker.Options) { r.current.Store(tracker.New(options)) }

// connectTo starts a join, and returns the peer's insides.
func (t *table) connectTo(invite string, options Options) *driver {
	t.Helper()
	options.Listen = onLoopback.Listen
	target, err := parseInvite(invite, options.Tracker)
	t.ok(err)
	d, err := start(t.Context(), t.game.Game, target, options)
	t.ok(err)
	t.Cleanup(d.match.Close)
	return d
}

func (t *table) outcome(d *driver) error {
	_, err := d.await(t.Context())
	return err
}

// suspend holds a peer still, as far as its own program goes, until the result is called.
func (d *driver) suspend() (resume func()) {
	d.handle.Lock()
	return d.handle.Unlock
}

func TestJoinGoesOnWhenItsTrackerRestarts(t *testing.T) {
	t.Parallel()
	failed := func(d *driver, kind error) func() bool {
		return func() bool {
			return inside(d, func() bool { return len(d.sessions) > 0 && errors.Is(d.sessions[0].err, kind) })
		}
	}
	// In each, the founder is the last to be back at the tracker.
	for moment, restart := range map[string]func(*table, *restarting, func() *driver) *driver{
		"in the middle": func(tb *table, r *restarting, join func() *driver) *driver {
			guest := join()
			tb.until("the guest has knocked", func() bool { return inside(guest, func() bool { return guest.introduced }) })
			r.stop()
			tb.until("it has lost the tracker", failed(guest, msgs.ErrUnreachable))
			r.start(tracker.Options{})
			tb.until("it is told of no such match", failed(guest, msgs.ErrUnknownCode))
			return guest
		},
		"as it begins": func(tb *table, r *restarting, join func() *driver) *driver {
			r.stop()
			guest := join()
			tb.until("the guest finds no tracker", failed(guest, msgs.ErrUnreachable))
			r.start(tracker.Options{})
			return guest
		},
		"just before": func(tb *table, r *restarting, join func() *driver) *driver {
			r.stop()
			r.start(tracker.Options{WarmUp: time.Minute})
			guest := join()
			tb.until("the guest asks again", func() bool {
				return inside(guest, func() bool { return len(guest.sessions) > 0 && guest.sessions[0].askAt > 2*askAgainEvery })
			})
			return guest
		},
	} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			tb := newTable(t)
			r := tb.restarting(tracker.Options{})
			founder := tb.enter("", Options{Tracker: r.url})
			code := founder.match.Code()
			tb.matches = nil // polling would wait for the founder
			guest := func() *driver {
				defer founder.suspend()()
				return restart(tb, r, func() *driver { return tb.connectTo(code, Options{Tracker: r.url}) })
			}()
			tb.ok(tb.outcome(guest))
		})
	}
}

func TestTrackerThatStaysAwayIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	r := tb.restarting(tracker.Options{})
	founder := tb.enter("", Options{Tracker: r.url})
	code := founder.match.Code()
	tb.matches = nil
	defer founder.suspend()()
	guest := tb.connectTo(code, Options{Tracker: r.url})
	tb.until("the guest has knocked", func() bool { return inside(guest, func() bool { return guest.introduced }) })
	r.stop()
	if err := tb.outcome(guest); !errors.Is(err, engine.ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestJoinWithTheOnlyMembersIdentityNamesIt(t *testing.T) {
	t.Parallel()
	tb, shared := newTable(t), engine.NewIdentity()
	founder := tb.enter("", Options{Identity: shared})
	if err := tb.outcome(tb.connectTo(founder.Invite(), Options{Identity: shared})); !errors.Is(err, engine.ErrReplaced) || !strings.Contains(err.Error(), "same identity") {
		t.Errorf("got %v", err)
	}
	tb.enter(founder.Invite(), Options{})
}

func TestAMemberIsTakenToBeAloneOnlyWhenASecondListSaysSo(t *testing.T) {
	const first = 5 * time.Second
	type lists = map[time.Duration][]transport.Address
	for name, c := range map[string]struct {
		lists lists
		alone bool
	}{
		"no list":                   {nil, false},
		"one list":                  {lists{first: {"a"}}, false},
		"one from each of two":      {lists{first: {"a"}, first + 100*time.Millisecond: {"a"}}, false},
		"the same again":            {lists{first: {"a"}, first + askAgainEvery: {"a"}}, true},
		"another has joined":        {lists{first: {"a"}, first + askAgainEvery: {"a", "b"}}, false},
		"another is no longer here": {lists{first: {"a", "b"}, first + askAgainEvery: {"a"}}, false},
	} {
		a := arrival{askingFrom: first}
		for _, at := range slices.Sorted(maps.Keys(c.lists)) {
			for _, member := range c.lists[at] {
				a.noteMember(member, at)
			}
		}
		if a.hasOneMember() != c.alone {
			t.Errorf("%s: alone is %v", name, !c.alone)
		}
	}
}

func TestNewerRunOfAnIdentityTakesItsSeatAndTheOlderIsToldWhy(t *testing.T) {
	t.Parallel()
	for older, role := range []string{"host", "guest"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			tb, identities := newTable(t), []*engine.Identity{engine.NewIdentity(), engine.NewIdentity()}
			founder := tb.enter("", Options{Identity: identities[0]})
			tb.enter(founder.Invite(), Options{Identity: identities[1]})
			tb.enter(founder.Invite(), Options{Identity: identities[older]})
			var closed engine.Closed
			tb.until("the older has ended", func() (ended bool) {
				if events := tb.events[tb.matches[older]]; len(events) > 0 {
					closed, ended = events[len(events)-1].(engine.Closed)
				}
				return ended
			})
			if !errors.Is(closed.Err, engine.ErrReplaced) {
				t.Errorf("it got %v", closed.Err)
			}
		})
	}
}

// slowToAnswer leads to a door, but only after a wait, as a full queue with some loss makes it.
func (t *table) slowToAnswer(door string, wait time.Duration) string {
	listener, err := net.Listen("tcp", onLoopback.Listen)
	t.ok(err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		defer near.Close() //nolint:errcheck // it is only a socket
		time.Sleep(wait)
		if far, err := net.Dial("tcp", door); err == nil {
			defer far.Close()     //nolint:errcheck // likewise
			go io.Copy(near, far) //nolint:errcheck // the other direction ends too
			_, _ = io.Copy(far, near)
		}
	}()
	return listener.Addr().String()
}

func TestDoorThatIsSlowToAnswerLeavesTheLinkItsTime(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	founder := tb.enter("", Options{})
	const wait = 5 * time.Second
	guest := tb.connectTo(tb.slowToAnswer(founder.door.bound.String(), wait)+"/"+founder.match.Code(), Options{})
	tb.ok(tb.outcome(guest))
	if began := inside(guest, func() time.Duration { return guest.askingFrom }); began < wait {
		t.Errorf("the time to find a path ran from %v, before the door had answered", began)
	}
}

func TestTURNFromAListIsUsedAndFetchedAgainBeforeItExpires(t *testing.T) {
	t.Parallel()
	tb := newTable(t)
	const secret relay.Secret = "secret"
	turn, err := relay.Listen(onLoopback.Listen, &relay.TURN{
		Address: netip.MustParseAddr("127.0.0.1"), FirstPort: 30000, LastPort: 32000, Secret: secret,
		Live: func(msgs.Code) bool { return true }, MaxRelays: 10, PeerRate: 1 << 20, TotalRate: 1 << 20,
	})
	tb.ok(err)
	t.Cleanup(turn.Close)
	var fetches atomic.Int32
	lists := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		expiry := time.Now().Add(time.Hour)
		if fetches.Add(1) == 1 {
			expiry = time.Now().Add(-time.Hour)
		}
		server := secret.Sign(turn.Servers("127.0.0.1")[0], "ABCDEFGH", transport.Address(fmt.Sprint(fetches.Load())), expiry)
		fmt.Fprintf(w, `{"ttl": "2", "ice_servers": [{"urls": %q, "username": %q, "credential": %q}]}`, server, server.Username, server.Password)
	}))
	t.Cleanup(lists.Close)

	options := Options{Tracker: tb.tracker(tracker.Options{}), RelayOnly: true, ICEServers: []string{lists.URL}}
	founder := tb.enter("", options)
	tb.until("the founder's first credentials are replaced", func() bool { return fetches.Load() > 2 })
	guest := tb.enter(founder.Invite(), options)
	tb.until("the link is relayed", func() bool { return guest.match.Stats().Links[founder.match.Self()].Route == "turn" })

	lists.Close()
	options.Listen = onLoopback.Listen
	if _, err := Join(t.Context(), tb.game.Game, founder.Invite(), options); err == nil || !strings.Contains(err.Error(), "no ICE servers came from 127.0.0.1") {
		t.Errorf("with no list the join gave %v", err)
	}
}
