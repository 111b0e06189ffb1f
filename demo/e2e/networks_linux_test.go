package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// segment is a LAN of its own, so that tests can run side by side in one namespace.
type segment struct {
	t      *testing.T
	number int32
}

func newSegment(t *testing.T) segment {
	s := segment{t, lastNumber.Add(1)}
	ip(t, "link add "+s.bridge()+" type bridge mcast_snooping 0", "link set "+s.bridge()+" up")
	return s
}

func (s segment) bridge() string { return fmt.Sprint("switch", s.number) }

func (s segment) v4(host int) string { return fmt.Sprintf("10.89.%d.%d", s.number, host) }
func (s segment) v6(host int) string { return fmt.Sprintf("fd89:%d::%d", s.number, host) }

func newMachine(t *testing.T) machine {
	m := machine{t, fmt.Sprint("m", lastNumber.Add(1))}
	ip(t, "netns add "+m.name, "-n "+m.name+" link set lo up")
	m.do("sh", "-c", "echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad")
	return m
}

// configure runs ip commands in one go.
func (m machine) configure(commands ...string) {
	m.t.Helper()
	m.do("sh", "-c", "echo '"+strings.Join(commands, "\n")+"' | ip -batch -")
}

func addressing(link, address string) string {
	if strings.Contains(address, ":") {
		return "addr add " + address + "/64 dev " + link
	}
	return "addr add " + address + "/24 dev " + link
}

// wire gives a machine an adapter on the LAN.
func (s segment) wire(m machine, link string, addresses ...string) machine {
	ip(s.t, fmt.Sprintf("link add %s%s type veth peer name %s netns %s", m.name, link, link, m.name),
		"link set "+m.name+link+" master "+s.bridge()+" up", "-n "+m.name+" link set "+link+" up")
	for _, address := range addresses {
		m.configure(addressing(link, address))
	}
	m.awaitCarrier(link)
	return m
}

func (s segment) machine(addresses ...string) machine {
	return s.wire(newMachine(s.t), "eth0", addresses...)
}

// filter drops what arrives at the machine, by nftables rules.
func (m machine) filter(rules ...string) {
	const table = "add table inet wall; add chain inet wall in { type filter hook input priority 0; }; add rule inet wall in iif lo accept"
	m.do("nft", strings.Join(append([]string{table}, rules...), "; add rule inet wall in "))
}

func (m machine) awaitListed(code string) {
	m.t.Helper()
	eventually(m.t, "the match is listed once", func() bool {
		listings := m.list()
		return len(listings) == 1 && listings[0].Code == code
	})
}

func TestOnUnusualLANs(t *testing.T) {
	if !isolate(t, "nft") {
		return
	}
	together(t, map[string]func(*testing.T){
		"IPv6 alone, and beside IPv4":         testIPv6LAN,
		"large datagrams are dropped":         testNarrowPath,
		"many virtual adapters":               testManyAdapters,
		"a firewall lets in nothing but mDNS": testFirewall,
		"a firewall lets in no other UDP":     testUDPFirewall,
	})
}

func testIPv6LAN(t *testing.T) {
	lan := newSegment(t)
	six, both, four := lan.machine(lan.v6(1)), lan.machine(lan.v6(2), lan.v4(2)), lan.machine(lan.v4(3))
	host := six.peer("host")
	if invite := host.ready().Invite; !strings.HasPrefix(invite, "http://["+lan.v6(1)+"]:7470/") {
		t.Fatalf("the invite is %s", invite)
	}
	both.awaitListed(host.ready().Code)
	middle := both.peer("join", host.ready().Invite)
	awaitRoute("direct", host, middle)
	far := four.peer("join", host.ready().Code)
	awaitRoute("direct", middle, far)
	awaitRoute("peer", host, far)

	host.signal(syscall.SIGKILL)
	awaitRoute("direct", middle, six.peer("join", host.ready().Code)) // it can use only the door's second address
}

// Nothing reports the loss, and TCP suffers it too.
func testNarrowPath(t *testing.T) {
	lan := newSegment(t)
	a, b := lan.machine(lan.v4(1)), lan.machine(lan.v4(2))
	for _, m := range []machine{a, b} {
		m.configure("link set eth0 gso_max_segs 1") // or a filter would see TCP's segments joined
		m.filter("meta length > 600 drop")
	}
	host := a.peer("host", "--bots", "3")
	host.await("stats", meshed(4))
	guest := b.peer("join", host.ready().Invite)
	guest.await("stats", meshed(5))
	awaitRoute("direct", host, guest)
	checkSameState(t, host, guest)
}

// The adapters come first in the system's order, and both machines have the same addresses on them.
func testManyAdapters(t *testing.T) {
	lan := newSegment(t)
	var machines []machine
	for host := 1; host <= 2; host++ {
		m := newMachine(t)
		var commands []string
		for i := range 70 {
			link := fmt.Sprint("virtual", i)
			commands = append(commands, "link add "+link+" type veth peer name end"+link, "link set "+link+" addrgenmode none up",
				"link set end"+link+" addrgenmode none up", addressing(link, fmt.Sprintf("172.17.%d.1", i)))
		}
		m.configure(commands...)
		lan.wire(m, "eth0", lan.v4(host)).configure("route add default via " + lan.v4(254))
		machines = append(machines, m)
	}
	host := machines[0].peer("host")
	if invite := host.ready().Invite; !strings.HasPrefix(invite, "http://"+lan.v4(1)+":7470/") {
		t.Errorf("the invite is %s", invite)
	}
	awaitRoute("direct", host, machines[1].peer("join", fmt.Sprintf("%s:7470", lan.v4(1))))
	machines[1].awaitListed(host.ready().Code)
}

func testFirewall(t *testing.T) {
	lan := newSegment(t)
	a, b := lan.machine(lan.v4(1)), lan.machine(lan.v4(2))
	for _, m := range []machine{a, b} {
		m.filter("ct state established accept", "udp dport 5353 accept", "drop")
	}
	host := a.peer("host")
	attempts := []*process{b.peer("join", host.ready().Code), b.peer("join", host.ready().Invite), b.peer("join"), b.run(peerfray(t), "list")}
	for _, attempt := range attempts {
		if attempt.exitCode() != 1 || !strings.Contains(attempt.text(), "TCP port 7470") {
			t.Errorf("%v does not name the port", attempt.command.Args[4:])
		}
	}
	a.do("nft", "insert rule inet wall in tcp dport 7470 accept")
	b.awaitListed(host.ready().Code)
	awaitRoute("direct", host, b.peer("join"))
}

// The advice is followed to the letter.
func testUDPFirewall(t *testing.T) {
	lan := newSegment(t)
	a, b := lan.machine(lan.v4(1)), lan.machine(lan.v4(2))
	a.filter("udp dport != 5353 drop")
	host := a.peer("host")
	e := b.peer("join", host.ready().Code).await("error", nil)
	if e.Code != "no_route" || !strings.Contains(e.Message, "--public "+lan.v4(1)+" and open UDP port 7470") {
		t.Fatalf("got %+v", e)
	}
	host.signal(syscall.SIGINT)
	host.exitCode()
	a.do("nft", "insert rule inet wall in udp dport 7470 accept")
	host = a.peer("host", "--public", lan.v4(1))
	awaitRoute("direct", host, b.peer("join", host.ready().Code))
}
