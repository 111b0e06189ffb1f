package online

import (
	"slices"

	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// offers is a tracker's welcome, less whatever in it is unusable.
type offers struct {
	servers    []transport.ICEServer
	siblings   []string
	page, door bool
}

func readWelcome(welcome *signal.Welcome, kind sessionKind) *offers {
	o := &offers{page: welcome.Page, door: welcome.Door || kind != namedTracker}
	if kind != namedTracker {
		return o // anyone on the LAN can be such a door, so it directs this peer nowhere
	}
	o.servers = usableServers(welcome.ICEServers)
	for _, text := range welcome.Siblings[:min(len(welcome.Siblings), signal.MaxServers)] {
		if sibling, err := signal.ParseTracker(text); err == nil {
			o.siblings = append(o.siblings, sibling)
		}
	}
	return o
}

func usableServers(urls []string) (servers []transport.ICEServer) {
	for _, text := range urls[:min(len(urls), signal.MaxServers)] {
		if server, err := transport.ParseICEServer(text); err == nil && isComplete(server) {
			servers = append(servers, server)
		}
	}
	return servers
}

func isComplete(server transport.ICEServer) bool {
	return !server.Relays() || server.Username != "" && server.Password != ""
}

func hasRelay(servers []transport.ICEServer) bool {
	return slices.ContainsFunc(servers, transport.ICEServer.Relays)
}

// chooseServers takes one tracker's ICE servers, since each TURN server costs every link a
// relay: one with TURN if there is any, and of equals one that is still there. It needs the
// handle's lock held.
func (d *driver) chooseServers() {
	best := -1
	for _, s := range d.sessions {
		if s.offers == nil || len(s.offers.servers) == 0 {
			continue
		}
		merit := 0
		if hasRelay(s.offers.servers) {
			merit += 2
		}
		if s.outbox != nil {
			merit++
		}
		if merit > best {
			best, d.offered = merit, s.offers.servers
		}
	}
	d.useServers()
}

// learntServers returns those that a new link uses beside the options' own. It needs the handle's
// lock held, as does the rest of this file.
func (d *driver) learntServers() (servers []transport.ICEServer) {
	for _, list := range d.lists {
		servers = append(servers, list.servers...)
	}
	return append(servers, d.offered...)
}

func (d *driver) useServers() { d.network.SetServers(d.learntServers()) }
func (d *driver) iceServers() []transport.ICEServer {
	return slices.Concat(d.servers, d.learntServers())
}

// hideAddresses cannot be undone.
func (d *driver) hideAddresses() {
	d.relayOnly = true
	d.network.RelayOnly()
	d.handle.Peer.Replica().HideDoor()
}
