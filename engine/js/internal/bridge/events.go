//go:build js

package bridge

import (
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
)

// Handle keeps an event for JavaScript, as a News of src/engine.ts.
func (m *Match) Handle(event engine.Event) {
	var news Object
	switch e := event.(type) {
	case engine.Joined:
		news = Object{"type": "joined", "player": describePlayer(e.Player)}
	case engine.Left:
		news = Object{"type": "left", "player": describePlayer(e.Player), "reason": e.Reason}
	case engine.Renamed:
		news = Object{"type": "renamed", "player": describePlayer(e.Player), "was": e.Was}
	case engine.HostChanged:
		news = Object{"type": "host", "host": e.Host.String(), "forked": e.Forked}
	case engine.Confirmed:
		m.confirm(e)
	case engine.Refused:
		news = Object{"type": "settled", "request": uint64(e.Request), "error": describeError(e.Err)}
	case engine.Received:
		if text, ours := e.Value.(payload); ours {
			news = Object{"type": "message", "name": e.Kind, "from": e.From.String(), "json": string(text)}
		}
	case engine.Missed:
		news = Object{"type": "missed", "from": e.From.String(), "count": e.Messages}
	case engine.Ready, engine.CaughtUp:
		m.changed = true
	case engine.Reset:
		news = Object{"type": "reset", "desync": e.Desync, "undone": describeUndone(e.Undone())}
	case engine.Closed:
		news = Object{"type": "closed", "error": describeError(e.Err)}
	}
	if news != nil {
		m.events = append(m.events, news)
	}
}

func (m *Match) confirm(e engine.Confirmed) {
	m.changed = true
	if text, ours := e.Action.(payload); ours {
		m.events = append(m.events, Object{"type": "action", "name": e.Kind, "from": e.Player.String(), "json": string(text)})
	}
	if e.Request != 0 {
		m.events = append(m.events, Object{"type": "settled", "request": uint64(e.Request), "error": js.Undefined()})
	}
}

func describeUndone(undone []engine.Undone) []any {
	actions := []any{}
	for _, u := range undone {
		if text, ours := u.Action.(payload); ours {
			actions = append(actions, Object{"name": u.Kind, "json": string(text), "resubmitted": u.Again != 0})
		}
	}
	return actions
}
