package game

import (
	"cmp"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
)

// 1. Say what is shared, and who has the last word on it.
var (
	// Game is what the peers of a match have in common.
	Game = engine.NewGame("horde", "1")
	// Scores go through the log, so every peer has the same.
	tally = engine.NewState(Game, "tally", engine.Hooks[Tally]{Deadline: (*Tally).deadline, Tick: (*Tally).start, Released: (*Tally).forget})
	ready = engine.NewAction(tally, "ready", engine.Rules[Tally, struct{}]{For: engine.Players, Execute: (*Tally).ready})
	// Whoever hosts runs the world. The next host inherits the Director and all that follows the host.
	loop    = engine.NewLoop[Director](Game, "director", 30, nil)
	enemies = engine.NewEntities[Enemy](Game, "enemy", engine.FollowHost)
	gems    = engine.NewEntities[Gem](Game, "gem", engine.FollowHost)
	// The host moves each hero by its player's keys, and the player predicts the result.
	heroes = engine.NewAvatars(loop, "hero", engine.AvatarRules[Hero, Input]{
		Start: func(p engine.Player) Hero { return newHero(p.Seat) },
		Step:  (*Hero).move,
	})
	// A player who is about to push the ball takes it over, and so feels no lag.
	balls = engine.NewEntities[Ball](Game, "ball", engine.FollowHost).WithTake(func(at engine.Admission, ball engine.Entity[Ball]) error {
		if ball.Age > stale { // it lies still, or its owner has gone quiet
			return nil
		}
		return within(at, ball.Value.Pos, ballReach)
	})
	bolts = engine.NewEntities[Bolt](Game, "bolt", engine.Despawn)
)

// 2. Let players make claims. The host checks each in Admit, and then every peer applies it. If two
// claim one enemy or gem, the second finds nothing to despawn and is refused.
var (
	shoot = engine.NewAction(tally, "shoot", engine.Rules[Tally, hit]{
		For: engine.Players,
		Admit: func(_ *Tally, at engine.Admission, h hit) error {
			e, ok := enemies.SeenAt(at, h.Enemy, h.When) // rewound to what the shooter saw
			if ok && (e.Value.Breed != h.Breed || !e.Value.Pos.near(h.Where.vec(), leeway)) {
				return errMissed
			}
			return within(at, h.Where.vec(), boltRange+runSpeed*boltLifetime.Seconds())
		},
		Query: func(_ *Tally, at engine.Context, h hit) (engine.Quote, error) {
			steps := []engine.Step{enemies.Despawning(h.Enemy)}
			for _, darter := range h.Breed.brood(h.Where) {
				steps = append(steps, enemies.Spawning(darter))
			}
			if at.Rand().IntN(gemOdds) == 0 {
				steps = append(steps, gems.Spawning(Gem{h.Where.vec().inside(HeroRadius)}))
			}
			return engine.Quote{Steps: steps}, nil
		},
		Execute: func(t *Tally, at engine.Context, _ hit) { t.Scores[at.Player.Seat].Kills++ },
	})
	collect = engine.NewAction(tally, "collect", engine.Rules[Tally, engine.EntityID]{
		For: engine.Players,
		Admit: func(_ *Tally, at engine.Admission, id engine.EntityID) error {
			if gem, ok := gems.Seen(at, id); ok {
				return within(at, gem.Value.Pos, gemReach)
			}
			return engine.ErrNoSuchEntity
		},
		Query: func(_ *Tally, _ engine.Context, id engine.EntityID) (engine.Quote, error) {
			return engine.Quote{Steps: []engine.Step{gems.Despawning(id)}}, nil
		},
		Execute: func(t *Tally, at engine.Context, _ engine.EntityID) { t.Scores[at.Player.Seat].Gems++ },
	})
)

func within(at engine.Admission, place Vec, reach float64) error {
	if hero, ok := heroes.Seen(at, at.Player.ID); !ok || !hero.Pos.near(place, reach+leeway) {
		return errTooFar
	}
	return nil
}

