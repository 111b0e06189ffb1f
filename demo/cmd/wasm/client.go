//go:build js

package main

import (
	"syscall/js"
	"time"

	"github.com/peerfray/peerfray/demo/internal/game"
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/online/nostr"
	"github.com/peerfray/peerfray/msgs/world"
)

// roundSeconds is the time limit of a match that is founded from the page.
const roundSeconds = 600

// client is the page's time in one match, or one replay.
type client struct {
	player *game.Player // nil until there is a match
	end    *ending
	// shownLevel and shownRound say which level the page has been sent.
	shownLevel string
	shownRound uint32

	viewer *viewer // nil unless this is a replay
}

// enter starts to join or found a match, and returns the identity that it uses. A failure shows in the scene.
func (c *client) enter(request js.Value) string {
	c.leave()
	*c = client{}
	text := func(name string) string { return request.Get(name).String() }
	identity, err := engine.ParseIdentity(text("identity"))
	if err != nil {
		identity = engine.NewIdentity()
	}
	mode, _ := world.ParseMode(text("mode")) // the page offers only real ones, and a joiner none
	g := game.New(arena.Options{Rules: world.Rules{Mode: mode, Seconds: roundSeconds}, Lobby: request.Get("lobby").Truthy()})
	options := online.Options{Name: text("name"), Password: text("password"), Identity: identity, Meet: nostr.Relays()}
	var match *engine.Match
	if text("invite") != "" {
		match, err = online.Connect(g.Game, text("invite"), options)
	} else {
		options.Tracker, options.Match.PassAdmin = text("tracker"), true
		match, err = online.Create(g.Game, options)
	}
	role := game.Person
	if request.Get("watching").Truthy() {
		role = game.Watcher
	} else if request.Get("autopilot").Truthy() {
		role = game.Autopilot
	}
	if err == nil {
		c.player, err = g.Sit(match, role, settingsOf(request))
	}
	c.fail(err)
	return identity.Export()
}

func settingsOf(request js.Value) chat.Settings {
	language, _ := chat.BuiltInLanguage(request.Get("language").String()) // any other is English
	return chat.Settings{
		Language: language, Ignored: request.Get("ignored").String(),
		SaveIgnored: func(list string) error { request.Call("saveIgnored", list); return nil },
		SaveTrace:   func(trace string) (string, error) { return request.Call("saveTrace", trace).String(), nil },
	}
}

func (c *client) fail(err error) {
	if err != nil {
		c.end = endingOf(err)
	}
}

func (c *client) leave() {
	if c.player != nil {
		c.player.Match.Leave()
	}
}

// frame plays one, and then advances a replay for the next.
func (c *client) frame(controls arena.Controls, advance time.Duration, withMesh bool) scene {
	v := c.viewer
	if v != nil && v.moving {
		return v.lastScene()
	}
	if v != nil && v.jumped {
		v.jumped = false
		c.player.AfterSeek()
	}
	c.play(controls)
	s := c.scene(withMesh)
	if v != nil && c.end == nil {
		v.shown = s.Match
		v.move(advance)
	}
	return s
}

func (c *client) play(controls arena.Controls) {
	if c.player == nil || c.end != nil {
		return
	}
	if err := c.player.Frame(controls, func(engine.Event) {}); err != nil {
		js.Global().Get("console").Call("warn", err.Error())
	}
	if c.player.Closed {
		c.end = endingOf(c.player.Err)
	}
}

func (c *client) playing() bool { return c.player != nil && c.player.Ready && c.end == nil }

func (c *client) typed(text string) {
	if c.playing() {
		c.player.Talk.Type(text)
	}
}

func (c *client) complete(text string) []string {
	if !c.playing() {
		return nil
	}
	return c.player.Talk.Complete(text)
}
