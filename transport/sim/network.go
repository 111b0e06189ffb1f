// Package sim is a network in memory and in virtual time. Everything that happens
// on it follows from its seed and the calls made to it.
//
// It behaves as WebRTC does at its worst: BIKES loses, repeats and reorders; MAIN
// keeps order by stalling, and loses its tail on close; a dead peer is noticed
// only after half a minute. It is not safe for concurrent use.
package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/peerfray/peerfray/transport"
)

// Conditions describe one direction between two nodes.
type Conditions struct {
	Delay     time.Duration
	Jitter    time.Duration // up to this much more delay, which reorders BIKES
	Loss      float64       // the share of packets lost
	Burst     float64       // the chance that a loss takes the next packet too
	Duplicate float64       // the share of BIKES packets that arrive twice
}

// Network is a set of nodes and the paths between them.
type Network struct {
	// Conditions hold on every path that has none of its own.
	Conditions Conditions
	// Tap, if set, sees every packet that is sent.
	Tap func(from, to transport.Address, channel transport.Channel, packet []byte)
	// Signalling has a dial wait for a knock, an offer and an answer, which the nodes' owners must
	// carry as on a real network. Otherwise a link needs only an open path.
	Signalling bool

	random    *rand.Rand
	now       time.Duration
	agenda    agenda
	scheduled uint64
	nodes     map[transport.Address]*Node
	paths     map[[2]transport.Address]*Path
	modems    map[transport.Address]*modem
}

// Path is one direction between two nodes.
type Path struct {
	Cut        bool        // nothing gets through
	Conditions *Conditions // nil for the network's

	bursting bool
}

// New returns an empty network.
func New(seed uint64, conditions Conditions) *Network {
	return &Network{
		Conditions: conditions,
		random:     rand.New(rand.NewPCG(seed, 0)),
		nodes:      map[transport.Address]*Node{},
		paths:      map[[2]transport.Address]*Path{},
		modems:     map[transport.Address]*modem{},
	}
}

// Path returns the path from one address to another, for the caller to change.
func (n *Network) Path(from, to transport.Address) *Path {
	key := [2]transport.Address{from, to}
	if n.paths[key] == nil {
		n.paths[key] = &Path{}
	}
	return n.paths[key]
}

// Heal undoes every change made to a path, and lifts every limit on an uplink or a downlink.
func (n *Network) Heal() {
	for _, path := range n.paths {
		*path = Path{}
	}
	for _, m := range n.modems {
		m.up.Rate, m.down.Rate = 0, 0
	}
}

func (n *Network) conditions(p *Path) Conditions {
	if p.Conditions != nil {
		return *p.Conditions
	}
	return n.Conditions
}

// cross decides the fate of one packet.
func (n *Network) cross(p *Path) (delay time.Duration, arrives bool) {
	c := n.conditions(p)
	p.bursting = p.bursting && n.chance(c.Burst) || n.chance(c.Loss)
	delay = c.Delay
	if c.Jitter > 0 {
		delay += time.Duration(n.random.Int64N(int64(c.Jitter)))
	}
	return delay, !p.Cut && !p.bursting
}

func (n *Network) chance(p float64) bool { return p > 0 && n.random.Float64() < p }

// Node is one peer's place on the network. It is a [transport.Network].
type Node struct {
	network  *Network
	address  transport.Address
	modem    *modem
	handle   func(transport.Event)
	links    []*link
	dialling map[*Node]bool // those with whom a link is being set up
	attempts map[*Node]*attempt
	dead     bool
}

// Attach adds a node whose events go to handle.
func (n *Network) Attach(address transport.Address, handle func(transport.Event)) *Node {
	node := &Node{
		network: n, address: address, modem: n.modem(address), handle: handle,
		dialling: map[*Node]bool{}, attempts: map[*Node]*attempt{},
	}
	n.nodes[address] = node
	return node
}

// Crash removes the node without a word to anyone.
func (node *Node) Crash() {
	node.dead, node.handle = true, nil
	delete(node.network.nodes, node.address)
	for _, l := range slices.Clone(node.links) {
		l.sever(iceTimeout)
	}
}

// Close removes the node and closes its links.
func (node *Node) Close() {
	for _, l := range slices.Clone(node.links) {
		l.Close()
	}
	node.Crash()
}

// DropLinks fails every link of the node, as a change of network does.
func (node *Node) DropLinks() {
	for _, l := range slices.Clone(node.links) {
		l.sever(iceTimeout)
		node.network.After(iceTimeout, func() { node.emit(transport.Event{Kind: transport.Closed, Link: l}) })
	}
}

// LinkTo returns the node's newest link to an address, or nil.
func (node *Node) LinkTo(address transport.Address) transport.Link {
	for _, l := range slices.Backward(node.links) {
		if l.Remote() == address {
			return l
		}
	}
	return nil
}

func (node *Node) emit(event transport.Event) {
	if !node.dead {
		node.handle(event)
	}
}
