//go:build !js

package cli

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// Fields are those of a JSON event.
type Fields map[string]any

// Print writes a JSON event to standard output.
func Print(event string, f Fields) {
	f["event"], f["t"] = event, time.Now().UnixMilli()
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(f) // nobody is reading, and the match goes on
}

// PrintMatchEvent prints an event if it is about the roster, the host or this peer's place in the match.
func PrintMatchEvent(match *engine.Match, event engine.Event) {
	switch e := event.(type) {
	case engine.Ready:
		host, epoch := match.Host()
		Print("ready", Fields{"player": match.Self().String(), "code": match.Code(), "invite": match.Invite(), "host": host.String(), "epoch": epoch})
	case engine.Joined:
		Print("joined", Fields{"player": e.Player.ID.String(), "name": e.Player.Name, "seat": e.Player.Seat})
	case engine.Renamed:
		Print("renamed", Fields{"player": e.Player.ID.String(), "name": e.Player.Name})
	case engine.Left:
		Print("left", Fields{"player": e.Player.ID.String(), "name": e.Player.Name, "reason": e.Reason})
	case engine.HostChanged:
		Print("host", Fields{"host": e.Host.String(), "epoch": e.Epoch, "forked": e.Forked})
	case engine.CaughtUp:
		Print("caught_up", Fields{"index": e.Index})
	case engine.Reset:
		Print("reset", Fields{"index": e.Index, "desync": e.Desync})
	case engine.Closed:
		reason := "left"
		if e.Err != nil {
			PrintError(e.Err)
			reason = codeOf(e.Err)
		}
		Print("closed", Fields{"reason": reason})
	}
}

// PrintError prints the event for a failure.
func PrintError(err error) { Print("error", Fields{"code": codeOf(err), "message": err.Error()}) }

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		return refusal.Code
	}
	return "failed"
}
