//go:build js

package main

import (
	"errors"
	"fmt"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/msgs/world"
)

// scene is all that the page shows in one frame. The page's types.d.ts mirrors it. A list that is
// empty comes as null.
type scene struct {
	End     *ending       `json:"end"`
	Lines   []line        `json:"lines"`
	Notices []game.Notice `json:"notices"`
	Level   *level        `json:"level"` // only when it has changed
	Match   *view         `json:"match"` // nil until the player has a seat
}

type ending struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func endingOf(err error) *ending {
	if err == nil {
		return &ending{"left", "You have left the match"}
	}
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		return &ending{refusal.Code, err.Error()}
	}
	return &ending{"failed", err.Error()}
}

type line struct {
	Kind   chat.Kind `json:"kind"`
	ID     string    `json:"id"`
	From   string    `json:"from"`
	To     string    `json:"to"`
	Seat   int       `json:"seat"`
	Colour [3]uint8  `json:"colour"`
	Text   string    `json:"text"`
}

type view struct {
	Code    string `json:"code"`
	Invite  string `json:"invite"`
	Millis  int64  `json:"millis"`
	Epoch   uint64 `json:"epoch"`
	Index   uint64 `json:"index"`
	Stalled bool   `json:"stalled"`
	Paused  bool   `json:"paused"`

	Phase     string   `json:"phase"`
	PhaseLeft int64    `json:"phaseLeft"` // in milliseconds, or -1
	Title     string   `json:"title"`
	Aim       string   `json:"aim"`
	Verdict   string   `json:"verdict"`
	Advice    string   `json:"advice"`
	Watching  bool     `json:"watching"`
	Date      string   `json:"date"`
	Teams     []int    `json:"teams"` // their scores
	Players   []player `json:"players"`
	Kit       kit      `json:"kit"`

	objects
	Mesh   []meshLink  `json:"mesh"`
	Replay *replayView `json:"replay"`
}

type player struct {
	ID       string     `json:"id"`
	Name     string     `json:"name"`
	Seat     int        `json:"seat"`
	Team     world.Team `json:"team"`
	Bike     uint8      `json:"bike"`
	Score    int        `json:"score"`
	Kills    int        `json:"kills"`
	Deaths   int        `json:"deaths"`
	Fighting bool       `json:"fighting"`
	Ready    bool       `json:"ready"`
	Self     bool       `json:"self"`
	Host     bool       `json:"host"`
	Admin    bool       `json:"admin"`
	Away     bool       `json:"away"`
	Route    string     `json:"route"`
	RTT      int64      `json:"rtt"`
}

// kit is what the player has.
type kit struct {
	Weapon     string   `json:"weapon"`
	Items      []string `json:"items"`
	Experience int32    `json:"experience"`
	Gold       int32    `json:"gold"`
}

type meshLink struct {
	From  int    `json:"from"`
	To    uint8  `json:"to"`
	Route string `json:"route"`
	RTT   uint16 `json:"rtt"`
	Loss  uint8  `json:"loss"`
}

type replayView struct {
	Position int64  `json:"position"`
	Length   int64  `json:"length"`
	Verdict  string `json:"verdict"`
	Cut      bool   `json:"cut"`
	// Waiting says that the picture is an old one, until more of the file has come.
	Waiting bool `json:"waiting"`
}

func (c *client) scene(withMesh bool) scene {
	s := scene{End: c.end}
	if !c.playing() {
		return s
	}
	for _, l := range c.player.Talk.Lines() {
		s.Lines = append(s.Lines, line{l.Kind, l.From.ID.String(), l.From.Name, l.To.Name, l.From.Seat, l.RGB(), l.Text})
	}
	if w := c.player.Pilot.World(); w.Round != c.shownRound || w.Level().Name != c.shownLevel {
		c.shownRound, c.shownLevel, s.Level = w.Round, w.Level().Name, levelOf(w.Level())
	}
	s.Notices, s.Match = c.player.Notices(), c.view()
	if withMesh && c.viewer == nil {
		s.Match.Mesh = c.mesh()
	}
	return s
}

func (c *client) view() *view {
	m, w := c.player.Match, c.player.Pilot.World()
	stats, now := m.Stats(), m.Time()
	host, epoch := m.Host()
	date := chat.DateAt(now)
	v := &view{
		Code: m.Code(), Invite: m.Invite(), Millis: now.Milliseconds(), Epoch: epoch, Index: m.Index(), Stalled: stats.Stalled && c.viewer == nil, Paused: m.Paused(),
		Phase: w.Phase.String(), PhaseLeft: -1, Title: game.ModeTitles[w.Rules.Mode] + " on " + w.Level().Name, Aim: game.ModeAims[w.Rules.Mode],
		Verdict: c.player.Verdict(), Advice: c.player.Advice(), Watching: c.player.Watching(),
		Date: fmt.Sprintf("day %d, %02d:%02d", date.Day, date.Hour, date.Minute), Kit: c.kit(), objects: c.objects(),
	}
	if w.PhaseEnds != 0 {
		v.PhaseLeft = max(0, w.PhaseEnds-now).Milliseconds()
	}
	for _, team := range w.Teams[:w.Rules.TeamCount()] {
		v.Teams = append(v.Teams, team.Score)
	}
	for _, p := range m.Players() {
		f, link := &w.Fighters[p.Seat], stats.Links[p.ID]
		v.Players = append(v.Players, player{
			ID: p.ID.String(), Name: p.Name, Seat: p.Seat, Team: f.Team, Bike: f.Bike, Score: f.Score, Kills: f.Kills, Deaths: f.Deaths,
			Fighting: f.Fighting, Ready: f.Ready, Self: p.ID == m.Self(), Host: p.ID == host, Admin: p.Admin,
			Away: link.Away, Route: link.Route, RTT: link.RTT.Milliseconds(),
		})
	}
	if c.viewer != nil {
		v.Replay = c.viewer.view()
	}
	return v
}

func (c *client) kit() (k kit) {
	pilot := c.player.Pilot
	w, seat := pilot.World(), pilot.Seat()
	f := w.Fighter(seat)
	if f == nil {
		return k
	}
	k = kit{Weapon: w.PrimaryOf(seat).String(), Experience: f.Stats[world.Experience], Gold: f.Stats[world.Gold]}
	for item := world.Missiles; item <= world.Bounty; item++ {
		count, _ := w.Holding(seat, item)
		if item.Rounds() > 0 {
			count = pilot.Rounds(item)
		}
		if count > 0 {
			k.Items = append(k.Items, fmt.Sprintf("%v ×%d", item, count))
		}
	}
	for ability := world.TurboLevel; ability < world.Stats; ability++ {
		if f.Stats[ability] > 0 {
			k.Items = append(k.Items, fmt.Sprintf("%v %d", ability, f.Stats[ability]))
		}
	}
	return k
}

func (c *client) mesh() (links []meshLink) {
	for id, survey := range c.player.Mesh() {
		if from, present := c.player.Match.Player(id); present {
			for _, link := range survey.Links {
				links = append(links, meshLink{from.Seat, link.Seat, link.Route, link.RTTMillis, link.LossPercent})
			}
		}
	}
	return links
}
