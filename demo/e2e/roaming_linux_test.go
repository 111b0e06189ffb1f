package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// forkTime is past the moment at which a peer that was still cut off would have forked.
const forkTime = 5 * time.Second

// outlastMove has one peer's address change, and fails if that cost the match anything. It logs
// how soon a line of chat, typed as the address changed, had crossed each way.
func outlastMove(t *testing.T, players int, mover *process, others []*process, move func()) {
	t.Helper()
	everyone := append([]*process{mover}, others...)
	for _, p := range everyone {
		p.nextStats(meshed(players))
	}
	move()
	moved := time.Now().UnixMilli()
	mover.say(fmt.Sprint("from the mover at ", moved))
	others[0].say(fmt.Sprint("to the mover at ", moved))
	heard := func(p *process, line string) int64 {
		return p.await("chat", func(e event) bool { return e.Text == fmt.Sprint(line, moved) }).T - moved
	}
	slowest := heard(mover, "to the mover at ")
	for _, p := range others {
		slowest = max(slowest, heard(p, "from the mover at "))
	}
	t.Logf("together after %d ms", slowest)
	for _, p := range everyone {
		p.await("stats", func(e event) bool { return e.T > moved+forkTime.Milliseconds() && meshed(players)(e) })
		if len(p.all("left"))+len(p.all("reset")) > 0 {
			t.Errorf("%s saw a player leave, or was reset", p.ready().Name)
		}
	}
	checkSameState(t, mover, others[0])
}

// toCable takes a machine off its first adapter, and gives it an address on its second.
func (m machine) toCable(address string) {
	m.configure("link set eth0 down", "addr flush dev eth0", addressing("eth1", address))
}

func TestAddressChangesOnALAN(t *testing.T) {
	if !isolate(t) {
		return
	}
	together(t, map[string]func(*testing.T){
		"the host of two, at rest": func(t *testing.T) { testCable(t, 2, 0) },
		"the host of three":        func(t *testing.T) { testCable(t, 3, 0, "--autopilot") },
		"the guest of two":         func(t *testing.T) { testCable(t, 2, 1, "--autopilot") },
		"both at once":             testRenumbering,
		"a host with a bot":        testCableWithABot,
		"after a long gap":         testLongGap,
	})
}

func testCable(t *testing.T, players, mover int, flags ...string) {
	lan := newSegment(t)
	var machines []machine
	var peers []*process
	for i := range players {
		machines = append(machines, lan.wire(lan.machine(lan.v4(1+i)), "eth1"))
		command := []string{"host"}
		if i > 0 {
			command = []string{"join", peers[0].ready().Invite}
		}
		peers = append(peers, machines[i].peer(append(command, flags...)...))
	}
	moving := peers[mover]
	outlastMove(t, players, moving, slices.Delete(slices.Clone(peers), mover, mover+1), func() { machines[mover].toCable(lan.v4(100)) })
	awaitRoute("direct", moving, lan.machine(lan.v4(50)).peer("join", lan.v4(100)+":7470"))
}

// The host never stops hearing its bot, and the LAN passes no multicast.
func testCableWithABot(t *testing.T) {
	lan := newSegment(t)
	a, b := lan.wire(lan.machine(lan.v4(1)), "eth1"), lan.machine(lan.v4(2))
	b.filter("udp dport 5353 drop")
	host := a.peer("host", "--bots", "1")
	outlastMove(t, 3, host, []*process{b.peer("join", host.ready().Invite)}, func() { a.toCable(lan.v4(100)) })
}

// The match forks while the host has no network, and heals when it has another.
func testLongGap(t *testing.T) {
	lan := newSegment(t)
	a := lan.wire(lan.machine(lan.v4(1)), "eth1")
	host := a.peer("host")
	guest := lan.machine(lan.v4(2)).peer("join", host.ready().Invite)
	host.await("stats", meshed(2))
	a.configure("addr flush dev eth0")
	host.await("host", func(e event) bool { return e.Forked })
	a.toCable(lan.v4(100))
	host.nextStats(meshed(2))
	checkSameState(t, host, guest)
}

// Neither knows where the other has gone.
func testRenumbering(t *testing.T) {
	lan := newSegment(t)
	a, b := lan.wire(lan.machine(lan.v4(1)), "eth1"), lan.wire(lan.machine(lan.v4(2)), "eth1")
	host := a.peer("host", "--autopilot")
	outlastMove(t, 2, host, []*process{b.peer("join", host.ready().Invite, "--autopilot")}, func() {
		a.toCable(lan.v4(101))
		b.toCable(lan.v4(102))
	})
}

func TestAddressChangesBehindRouters(t *testing.T) {
	if !isolate(t, "nft") {
		return
	}
	newInternet(t)
	together(t, map[string]func(*testing.T){
		"the host of two, at rest":   func(t *testing.T) { testNewAddress(t, 2, 0, home.renumber) },
		"a guest of three":           func(t *testing.T) { testNewAddress(t, 3, 1, home.renumber, "--autopilot") },
		"the router of a host":       func(t *testing.T) { testNewAddress(t, 3, 0, home.reconnect, "--autopilot") },
		"the router of a lone guest": func(t *testing.T) { testNewAddress(t, 2, 1, home.reconnect) },
	})
}

// renumber gives the machine another address in its home.
func (h home) renumber() {
	network := strings.TrimSuffix(h.private, "2")
	h.configure("addr flush dev eth0", addressing("eth0", network+"3"), "route add default via "+network+"1")
}

// reconnect gives the router another public address, of which the machine sees nothing.
func (h home) reconnect() {
	h.router.configure("addr flush dev wan", addressing("wan", fmt.Sprint(internet, lastNumber.Add(1))), "route add default via "+server)
}

func testNewAddress(t *testing.T, players, mover int, move func(home), flags ...string) {
	flags = append(flags, viaTracker(t)...)
	var homes []home
	var peers []*process
	for i := range players {
		homes = append(homes, newHome(t, ordinaryNAT))
		command := []string{"host"}
		if i > 0 {
			command = []string{"join", peers[0].ready().Code}
		}
		peers = append(peers, homes[i].peer(append(command, flags...)...))
	}
	outlastMove(t, players, peers[mover], slices.Delete(slices.Clone(peers), mover, mover+1), func() { move(homes[mover]) })
}
