package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

func (m machine) list(flags ...string) (listings []listing) {
	m.t.Helper()
	text := m.do(peerfray(m.t), append([]string{"list", "--json"}, flags...)...)
	if strings.Contains(text, "10.88.") {
		m.t.Errorf("the list shows an address: %s", text)
	}
	for line := range strings.Lines(text) {
		if l := (listing{}); json.Unmarshal([]byte(line), &l) == nil {
			listings = append(listings, l)
		}
	}
	return listings
}

// A list gives up after a second and a half, so one that finds the match has done so in time.
func TestMatchOnALANIsFoundAndFoundAgainAfterItsHostIsKilled(t *testing.T) {
	if !isolate(t) {
		return
	}
	lan := newBareBridge(t)
	a, b, c := lan.plug('A', false), lan.plug('B', false), lan.plug('C', false)
	host := a.peer("host")
	code := host.ready().Code
	secret := a.peer("host", "--unlisted").ready().Code
	find := func(wantHost string) {
		t.Helper()
		eventually(t, "the LAN lists the match once, under "+wantHost, func() bool {
			began := time.Now()
			listings := c.list()
			t.Logf("in %v: %+v", time.Since(began), listings)
			return len(listings) == 1 && listings[0].Code == code && listings[0].Host == wantHost
		})
	}
	find("A")
	if listings := c.list("--game", "chess"); len(listings) > 0 {
		t.Errorf("a filter let %+v through", listings)
	}
	survivor := b.peer("join")
	awaitRoute("direct", host, survivor)

	host.signal(syscall.SIGKILL)
	survivor.await("host", nil)
	find("B")
	newcomer := c.peer("join", host.ready().Invite) // its door is dead
	awaitRoute("direct", survivor, newcomer)
	checkSameState(t, survivor, newcomer)

	together(t, map[string]func(*testing.T){
		"an unlisted match is joined by its code": func(t *testing.T) {
			if got := (machine{t, "C"}).peer("join", strings.ToLower(secret)).ready().Code; got != secret {
				t.Errorf("it joined %s", got)
			}
		},
		"an unknown code": func(t *testing.T) {
			if e := (machine{t, "C"}).peer("join", "ABCDEFGH").await("error", nil); e.Code != "unknown_code" || !strings.Contains(e.Message, "not on the LAN") {
				t.Errorf("got %+v", e)
			}
		},
		"the doctor": func(t *testing.T) {
			machine{t, "C"}.expectDoctor(0, nil, "ok +interfaces +eth0 10.88.0.67/24", "ok +multicast .*other machines", "skip +tracker", "skip +stun", "skip +turn")
		},
	})

	// A machine that hosts before it has a network is found once it has one.
	late := lan.plug('D', false)
	ip(t, "-n D addr flush dev eth0")
	late.peer("host").awaitText("will not be found on the LAN")
	ip(t, "-n D addr add 10.88.0.200/24 dev eth0")
	eventually(t, "there are two matches", func() bool { return len(c.list()) == 2 })
	if e := c.peer("join").await("error", nil); !strings.Contains(e.Message, "there are 2 matches on the LAN") {
		t.Errorf("a choice of matches gave %+v", e)
	}
}

func TestClosedMatchIsNotListedOnTheLANUntilItReopens(t *testing.T) {
	if !isolate(t) {
		return
	}
	match, err := online.Host(t.Context(), engine.NewGame("room", "1"), online.Options{})
	must(t, err)
	t.Cleanup(match.Close)
	for _, open := range []bool{true, false, true} {
		_, err := match.SetOpen(open)
		must(t, err)
		eventually(t, fmt.Sprint("the match is listed: ", open), func() bool {
			listings, err := online.List(t.Context(), "", online.Filter{})
			must(t, err)
			return (len(listings) == 1) == open
		})
	}
}
