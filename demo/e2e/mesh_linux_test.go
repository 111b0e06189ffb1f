package e2e

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
)

// bridge is a LAN of machines, each in a namespace of its own.
type bridge struct {
	t     *testing.T
	flags []string // for every peer
}

func newBareBridge(t *testing.T) *bridge {
	ip(t, "link add br0 address 02:00:00:00:00:01 type bridge", "addr add 10.88.0.254/24 dev br0", "link set br0 up")
	return &bridge{t: t}
}

// newBridge has a tracker too.
func newBridge(t *testing.T) *bridge {
	b := newBareBridge(t)
	_, tracker := startTracker(t, "10.88.0.254:0")
	b.flags = []string{"--tracker", tracker}
	return b
}

// plug adds a machine. Isolated machines reach all but each other.
func (b *bridge) plug(name byte, isolated bool) machine {
	n := string(name)
	ip(b.t, "netns add "+n, fmt.Sprintf("link add port%s type veth peer name eth0 netns %s", n, n),
		"link set port"+n+" master br0 up", fmt.Sprintf("-n %s addr add 10.88.0.%d/24 dev eth0", n, name),
		"-n "+n+" link set eth0 up", "-n "+n+" link set lo up")
	b.isolate(name, isolated)
	m := machine{b.t, n}
	m.awaitCarrier("eth0")
	return m
}

// machine runs a flying peer on a new machine.
func (b *bridge) machine(name byte, isolated bool, args ...string) *process {
	return b.plug(name, isolated).peer(slices.Concat(args, b.flags, []string{"--autopilot"})...)
}

func (b *bridge) isolate(name byte, isolated bool) {
	ip(b.t, fmt.Sprintf("link set port%c type bridge_slave isolated %s", name, map[bool]string{true: "on", false: "off"}[isolated]))
}

func TestPartialMeshBetweenFollowers(t *testing.T) { testPartialMesh(t, false) }
func TestPartialMeshWithTheHost(t *testing.T)      { testPartialMesh(t, true) }

// A and B reach C but not each other. Then D arrives, C leaves, and at last A and B can link.
func testPartialMesh(t *testing.T, aHosts bool) {
	if !isolate(t) {
		return
	}
	lan := newBridge(t)
	var a, d *process
	var code string
	if aHosts {
		a = lan.machine('A', true, "host")
		code = a.ready().Code
	} else {
		// D hosts, and is out of B's reach until C is about to go.
		d = lan.machine('D', true, "host")
		code = d.ready().Code
	}
	c := lan.machine('C', false, "join", code)
	c.ready()
	if !aHosts {
		a = lan.machine('A', true, "join", code)
	}
	b := lan.machine('B', true, "join", code)

	said := 0
	talk := func() {
		for range 5 { // all of them fit one burst of chat
			a.say(fmt.Sprint(said))
			said++
		}
	}
	converse := func(route string) {
		t.Helper()
		for _, pair := range [][2]*process{{a, b}, {b, a}} {
			talk()
			pair[0].nextStats(func(e event) bool {
				return e.of(pair[1].id()).Route == route && e.of(pair[1].id()).Updates > 0
			})
		}
	}
	a.await("joined", func(e event) bool { return e.Player == b.id() })
	converse("peer")
	if aHosts {
		d = lan.machine('D', false, "join", code)
	} else {
		lan.isolate('D', false)
	}
	d.nextStats(meshed(4))
	c.signal(syscall.SIGKILL)
	talk() // into a relay that is dead, and not yet known to be
	a.nextStats(func(e event) bool { return e.of(c.id()).Route == "none" })
	converse("peer")
	lan.isolate('B', false)
	converse("direct")

	b.await("chat", func(e event) bool { return e.Text == fmt.Sprint(said-1) })
	for i, line := range b.all("chat") {
		if line.Text != fmt.Sprint(i) {
			t.Fatalf("line %s came in place %d", line.Text, i)
		}
	}
	if changes := slices.Concat(a.all("host"), b.all("host"), d.all("host")); len(changes) > 0 {
		t.Errorf("there was an election: %+v", changes)
	}
	checkOneHistory(t, []*process{a, b, c, d}, []*process{a, b, d})
}

func TestRealPartitionForksAndHeals(t *testing.T) {
	if !isolate(t) {
		return
	}
	lan := newBridge(t)
	a := lan.machine('A', false, "host")
	b, c := lan.machine('B', false, "join", a.ready().Code), lan.machine('C', false, "join", a.ready().Code)
	for _, p := range []*process{a, b, c} {
		p.await("stats", meshed(3))
	}
	ip(t, "link set portA nomaster")
	awaitNewHost(t, []*process{b, c}, 1)
	a.await("host", func(e event) bool { return e.Forked })
	b.await("left", func(e event) bool { return e.Player == a.id() })

	// A comes back at another address, so none of its old links can recover.
	ip(t, "-n A addr flush dev eth0", "-n A addr add 10.88.0.200/24 dev eth0", "link set portA master br0")
	a.await("reset", nil)
	for _, p := range []*process{a, b, c} {
		p.nextStats(meshed(3))
	}
	checkSameState(t, a, b)
	checkOneHistory(t, []*process{b, c}, []*process{b, c})
}
