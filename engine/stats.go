package engine

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/msgs"
)

// Stats describe a peer's network at one moment.
type Stats struct {
	// Stalled is true while there is no working host. Streams and messages still
	// flow, and actions wait.
	Stalled bool
	// Links has an item for each other player who is present.
	Links map[PlayerID]Link
	// Drops counts the input thrown away since the start, by reason: "malformed",
	// "flood", "late", "not_entitled", "relay" or "overflow".
	Drops map[string]uint64
}

// Link describes the way to one other player.
type Link struct {
	// Route is "direct", "turn" or "peer", or "none" while the player cannot be heard.
	Route string
	RTT   time.Duration
	// Away is true while the player says that it is looking elsewhere.
	Away bool
	// Updates and LongestGap describe the player's streams over the last second.
	Updates    int
	LongestGap time.Duration
}

// Stats measures the network now. Unlike the roster and states, it does not wait for Poll.
func (m *Match) Stats() Stats {
	players := m.Players()
	m.handle.Lock()
	defer m.handle.Unlock()
	peer, now := m.handle.Peer, m.handle.Driver.Now()
	stats := Stats{Stalled: peer.Replica().Standing() != msgs.Working, Links: map[PlayerID]Link{}, Drops: map[string]uint64{}}
	for _, player := range players {
		if player.ID == m.Self() {
			continue
		}
		link := Link{Route: string(mesh.RouteNone)}
		if s := peer.Mesh().Session(player.ID); s != nil {
			link = Link{Route: string(s.Route()), RTT: s.RTT(), Away: s.Away()}
		}
		link.Updates, link.LongestGap = peer.Updates(player.ID, now)
		stats.Links[player.ID] = link
	}
	for reason, count := range peer.Mesh().Drops {
		stats.Drops[string(reason)] = count
	}
	return stats
}
