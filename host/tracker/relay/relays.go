package relay

import (
	"context"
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
)

const (
	// A browser opens a relay for each link over each of UDP and TCP. maxPerPeer lets it
	// replace every link of a full match before the old relays have lapsed.
	maxPerPeer  = 4 * msgs.MaxPlayers
	maxPerMatch = maxPerPeer * msgs.MaxPlayers
	// maxPerHost is for a whole match behind one router.
	maxPerHost = 2 * msgs.MaxPlayers * msgs.MaxPlayers
	// portTries finds a free port even in a range that is nine tenths full.
	portTries = 100
)

// relays opens the sockets that pion relays through, and keeps their accounts.
type relays struct {
	config *TURN
	filter filter
	bind   netip.Addr
	gate   *gate

	total            *rate.Limiter
	relayed, dropped atomic.Uint64

	mutex   sync.Mutex
	ports   map[uint16]*socket
	peers   map[user]*account
	matches map[msgs.Code]int
	hosts   map[netip.Addr]int
}

type account struct {
	relays int
	bytes  *rate.Limiter
}

func newRelays(config *TURN, bind netip.Addr) *relays {
	// On a machine with several addresses, answers must leave from the one that peers were given.
	if trial, err := net.ListenUDP("udp4", &net.UDPAddr{IP: config.Address.AsSlice()}); err == nil {
		bind = config.Address
		_ = trial.Close()
	}
	return &relays{
		config: config, filter: filter{config.Address, config.Allowed}, bind: bind, total: perSecond(config.TotalRate),
		ports: map[uint16]*socket{}, peers: map[user]*account{}, matches: map[msgs.Code]int{}, hosts: map[netip.Addr]int{},
	}
}

func perSecond(bytes int) *rate.Limiter { return rate.NewLimiter(rate.Limit(bytes), bytes) }

func add[K comparable](counts map[K]int, key K, change int) {
	if counts[key] += change; counts[key] <= 0 {
		delete(counts, key)
	}
}

func addrPortOf(address net.Addr) netip.AddrPort {
	var found netip.AddrPort
	if known, ok := address.(interface{ AddrPort() netip.AddrPort }); ok {
		found = known.AddrPort()
	}
	return netip.AddrPortFrom(found.Addr().Unmap(), found.Port())
}

func (r *relays) countClient(client net.Addr, change int) {
	r.mutex.Lock()
	add(r.hosts, addrPortOf(client).Addr(), change)
	r.mutex.Unlock()
	if _, tcp := client.(*net.TCPAddr); tcp {
		r.gate.setRelaying(addrPortOf(client), change > 0)
	}
}

func (r *relays) hasRoomFor(id, _ string, client net.Addr) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.hosts[addrPortOf(client).Addr()] < maxPerHost && r.withinQuota(user(id))
}

func (r *relays) withinQuota(who user) bool {
	return len(r.ports) < r.config.MaxRelays && r.matches[who.code()] < maxPerMatch &&
		(r.peers[who] == nil || r.peers[who].relays < maxPerPeer)
}

var errNotOffered = errors.New("only UDP over IPv4 is relayed, on a port of the server's choice and within quota")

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
	if request.Network != "udp4" || request.RequestedPort != 0 || who == "" || !r.withinQuota(who) {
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
		conn, err = net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(r.bind, port)))
	}
	if r.peers[who] == nil {
		r.peers[who] = &account{bytes: perSecond(r.config.PeerRate)}
	}
	s := &socket{PacketConn: conn, relays: r, port: port, user: who, account: r.peers[who]}
	r.ports[port] = s
	s.account.relays++
	add(r.matches, who.code(), 1)
	return s, net.UDPAddrFromAddrPort(netip.AddrPortFrom(r.config.Address, port)), nil
}

func (r *relays) isRelay(port uint16) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.ports[port] != nil
}

func (r *relays) all() []*socket {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Collect(maps.Values(r.ports))
}

// reapUntil relies on pion to end an allocation whose socket has closed.
func (r *relays) reapUntil(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-time.After(reapEvery):
		case <-ctx.Done():
		}
		for _, s := range r.all() {
			if ctx.Err() != nil || !r.config.Live(s.user.code()) {
				_ = s.Close() // pion may have done so already
			}
		}
	}
}

// socket is one relay.
type socket struct {
	net.PacketConn
	relays  *relays
	port    uint16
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
	if r.ports[s.port] != s {
		return nil
	}
	delete(r.ports, s.port)
	add(r.matches, s.user.code(), -1)
	if s.account.relays--; s.account.relays == 0 {
		delete(r.peers, s.user)
	}
	return s.PacketConn.Close()
}
