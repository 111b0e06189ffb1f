package game

import (
	"errors"
	"math/rand/v2"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/chat"
	"github.com/peerfray/peerfray/msgs/world"
)

// Role says who flies a player's ship.
type Role uint8

// The roles.
const (
	Watcher Role = iota
	Person
	Autopilot
	// Filler is a bot that is there to make up the numbers, and so waits for someone else to be ready.
	Filler
)

// Player is one program's loop in one match, or in a replay.
type Player struct {
	*Game
	Match *engine.Match
	Pilot *arena.Pilot
	Talk  *chat.Session
	// Ready is set once the match can be shown, and Closed once it has ended, with Err if it failed.
	Ready, Closed bool
	Err           error

	role     Role
	bot      *arena.Bot
	narrator narrator
	surveyor surveyor
	round    uint32 // that was last advertised
	// These are the requests that a bot awaits, so as not to repeat them.
	readying, promoting engine.Request
}

// Sit starts a player's loop.
func (g *Game) Sit(match *engine.Match, role Role, settings chat.Settings) (*Player, error) {
	p := &Player{Game: g, Match: match, role: role, narrator: narrator{match: match, arena: g.Arena}}
	p.Pilot = g.Arena.NewPilot(match, role != Watcher, rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())))
	if role >= Autopilot {
		p.bot = arena.NewBot(p.Pilot)
	}
	var err error
	p.Talk, err = g.Chat.Open(match, settings)
	return p, err
}

// Frame plays one frame, and shows each of its events to a function. An error says that something
// could not be sent; the match goes on.
func (p *Player) Frame(controls arena.Controls, each func(engine.Event)) error {
	for event := range p.Match.Poll() {
		p.handle(event)
		each(event)
	}
	if !p.Ready || p.Closed {
		return nil
	}
	if w := p.Pilot.World(); w.Round != p.round {
		p.round = w.Round
		p.Match.Advertise(w.Level().Name, w.Rules.Mode.String())
	}
	if p.bot != nil {
		controls = p.bot.Controls()
		p.getReady()
	}
	if p.role == Filler {
		p.passAdminOn()
	}
	if err := p.Pilot.Step(controls); !errors.Is(err, engine.ErrNotPlaying) {
		return err
	}
	return nil
}

func (p *Player) handle(event engine.Event) {
	p.Pilot.Handle(event)
	p.Talk.Handle(event)
	p.narrator.handle(event)
	switch e := event.(type) {
	case engine.Ready:
		p.Ready = true
		p.arrive()
	case engine.Received:
		if survey, ok := e.Value.(Survey); ok {
			p.surveyed(e.From, survey)
		}
	case engine.Confirmed:
		p.settle(e.Request)
	case engine.Refused:
		p.settle(e.Request)
	case engine.Closed:
		p.Closed, p.Err = true, e.Err
	}
}

// arrive sends what fails only if the match has closed, which the next event would say.
func (p *Player) arrive() {
	if p.role == Filler {
		_ = p.Filler.Publish(p.Match, true)
	}
	if p.bot != nil {
		_, _ = p.Arena.BikeNum.Submit(p.Match, world.BikeNum{Bike: uint8(rand.IntN(world.Bikes))})
	}
}

func (p *Player) settle(request engine.Request) {
	switch request {
	case p.readying:
		p.readying = 0
	case p.promoting:
		p.promoting = 0
	}
}

// getReady has a bot leave the lobby at once. A filler follows someone else, out of the score screen too.
func (p *Player) getReady() {
	w := p.Pilot.World()
	own, willing := w.Fighter(p.Pilot.Seat()), p.role == Autopilot && w.Phase == arena.Lobby
	if own == nil || own.Ready || !own.Fighting || p.readying != 0 || w.Phase != arena.Lobby && w.Phase != arena.Scores {
		return
	}
	for i := range w.Fighters {
		if _, isFiller := p.Filler.Get(p.Match, w.Fighters[i].ID); w.Fighters[i].Ready && !isFiller {
			willing = true
		}
	}
	if willing {
		p.readying, _ = p.Arena.Status.Submit(p.Match, world.Status{Fighting: true, Ready: true}) // it asks again next frame
	}
}

// Notices returns what has happened since it was last called, in words.
func (p *Player) Notices() []Notice {
	notices := p.narrator.notices
	p.narrator.notices = nil
	return notices
}

// Verdict says who has won, while the scores are shown.
func (p *Player) Verdict() string {
	if w := p.Pilot.World(); w.Phase == arena.Scores {
		return p.narrator.verdict(w)
	}
	return ""
}

// Advice says why the player cannot score with the flag that it carries, if it cannot.
func (p *Player) Advice() string {
	switch w := p.Pilot.World(); {
	case w.Phase != arena.Playing || !errors.Is(w.Deliverable(p.Pilot.Seat()), arena.ErrFlagAway):
		return ""
	case w.Rules.Variant.CarriesOwnFlag():
		return "To score, your own flag must be home or in your hands."
	}
	return "To score, your own flag must be home."
}

// Watching reports whether the player has no ship by choice, rather than for having only just arrived.
func (p *Player) Watching() bool {
	f := p.Pilot.World().Fighter(p.Pilot.Seat())
	return f != nil && !f.Fighting && (f.Watched || p.role == Watcher)
}

// AfterSeek takes in a replay's seek. The difference between the two moments comes as events, such
// as joins and a change of host, which are not told because they did not happen there.
func (p *Player) AfterSeek() {
	for event := range p.Match.Poll() {
		p.handle(event)
	}
	p.Pilot.Bolts = nil
	p.Pilot.Sights()
	p.Talk.Lines()
	p.Notices()
}
