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
	// Budget is the bytes a second that this peer allows itself on all its links together, headers
	// included. It grows only as far as it is used.
	Budget int
}

// Link describes the way to one other player.
type Link struct {
	// Route is "direct", "turn" or "peer", or "none" while the player cannot be heard.
	Route string
	// RTT is the round trip, and Jitter how far one usually is from it.
	RTT, Jitter time.Duration
	// Loss is the share of the player's recent frames that were lost or overtaken, from 0 to 1.
	Loss float64
	// Sent and Received are the bytes in the last whole second, without WebRTC's headers.
	Sent, Received int
	// Budget is the bytes a second that this peer allows itself to the player, headers included. It
	// falls when the path is congested, and is never more than [Stats.Budget].
	Budget int
	// Drops is the player's share of [Stats.Drops].
	Drops map[string]uint64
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
	stats := Stats{Stalled: peer.Replica().Standing() != msgs.Working, Links: map[PlayerID]Link{}, Drops: byReason(peer.Mesh().Drops), Budget: peer.Mesh().Budget()}
	for _, player := range players {
		if player.ID == m.Self() {
			continue
		}
		link := Link{Route: string(mesh.RouteNone)}
		if s := peer.Mesh().Session(player.ID); s != nil {
			at := s.Measure()
			link = Link{
				Route: string(s.Route()), RTT: at.RTT, Jitter: at.Jitter, Loss: at.Loss,
				Sent: at.Sent, Received: at.Received, Budget: at.Budget, Drops: byReason(at.Drops), Away: s.Away(),
			}
		}
		link.Updates, link.LongestGap = peer.Updates(player.ID, now)
		stats.Links[player.ID] = link
	}
	return stats
}

func byReason(drops map[mesh.Drop]uint64) map[string]uint64 {
	counts := map[string]uint64{}
	for reason, count := range drops {
		counts[string(reason)] = count
	}
	return counts
}
