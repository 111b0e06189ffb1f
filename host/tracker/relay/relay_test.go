package relay

import (
	"io"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pion/logging"
	"github.com/pion/turn/v5"
	"go.uber.org/goleak"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestFilter(t *testing.T) {
	f := filter{
		own:     []netip.Addr{netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("2001:db8::1")},
		allowed: []netip.Prefix{netip.MustParsePrefix("10.9.0.0/16"), netip.MustParsePrefix("fd09::/16")},
		isLocal: func(a netip.Addr) bool { return a.String() == "203.0.113.2" || a.String() == "2001:db8::2" },
	}
	isRelay := func(a netip.AddrPort) bool {
		return a.String() == "203.0.113.1:50000" || a.String() == "[2001:db8::1]:50001"
	}
	for want, destinations := range map[bool]string{
		true: "198.51.100.7:9 [::ffff:198.51.100.7]:9 172.32.0.1:9 10.9.1.1:9 203.0.113.1:50000 [2001:db8::7]:9 [fd09::1]:9 [2001:db8::1]:50001",
		false: "127.0.0.1:9 127.8.8.8:9 10.0.0.1:9 172.16.0.1:9 192.168.1.1:9 169.254.1.1:9 0.0.0.0:9 0.1.2.3:9 100.64.0.1:9 " +
			"192.0.0.8:9 198.18.0.1:9 224.0.0.251:9 240.0.0.1:9 255.255.255.255:9 203.0.113.1:53 [::ffff:203.0.113.1]:53 " +
			"[::1]:9 [::]:9 [fe80::1]:9 [fd00::1]:9 [::ffff:127.0.0.1]:9 [::ffff:10.0.0.1]:9 [64:ff9b::a00:1]:9 [2002:a00:1::]:9 " +
			"[2001::1]:9 [fec0::1]:9 [ff0e::1]:9 [::a00:1]:9 [2001:db8::1]:50000 203.0.113.2:50000 [2001:db8::2]:9",
	} {
		for to := range strings.FieldsSeq(destinations) {
			if f.permits(netip.MustParseAddrPort(to), isRelay) != want {
				t.Errorf("%s: permitted should be %t", to, want)
			}
		}
	}
	if f.permitsHost(netip.Addr{}) {
		t.Error("no address at all is permitted")
	}
}

func TestAnIPv6HomeCountsAsOneClient(t *testing.T) {
	host := func(client string) netip.Addr { return hostOf(netip.MustParseAddrPort(client)) }
	if host("[2001:db8::1]:1") != host("[2001:db8::ffff:2]:2") || host("[2001:db8::1]:1") == host("[2001:db8:0:1::1]:1") || host("192.0.2.1:1") == host("192.0.2.2:1") {
		t.Error("clients are grouped wrongly")
	}
}

// The expected password is from: printf 1700000000:ABCDEFGH.peer | openssl sha1 -hmac secret -binary | base64
func TestCredentialsAreTheUsualKind(t *testing.T) {
	got := Secret("secret").Sign(transport.ICEServer{}, "ABCDEFGH", "peer", time.Unix(1_700_000_000, 0))
	if got.Username != "1700000000:ABCDEFGH.peer" || got.Password != "iFpaUjjIoqtw0QnxavnzXdqHeos=" {
		t.Errorf("got %#v", got)
	}
}

// rig is a server on loopback, whose relays may reach only each other.
type rig struct {
	*testing.T
	*Server
	config TURN
	over   atomic.Bool
	retry  time.Duration // the clients' first; zero is pion's own
}

func newRig(t *testing.T, change func(*TURN)) *rig {
	t.Parallel()
	r := &rig{T: t}
	r.config = TURN{
		Address: netip.MustParseAddr("127.0.0.1"), FirstPort: 20000, LastPort: 29999, Secret: "secret",
		Live:      func(code msgs.Code) bool { return code == "LIVE" && !r.over.Load() },
		MaxRelays: 1000, PeerRate: 1 << 20, TotalRate: 1 << 20,
	}
	change(&r.config)
	var err error
	r.Server, err = Listen("127.0.0.1:0", &r.config)
	r.ok(err)
	t.Cleanup(r.Close)
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("gave up waiting until " + what)
		}
	}
}

func (r *rig) credentials(peer transport.Address, tcp bool) transport.ICEServer {
	server := r.Servers("127.0.0.1")[0]
	server.TCP = tcp
	return r.config.Secret.Sign(server, "LIVE", peer, time.Now().Add(time.Hour))
}

func (r *rig) client(server transport.ICEServer) *turn.Client {
	r.Helper()
	var socket net.PacketConn
	if server.TCP {
		conn, err := net.Dial("tcp4", server.Address)
		r.ok(err)
		socket = turn.NewSTUNConn(conn)
	} else {
		var err error
		socket, err = net.ListenPacket("udp4", "127.0.0.1:0")
		r.ok(err)
	}
	client, err := turn.NewClient(&turn.ClientConfig{
		Conn: socket, STUNServerAddr: server.Address, TURNServerAddr: server.Address, Username: server.Username, Password: server.Password,
		RTO: r.retry, LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard},
	})
	r.ok(err)
	r.ok(client.Listen())
	r.Cleanup(func() {
		client.Close()
		_ = socket.Close()
	})
	return client
}

