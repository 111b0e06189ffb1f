// Package rtc is a [transport.Network] of WebRTC data channels, for native programs
// and browsers.
//
// Each link has two pre-negotiated channels: MAIN, reliable and ordered, and BIKES,
// neither. The package does not carry signalling; it asks its owner to.
//
// In a browser, Config.Bind, Public, Lag and Loss have no effect. Natively, the build tag
// pionv3 selects pion/webrtc v3 instead of v4; the two play together.
package rtc

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

const (
	// maxEvents is how far the links may run ahead of the owner before they wait.
	maxEvents = 1024
	// maxChores bounds the signalling that awaits the network's goroutine. More is
	// dropped, and the attempt is made again.
	maxChores = 1024
	// maxSpare is the buffers kept for reuse: a few frames from every link.
	maxSpare = 128
	// sweepEvery is how often attempts that have taken too long are ended.
	sweepEvery = 500 * time.Millisecond
)

// Config is what a network is made from.
type Config struct {
	Address transport.Address
	// Bind is the local address for all traffic. If it is zero or unspecified, every
	// interface is used, with IPv4 and IPv6.
	Bind netip.Addr
	// Public, if set, is where a router forwards UDP to the same port of this machine. Every
	// link then uses that port, which answers STUN requests too.
	Public netip.AddrPort
	// ICEServers are used beside those given to [Network.SetServers].
	ICEServers []transport.ICEServer
	// Lag and Loss delay and drop outgoing UDP packets, underneath WebRTC. Loss is a
	// share, from 0 to 1.
	Lag  time.Duration
	Loss float64
	Log  *slog.Logger
}

// Network is one peer's WebRTC links.
type Network struct {
	log    *slog.Logger
	config Config
	port   *sharedPort // nil unless config.Public is set

	servers   atomic.Pointer[[]transport.ICEServer]
	relayOnly atomic.Bool
	routed    atomic.Bool

	events chan transport.Event
	spare  chan []byte // buffers for frames, from Recycle
	chores chan func()
	done   chan struct{}
	// running counts the network's goroutine, and every link until it is closed.
	running   sync.WaitGroup
	closeOnce sync.Once

	negotiations // only the network's goroutine touches these
}

// New returns a network with no links. It must be closed.
func New(config Config) (*Network, error) {
	switch {
	case config.Lag < 0:
		return nil, fmt.Errorf("the lag cannot be negative: %v", config.Lag)
	case !(config.Loss >= 0 && config.Loss <= 1):
		return nil, fmt.Errorf("the loss must be 0%% to 100%%, not %v%%", 100*config.Loss)
	}
	n := &Network{
		config: config,
		log:    cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		events: make(chan transport.Event, maxEvents),
		spare:  make(chan []byte, maxSpare),
		chores: make(chan func(), maxChores),
		done:   make(chan struct{}),
	}
	n.senders = map[transport.Address]*rate.Limiter{}
	n.SetServers(nil)
	var err error
	if n.port, err = openSharedPort(&config); err != nil {
		return nil, err
	}
	n.running.Go(n.run)
	return n, nil
}

// SetServers replaces the ICE servers for later links, apart from those in the Config. TURN
// servers must have credentials.
func (n *Network) SetServers(servers []transport.ICEServer) {
	n.servers.Store(new(slices.Concat(n.config.ICEServers, servers)))
}

// RelayOnly has every later link go through TURN, and tell the other end no address but the relay's.
func (n *Network) RelayOnly() { n.relayOnly.Store(true) }

// Routed reports whether ICE has ever found a path to another peer, even if no link has opened yet.
func (n *Network) Routed() bool { return n.routed.Load() }

// Events delivers what happens. The owner must keep receiving until it calls Close.
func (n *Network) Events() <-chan transport.Event { return n.events }

// Recycle takes back an event that its owner is done with, so that receiving on BIKES
// allocates nothing. It is optional.
func (n *Network) Recycle(event transport.Event) {
	if event.Channel == transport.Bikes && cap(event.Data) == msgs.MaxFrame {
		select {
		case n.spare <- event.Data[:0]:
		default:
		}
	}
}

// bufferFor returns an empty buffer for a packet.
func (n *Network) bufferFor(lane transport.Channel, size int) []byte {
	if lane != transport.Bikes || size > msgs.MaxFrame {
		return make([]byte, 0, size)
	}
	select {
	case buffer := <-n.spare:
		return buffer
	default:
		return make([]byte, 0, msgs.MaxFrame)
	}
}

// Dial implements [transport.Network].
func (n *Network) Dial(to transport.Address) { n.post(func() { n.knock(to) }) }

// Signal implements [transport.Network].
func (n *Network) Signal(from transport.Address, data []byte) {
	n.post(func() {
		if err := n.onSignal(from, data); err != nil {
			n.log.Debug("signalling failed", "peer", from, "error", err)
		}
	})
}

// Close closes every link, and waits until their goroutines and sockets are gone.
func (n *Network) Close() {
	n.closeOnce.Do(func() {
		close(n.done)
		n.running.Wait()
		n.port.close()
	})
}

// post hands work to the network's goroutine. Callers include pion's callbacks and a
// browser's event handlers, none of which may block.
func (n *Network) post(chore func()) {
	select {
	case n.chores <- chore:
	default:
	}
}

func (n *Network) emit(event transport.Event) {
	select {
	case n.events <- event:
	case <-n.done:
	}
}

func (n *Network) run() {
	sweep := time.NewTicker(sweepEvery)
	defer sweep.Stop()
	for {
		select {
		case chore := <-n.chores:
			chore()
		case <-sweep.C:
			n.sweep()
		case <-n.done:
			return
		}
	}
}
