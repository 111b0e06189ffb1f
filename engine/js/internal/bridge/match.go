//go:build js

package bridge

import (
	"maps"
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
)

// Match is one peer's match, with the events that JavaScript has yet to take.
type Match struct {
	game   *Game
	match  *engine.Match
	tables tables
	events []any
	// changed says that there has been an entry or a snapshot since the events were last taken.
	changed bool
}

// Attach returns the bridge to a match of this game.
func (g *Game) Attach(match *engine.Match) *Match { return &Match{game: g, match: match} }

// Methods returns all that JavaScript can do with the match. It polls only if polls is true, since
// the simulator does that for its peers.
func (m *Match) Methods(polls bool) Methods {
	g, match := m.game, m.match
	methods := Methods{
		"poll": func(Args) any {
			if polls {
				for event := range match.Poll() {
					m.Handle(event)
				}
			}
			return m.takeNews()
		},
		"facts":     func(Args) any { return m.facts() },
		"predicted": func(Args) any { return []any{g.state.Predicted(match).now.value} }, // or a state could pass for a failure
		"act":       func(a Args) any { return request(g.actions[a[0].Int()].Submit(match, payload(a[1].String()))) },
		"check":     func(a Args) any { return g.actions[a[0].Int()].Query(match, payload(a[1].String())).Err() },
		"send":      m.send,
		"simulate":  func(a Args) any { return m.simulate(a[0]) },
		"time":      func(Args) any { return Millis(match.Time()) },
		"invite":    func(Args) any { return match.Invite() },
		"stats":     func(Args) any { return describeStats(match.Stats()) },
		"save": func(Args) any {
			save, err := match.Save()
			return Outcome(byteArray(save), err)
		},
		"willBlock": func(a Args) any { match.WillBlock(Duration(a[0])); return nil },
		"leave":     func(Args) any { match.Leave(); return nil },
	}
	for _, more := range []Methods{m.roomMethods(), m.streamMethods(), m.entityMethods()} {
		maps.Copy(methods, more)
	}
	return methods
}

func request(number engine.Request, err error) any { return Outcome(uint64(number), err) }

// takeNews returns nothing unless something has happened, which in most frames it has not.
func (m *Match) takeNews() any {
	if len(m.events) == 0 && !m.changed {
		return js.Undefined()
	}
	events := m.events
	m.events, m.changed = nil, false
	return events
}

func (m *Match) facts() Object {
	match := m.match
	host, _ := match.Host()
	return Object{
		"state": m.game.state.Get(match).now.value, "self": match.Self().String(), "host": host.String(),
		"code": match.Code(), "name": match.Name(), "paused": match.Paused(), "open": match.Open(),
		"players": Array(match.Players(), describePlayer),
	}
}

func (m *Match) send(a Args) any {
	message, text := m.game.messages[a[0].Int()], payload(a[1].String())
	if a[2].IsUndefined() {
		return message.Broadcast(m.match, text)
	}
	to := make([]engine.PlayerID, a[2].Length())
	for i := range to {
		var err error
		if to[i], err = playerID(a[2].Index(i)); err != nil {
			return err
		}
	}
	return message.Send(m.match, text, to...)
}

// simulate runs the frames that are due. The step takes the world's memory and returns it.
func (m *Match) simulate(step js.Value) error {
	return m.game.world.Run(m.match, func(f engine.Frame, memory *payload) error {
		*memory = payload(step.Invoke(string(*memory), f.Number, Millis(f.Time), Millis(f.Length)).String())
		return nil
	})
}

func (m *Match) roomMethods() Methods {
	match := m.match
	about := func(do func(engine.PlayerID, Args) (engine.Request, error)) Method {
		return func(a Args) any {
			id, err := playerID(a[0])
			if err != nil {
				return err
			}
			return request(do(id, a[1:]))
		}
	}
	to := func(do func(engine.PlayerID) (engine.Request, error)) Method {
		return about(func(id engine.PlayerID, _ Args) (engine.Request, error) { return do(id) })
	}
	return Methods{
		"kick": to(match.Kick), "ban": to(match.Ban), "unban": to(match.Unban),
		"handOver": to(match.HandOver), "preferHost": to(match.PreferHost),
		"setAdmin": about(func(id engine.PlayerID, a Args) (engine.Request, error) { return match.SetAdmin(id, a[0].Bool()) }),
		"setGroup": about(func(id engine.PlayerID, a Args) (engine.Request, error) {
			return match.SetGroup(id, engine.Group(a[0].String()))
		}),
		"setOpen":   func(a Args) any { return request(match.SetOpen(a[0].Bool())) },
		"rename":    func(a Args) any { return request(match.Rename(a[0].String())) },
		"pause":     func(Args) any { return request(match.Pause()) },
		"resume":    func(Args) any { return request(match.Resume()) },
		"advertise": func(a Args) any { match.Advertise(a[0].String(), a[1].String()); return nil },
	}
}

func describeStats(stats engine.Stats) Object {
	links := Object{}
	for id, l := range stats.Links {
		links[id.String()] = Object{
			"route": l.Route, "rtt": Millis(l.RTT), "jitter": Millis(l.Jitter), "loss": l.Loss,
			"sent": l.Sent, "received": l.Received, "away": l.Away,
		}
	}
	return Object{"stalled": stats.Stalled, "links": links}
}
