package main

import (
	"syscall/js"

	"github.com/peerfray/peerfray/demo/builder/internal/client"
	"github.com/peerfray/peerfray/demo/builder/park"
	"github.com/peerfray/peerfray/engine"
)

// scene is all that the page shows in one frame, but for the tiles. Its types.d.ts mirrors it.
type scene struct {
	End               string
	Ready             bool
	Notices, Warnings []string
	Unconfirmed       []client.Stroke
	client.Saving

	Invite                   string
	Size                     int
	Cash                     int64
	Sandbox, Paused, Stalled bool
	Surfaces, Edges          []park.Style
	LandPrice, SignPrice     int64
	MaxSignText              int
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
	c, m := b.client, b.match
	if c.End == "" {
		for event := range m.Poll() {
			c.Handle(event)
			b.drawn = nil
		}
		c.Frame()
	}
	s := scene{End: c.End, Ready: c.Ready && c.End == "", Notices: c.Notices, Warnings: c.Warnings, Unconfirmed: c.Unconfirmed()}
	if c.Notices = nil; c.Ready {
		s.Saving = c.Saving()
	}
	if !s.Ready {
		return s
	}
	shown := b.Park.Predicted(m)
	s.Invite, s.Players, s.Paused, s.Stalled = m.Invite(), b.players(), m.Paused(), m.Stats().Stalled
	s.Size, s.Cash, s.Sandbox = shown.Size, shown.Funds.Cash, shown.Sandbox
	s.Surfaces, s.Edges, s.LandPrice = park.Surfaces, park.Edges, park.LandPrice
	s.SignPrice, s.MaxSignText = park.SignPrice, park.MaxSignText
	var cursor park.Cursor
	now := drawing{unconfirmed: len(s.Unconfirmed)}
	if tool.Truthy() {
		now.stroke = strokeOf(tool)
		result := m.Query(now.stroke.Step(b.Game))
		s.Price, s.Refusal, cursor = result.Cost, client.Explain(result), park.Cursor{Area: now.stroke.Area, Shown: true}
	}
	_ = b.Cursors.Publish(m, cursor) // it fails only while this peer is being seated again
	if b.drawn == nil || *b.drawn != now {
		if b.drawn = &now; tool.Truthy() {
			shown, _ = b.Park.Ghost(m, now.stroke.Step(b.Game))
		}
		fill(planes, shown)
	}
	return s
}

// drawing is what the planes depend on between two events. A ghost costs a copy of the map, so
// they are filled again only when this changes.
type drawing struct {
	stroke      client.Stroke
	unconfirmed int
}

func fill(planes js.Value, p *park.Park) {
	for name, plane := range map[string][]byte{"surfaces": p.Surfaces, "edges": p.Edges, "owned": p.Owned} {
		if planes.Get(name).Length() == len(plane) {
			js.CopyBytesToJS(planes.Get(name), plane)
		} else {
			planes.Set(name, bytesOf(plane))
		}
	}
	var signs []any
	for tile, text := range p.Signs.All() {
		signs = append(signs, []any{tile, text})
	}
	planes.Set("signs", signs)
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
