// Package lobby is a game in which players only meet, with which tests follow a browser peer
// through trackers and networks.
package lobby

import "github.com/peerfray/peerfray/engine"

// New returns the game's definitions.
func New() *engine.Game { return engine.NewGame("lobby", "1") }

// View is what one peer sees.
type View struct {
	Invite, Host string
	Routes       map[string]string // by name
	Closed       string            // the reason, once it has
}

// Look polls a match and brings the view up to date.
func (v *View) Look(match *engine.Match) {
	for event := range match.Poll() {
		if closed, ok := event.(engine.Closed); ok && closed.Err != nil {
			v.Closed = closed.Err.Error()
		}
	}
	host, _ := match.Host()
	links := match.Stats().Links
	v.Invite, v.Routes = match.Invite(), map[string]string{}
	for _, player := range match.Players() {
		if v.Routes[player.Name] = links[player.ID].Route; player.ID == host {
			v.Host = player.Name
		}
	}
}
