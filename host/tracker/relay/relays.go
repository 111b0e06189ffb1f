package relay

import (
	"errors"
	"maps"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/turn/v5"
	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

const (
	// A browser opens a relay for each link over each of UDP, TCP and TLS that the server has.
	// maxPerPeer, which is for the first two, lets it replace every link of a full match before the
	// old relays have lapsed.
	maxPerPeer = 4 * msgs.MaxPlayers
	// maxPerPeerWithTLS is the same for all three.
	maxPerPeerWithTLS = 6 * msgs.MaxPlayers
	// portTries finds a free port even in a range that is nine tenths full.
	portTries = 100
)

// relays opens the sockets that pion relays through, and keeps their accounts.
type relays struct {
	config  *TURN
	filter  filter
	machine *machine
	bind    netip.Addr // the server's
	gate    *gate

	perPeer, perMatch, perHost int // relays

	total            *rate.Limiter
	relayed, dropped atomic.Uint64

	mutex   sync.Mutex
	ports   map[netip.AddrPort]*socket // by public address
	peers   map[user]*account
	matches map[msgs.Code]int
	hosts   map[netip.Addr]int
}

type account struct {
	relays int
	bytes  *rate.Limiter
}

func newRelays(config *TURN, m *machine, bind netip.Addr) *relays {
	r := &relays{
		config: config, machine: m, bind: bind, total: perSecond(config.TotalRate), perPeer: maxPerPeer,
		filter: filter{config.addresses(), config.Allowed, m.has},
		ports:  map[netip.AddrPort]*socket{}, peers: map[user]*account{}, matches: map[msgs.Code]int{}, hosts: map[netip.Addr]int{},
	}
	if config.TLS != nil {
		r.perPeer = maxPerPeerWithTLS
	}
	r.perMatch = r.perPeer * msgs.MaxPlayers
	r.perHost = r.perMatch / 2 // a whole match behind one router
	r.gate = &gate{limit: config.MaxRelays, perHost: r.perHost, conns: map[netip.AddrPort]net.Conn{}, hosts: map[netip.Addr]int{}}
	return r
}

func perSecond(bytes int) *rate.Limiter { return rate.NewLimiter(rate.Limit(bytes), bytes) }

func add[K comparable](counts map[K]int, key K, change int) {
	if counts[key] += change; counts[key] <= 0 {
		delete(counts, key)
	}
}

func (r *relays) countClient(client net.Addr, change int) {
	r.mutex.Lock()
	add(r.hosts, hostOf(addrPortOf(client)), change)
	r.mutex.Unlock()
	if _, tcp := client.(*net.TCPAddr); tcp {
		r.gate.setRelaying(addrPortOf(client), change > 0)
	}
}

func (r *relays) hasRoomFor(id, _ string, client net.Addr) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.hosts[hostOf(addrPortOf(client))] < r.perHost && r.withinQuota(user(id))
}

func (r *relays) withinQuota(who user) bool {
	return len(r.ports) < r.config.MaxRelays && r.matches[who.code()] < r.perMatch &&
		(r.peers[who] == nil || r.peers[who].relays < r.perPeer)
}

var errNotOffered = errors.New("only UDP is relayed, in the server's families, on a port of its choice and within quota")

func (*relays) Validate() error                                        { return nil }
func (*relays) AllocateConn(turn.AllocateConnConfig) (net.Conn, error) { return nil, errNotOffered }

func (*relays) AllocateListener(turn.AllocateListenerConfig) (net.Listener, net.Addr, error) {
	return nil, nil, errNotOffered
}

// AllocatePacketConn checks the quota again, since requests over TCP are served side by side.
func (r *relays) AllocatePacketConn(request turn.AllocateListenerConfig) (net.PacketConn, net.Addr, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	who := user(request.UserID)
	public := r.config.addressIn(request.Network)
	if !public.IsValid() || request.RequestedPort != 0 || who == "" || !r.withinQuota(who) {
		return nil, nil, errNotOffered
	}
	var conn *net.UDPConn
	var port uint16
	var err error
	for try := 0; conn == nil; try++ {
		if try == portTries {
			return nil, nil, err
		}
		port = r.config.FirstPort + uint16(rand.N(int(r.config.LastPort-r.config.FirstPort)+1))
		conn, err = net.ListenUDP(request.Network, net.UDPAddrFromAddrPort(netip.AddrPortFrom(r.localFor(public), port)))
	}
	if r.peers[who] == nil {
		r.peers[who] = &account{bytes: perSecond(r.config.PeerRate)}
	}
	s := &socket{PacketConn: transport.SkipOversized(conn), relays: r, public: netip.AddrPortFrom(public, port), user: who, account: r.peers[who]}
	r.ports[s.public] = s
	s.account.relays++
	add(r.matches, who.code(), 1)
	return s, net.UDPAddrFromAddrPort(s.public), nil
}

// localFor returns where to bind a relay, so that what it sends leaves from its public address.
// Behind a cloud's NAT that is not one of the machine's own.
func (r *relays) localFor(public netip.Addr) netip.Addr {
	switch {
	case r.machine.has(public):
		return public
	case !r.bind.IsUnspecified() && r.bind.Is4() == public.Is4():
		return r.bind
	}
	return netip.Addr{}
}

func (r *relays) isRelay(public netip.AddrPort) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.ports[public] != nil
}

func (r *relays) all() []*socket {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Collect(maps.Values(r.ports))
}

// reap closes the relays of matches that are over. pion ends an allocation whose socket has closed.
func (r *relays) reap(live func(msgs.Code) bool) {
	for _, s := range r.all() {
		if !live(s.user.code()) {
			_ = s.Close() // pion may have done so already
		}
	}
}

// socket is one relay.
type socket struct {
	net.PacketConn
	relays  *relays
	public  netip.AddrPort
	user    user
	account *account
}

func (s *socket) spend(bytes int) bool {
	now := time.Now()
	if !s.account.bytes.AllowN(now, bytes) || !s.relays.total.AllowN(now, bytes) {
		s.relays.dropped.Add(uint64(bytes))
		return false
	}
	s.relays.relayed.Add(uint64(bytes))
	return true
}

func (s *socket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		if n, from, err := s.PacketConn.ReadFrom(buffer); err != nil || s.spend(n) {
			return n, from, err
		}
	}
}

func (s *socket) WriteTo(data []byte, to net.Addr) (int, error) {
	if !s.relays.filter.permits(addrPortOf(to), s.relays.isRelay) {
		s.relays.dropped.Add(uint64(len(data)))
	} else if s.spend(len(data)) {
		return s.PacketConn.WriteTo(data, to)
	}
	return len(data), nil
}

func (s *socket) Close() error {
	r := s.relays
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.ports[s.public] != s {
		return nil
	}
	delete(r.ports, s.public)
	add(r.matches, s.user.code(), -1)
	if s.account.relays--; s.account.relays == 0 {
		delete(r.peers, s.user)
	}
	return s.PacketConn.Close()
}