// 3. Run the world. This is called on the host alone, and has nothing to say about hosts changing.
func direct(m *engine.Match, f engine.Frame, d *Director) (err error) {
	var w world
	for _, hero := range heroes.All(m) {
		w.heroes = append(w.heroes, hero.Value)
	}
	for e := range enemies.All(m) {
		w.enemies = append(w.enemies, e.Value)
	}
	if all := slices.Collect(balls.All(m)); len(all) == 0 {
		_, _, err = balls.Spawn(m, Ball{Pos: kickOff})
	} else if all[0].Age < stale { // or whoever has it has gone quiet, and it only seems to roll
		w.ball = all[0].Value
	}
	for _, e := range d.direct(f.Time, tally.Get(m), &w) { // a whole wave makes one entry
		_, _, failed := enemies.Spawn(m, e)
		err = cmp.Or(err, failed)
	}
	return cmp.Or(err,
		heroes.Update(m, func(_ engine.Player, h *Hero) { h.endure(&w, f.Length) }),
		enemies.Update(m, func(e *engine.Entity[Enemy]) {
			if e.Value.chase(&w, f.Length); d.removes(e.Value, &w) {
				_, _ = enemies.Despawn(m, e.ID) // in a frame, this cannot fail for an entity of ours
			}
		}),
		gems.Update(m, func(gem *engine.Entity[Gem]) {
			if d.Phase.Idle() {
				_, _ = gems.Despawn(m, gem.ID)
			}
		}))
}

// Peer is one player's part in a match.
type Peer struct {
	Match *engine.Match
	Scene Scene

	claims   claims
	reloaded time.Duration
}

// Handle takes each event that the match is polled for.
func (p *Peer) Handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Confirmed:
		p.claims.settle(e.Request)
	case engine.Refused: // what was hidden shows again
		p.claims.settle(e.Request)
	}
}

// Frame plays on, after each poll, and brings the Scene up to date.
func (p *Peer) Frame(c Controls) error {
	// 4. Do the same on every peer, once a frame.
	m, s := p.Match, &p.Scene
	err := cmp.Or(heroes.Drive(m, c.input()), loop.Run(m, func(f engine.Frame, d *Director) error { return direct(m, f, d) }))
	elapsed := min(m.Clock()-s.Clock, longestFrame)
	if p.look(); err != nil || s.Me.ID != m.Self() || m.Paused() {
		return err
	}
	if s.wantsReady(c) {
		p.claims.make("ready", 0, func() (engine.Request, error) { return ready.Submit(m, struct{}{}) })
	}
	if s.Ball.Owner != m.Self() && s.wantsBall() {
		p.claims.make("ball", 0, func() (engine.Request, error) { return balls.Take(m, s.Ball.ID) })
	}
	for _, gem := range s.Gems {
		if gem.Value.Pos.near(s.Me.Hero.Pos, gemReach) {
			p.claims.make("gem", gem.ID, func() (engine.Request, error) { return collect.Submit(m, gem.ID) })
		}
	}
	if c.Fire && !s.Me.Hero.Down() && s.Clock >= p.reloaded { // a bolt is launched, which skips the log
		p.reloaded = s.Clock + s.Score(s.Me).reload()
		_, err = bolts.Launch(m, Bolt{s.Me.Hero.Pos, c.input().Aim, s.Clock}, boltLifetime)
	}
	// Update visits only what this peer owns: its own bolts, and the ball if it has that.
	return cmp.Or(err,
		balls.Update(m, func(ball *engine.Entity[Ball]) { ball.Value.roll(s.Players, elapsed) }),
		bolts.Update(m, func(bolt *engine.Entity[Bolt]) {
			if e, ok := s.strike(bolt.Value, elapsed); ok {
				p.claims.make("enemy", e.ID, func() (engine.Request, error) { return shoot.Submit(m, hitOn(e)) })
				_, _ = bolts.Despawn(m, bolt.ID)
			}
		}))
}

// 5. Draw what is Smoothed. What this player has claimed is left out, so a hit shows at once.
func (p *Peer) look() {
	m := p.Match
	s := Scene{Clock: m.Clock(), Time: m.Time(), Tally: *tally.Get(m), Director: *loop.Private(m), Bolts: slices.Collect(bolts.All(m))}
	s.Enemies, s.Gems = unclaimed(p.claims, "enemy", enemies.Smoothed(m)), unclaimed(p.claims, "gem", gems.Smoothed(m))
	for ball := range balls.Smoothed(m) {
		s.Ball = ball
	}
	host, _ := m.Host()
	for player, hero := range heroes.Smoothed(m) {
		if s.Players = append(s.Players, Player{player, hero.Value, player.ID == host}); player.ID == m.Self() {
			s.Me = s.Players[len(s.Players)-1]
		}
	}
	p.Scene = s
}