func (r *rig) allocate(client *turn.Client) (net.PacketConn, error) {
	relay, err := client.Allocate()
	if err == nil {
		r.Cleanup(func() { _ = relay.Close() })
	}
	return relay, err
}

func (r *rig) relay(server transport.ICEServer) (*turn.Client, net.PacketConn) {
	r.Helper()
	client := r.client(server)
	relay, err := r.allocate(client)
	r.ok(err)
	return client, relay
}

func (r *rig) refused(server transport.ICEServer, mentions string) {
	r.Helper()
	if _, err := r.allocate(r.client(server)); err == nil || !strings.Contains(err.Error(), mentions) {
		r.Errorf("%s got %v, and wanted %s", server.Username, err, mentions)
	}
}

func TestRelaysReachEachOtherOverUDPAndTCPAndNothingElseHere(t *testing.T) {
	r := newRig(t, func(*TURN) {})
	client, a := r.relay(r.credentials("a", false))
	other, b := r.relay(r.credentials("b", true))
	r.ok(other.CreatePermission(a.LocalAddr()))

	service, err := net.ListenPacket("udp4", "127.0.0.1:0")
	r.ok(err)
	defer service.Close() //nolint:errcheck // it is only a socket
	for _, to := range []net.Addr{service.LocalAddr(), b.LocalAddr()} {
		_, err = a.WriteTo([]byte("hello"), to)
		r.ok(err)
	}
	buffer := make([]byte, 100)
	r.ok(b.SetReadDeadline(time.Now().Add(time.Minute)))
	if n, from, err := b.ReadFrom(buffer); err != nil || string(buffer[:n]) != "hello" || from.String() != a.LocalAddr().String() {
		t.Errorf("got %q from %v, %v", buffer[:n], from, err)
	}
	if stats := r.Stats(); stats != (Stats{Relays: 2, RelayedBytes: 10, DroppedBytes: 5}) {
		t.Errorf("the packet for another service was not dropped: %+v", stats)
	}
	// Asking for a permission sends nothing to the address.
	if err := client.CreatePermission(&net.UDPAddr{IP: net.IPv4(127, 0, 0, 2)}); err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("a permission for loopback gave %v", err)
	}
}

func TestExpiredCredentialsOpenNoRelayAndKeepOneUntilItsMatchEnds(t *testing.T) {
	r := newRig(t, func(*TURN) {})
	server := r.credentials("a", false)
	r.refused(Secret("guess").Sign(server, "LIVE", "a", time.Now().Add(time.Hour)), "401")
	r.refused(r.config.Secret.Sign(server, "OVER", "a", time.Now().Add(time.Hour)), "401")

	expires := time.Now().Add(3 * time.Second)
	server = r.config.Secret.Sign(server, "LIVE", "a", expires)
	client, relay := r.relay(server)
	r.until("they expire", func() bool { return time.Now().After(expires) })
	r.refused(server, "401")
	r.ok(client.CreatePermission(relay.LocalAddr()))
	r.over.Store(true)
	r.until("the relay is closed", func() bool { return r.Stats().Relays+r.datagrams[r.config.Address].AllocationCount() == 0 })
}

func TestRelaysAreCapped(t *testing.T) {
	r := newRig(t, func(c *TURN) { c.MaxRelays = maxPerPeer + 1 })
	for range maxPerPeer {
		r.relay(r.credentials("greedy", false))
	}
	r.refused(r.credentials("greedy", false), "486")
	_, last := r.relay(r.credentials("modest", false))
	r.refused(r.credentials("late", true), "486")
	r.ok(last.Close())
	r.until("there is room", func() bool { return r.Stats().Relays == maxPerPeer })
	r.relay(r.credentials("late", true))
}

func TestBandwidthIsCapped(t *testing.T) {
	const limit, size, count = 10_000, 1000, 200
	for name, change := range map[string]func(*TURN){
		"for a peer": func(c *TURN) { c.PeerRate = limit }, "in all": func(c *TURN) { c.TotalRate = limit },
	} {
		t.Run(name, func(t *testing.T) {
			r, began := newRig(t, change), time.Now()
			_, relay := r.relay(r.credentials("a", true))
			for range count {
				_, err := relay.WriteTo(make([]byte, size), relay.LocalAddr())
				r.ok(err)
			}
			r.until("all are counted", func() bool { s := r.Stats(); return s.RelayedBytes+s.DroppedBytes >= size*count })
			if got := r.Stats().RelayedBytes; got < size || float64(got) > limit*(1+time.Since(began).Seconds()) {
				t.Errorf("%d bytes were relayed in %v", got, time.Since(began))
			}
		})
	}
}

func TestWithoutTURNItOnlyAnswersSTUN(t *testing.T) {
	server, err := Listen("127.0.0.1:0", nil)
	r := &rig{T: t, Server: server}
	r.ok(err)
	defer server.Close()
	if mapped, err := r.client(r.Servers("127.0.0.1")[0]).SendBindingRequest(); err != nil || !strings.HasPrefix(mapped.String(), "127.0.0.1:") {
		t.Errorf("STUN gave %v, %v", mapped, err)
	}
	r.retry = 5 * time.Millisecond // the client ignores an unsigned refusal, and has to give up
	if _, err := r.allocate(r.client(r.credentials("a", false))); err == nil || len(r.Servers("x")) != 1 || r.Servers("x")[0].Relays() {
		t.Error("it relays, or says that it does")
	}
}
