package main

import (
	"syscall/js"

	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
)

// scene is all that the page shows in one frame, but for the tiles. Its types.d.ts mirrors it.
type scene struct {
	End      string
	Ready    bool
	Refusals []string

	Invite                   string
	Size                     int
	Cash                     int64
	Sandbox, Paused, Stalled bool
	Surfaces, Edges          []park.Style
	LandPrice                int64
	Players                  []player
	// Price and Refusal are for what is under the cursor.
	Price   int64
	Refusal string
}

type player struct {
	engine.Account
	Name       string
	Seat       int
	Self, Host bool
	// Cursor is another player's, if it has one on the map.
	Cursor *park.Area
}

// frame takes the tool under the cursor, or null, and fills in the planes of tiles. They show this
// player's pending actions at once, and the tool as if it had been used.
func (b *builder) frame(tool, planes js.Value) scene {
	if b.end == "" {
		b.poll()
	}
	if b.end != "" || !b.ready {
		return scene{End: b.end}
	}
	m, shown := b.match, b.Park.Predicted(b.match)
	s := scene{
		Ready: true, Refusals: b.refusals, Invite: m.Invite(), Size: shown.Size, Cash: shown.Funds.Cash, Players: b.players(),
		Sandbox: shown.Sandbox, Paused: m.Paused(), Stalled: m.Stats().Stalled, Surfaces: park.Surfaces, Edges: park.Edges, LandPrice: park.LandPrice,
	}
	b.refusals = nil
	var cursor park.Cursor
	if tool.Truthy() {
		step := b.stepOf(tool)
		result := m.Query(step)
		s.Price, s.Refusal, cursor = result.Cost, explain(result), park.Cursor{Area: areaOf(tool), Shown: true}
		shown, _ = b.Park.Ghost(m, step)
	}
	_ = b.Cursors.Publish(m, cursor) // it fails only while this peer is being seated again
	for name, plane := range map[string][]byte{"surfaces": shown.Surfaces, "edges": shown.Edges, "owned": shown.Owned} {
		if planes.Get(name).Length() == len(plane) {
			js.CopyBytesToJS(planes.Get(name), plane)
		} else {
			planes.Set(name, bytesOf(plane))
		}
	}
	return s
}

func (b *builder) players() (players []player) {
	m := b.match
	host, _ := m.Host()
	for _, p := range m.Players() {
		shown := player{Account: m.Account(p.ID), Name: p.Name, Seat: p.Seat, Self: p.ID == m.Self(), Host: p.ID == host}
		if cursor, _ := b.Cursors.Get(m, p.ID); cursor.Value.Shown && !shown.Self {
			shown.Cursor = &cursor.Value.Area
		}
		players = append(players, shown)
	}
	return players
}
