package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs/space"
)

const (
	siegeRate = 30
	// An enemy goes round a circle while it zigzags, so its velocity changes in every frame and
	// jumps once a second. Speeds are in metres a second.
	circleSpeed, zigzagSpeed, circleRadius = 3.0, 2.0, 10.0
	runSpeed                               = 5.0
)

// walker is an enemy's body or a player's.
type walker struct {
	X  float64 `peerfray:"min=-256,max=256,step=0.015625"`
	Y  float64 `peerfray:"min=-256,max=256,step=0.015625"`
	VX float64 `peerfray:"min=-8,max=8,step=0.125"`
	VY float64 `peerfray:"min=-8,max=8,step=0.125"`
}

func (w *walker) Pose() motion.Pose {
	return motion.Pose{Position: w.place(), Velocity: space.Vector{X: w.VX, Y: w.VY}}
}

func (w *walker) SetPose(p motion.Pose) {
	*w = walker{p.Position.X, p.Position.Y, p.Velocity.X, p.Velocity.Y}
}
func (w *walker) place() space.Vector { return space.Vector{X: w.X, Y: w.Y} }

type enemy struct {
	Body   walker
	Number uint16
	Health uint8
	// Missed is the time for which nobody moved it. With that, any viewer can tell where it truly was.
	Missed time.Duration
}

func (e *enemy) Pose() motion.Pose     { return e.Body.Pose() }
func (e *enemy) SetPose(p motion.Pose) { e.Body.SetPose(p) }

// at returns where an enemy is at a time on the clock.
func (e *enemy) at(clock time.Duration) walker {
	t := (clock - e.Missed).Seconds() + float64(e.Number)*0.618
	sin, cos := math.Sincos(t * circleSpeed / circleRadius)
	phase := math.Mod(t, 2) - 1
	return walker{
		X: float64(e.Number%45)*4 - 90 + circleRadius*cos + zigzagSpeed*math.Abs(phase), Y: float64(e.Number/45)*4 - 90 + circleRadius*sin,
		VX: -circleSpeed*sin + math.Copysign(zigzagSpeed, phase), VY: circleSpeed * cos,
	}
}

type keys struct{ X, Y int8 }

// siege is the part of an actor that runs and draws the host's world.
type siege struct {
	*reporter
	size    int
	enemies *engine.Entities[enemy]
	loop    *engine.Loop[int] // how many have been spawned
	runners *engine.Avatars[walker, keys]

	drawn map[engine.EntityID]space.Vector
	// A draw shows the world as of its poll.
	polledAt, drawnFor time.Time
	held               keys
	own                space.Vector
	updates            int
}

func newSiege(game *engine.Game, size int, r *reporter) *siege {
	s := &siege{reporter: r, size: size, drawn: map[engine.EntityID]space.Vector{}}
	s.enemies, s.loop = engine.NewEntities[enemy](game, "enemy", engine.FollowHost), engine.NewLoop[int](game, "siege", siegeRate, nil)
	s.runners = engine.NewAvatars(s.loop, "runner", engine.AvatarRules[walker, keys]{Step: func(w *walker, k keys, length time.Duration) {
		w.VX, w.VY = runSpeed*float64(k.X), runSpeed*float64(k.Y)
		w.X, w.Y = w.X+w.VX*length.Seconds(), w.Y+w.VY*length.Seconds()
	}})
	return s
}

// frame is what a game does between a poll and the next.
func (s *siege) frame(m *engine.Match, steers bool) {
	pressed := steers && s.steer()
	err := cmp.Or(s.runners.Drive(m, s.held), s.loop.Run(m, func(f engine.Frame, spawned *int) error { return s.step(m, f, spawned) }))
	if err != nil {
		s.note("a frame failed: %v", err)
	}
	if s.drawEnemies(m); steers {
		s.drawRunner(m, pressed)
	}
}

func (s *siege) step(m *engine.Match, f engine.Frame, spawned *int) error {
	for ; *spawned < s.size; *spawned++ {
		e := enemy{Number: uint16(*spawned), Health: 100}
		e.Body = e.at(f.Time)
		if _, _, err := s.enemies.Spawn(m, e); err != nil {
			return err
		}
	}
	return s.enemies.Update(m, func(e *engine.Entity[enemy]) {
		e.Value.Missed += max(0, f.Time-e.At-f.Length).Round(f.Length)
		e.Value.Body = e.Value.at(f.Time)
	})
}

// steer changes the keys about twice a second, and reports a press from a standstill.
func (s *siege) steer() bool {
	if rand.N(30) > 0 {
		return false
	}
	if s.held != (keys{}) {
		s.held = keys{}
		return false
	}
	s.held = []keys{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}[rand.N(4)]
	return true
}

func (s *siege) drawRunner(m *engine.Match, pressed bool) {
	for player, sample := range s.runners.Smoothed(m) {
		if player.ID != m.Self() {
			continue
		}
		moved := sample.Value.place().Sub(s.own)
		if s.own = sample.Value.place(); pressed {
			s.report(keyPressed, millimetres(moved.X*float64(s.held.X)+moved.Y*float64(s.held.Y)))
		}
	}
	if c := s.runners.Corrections(m); c.Updates != s.updates {
		s.updates = c.Updates
		s.report(runnerUpdated, millimetres(c.Total))
	}
}

func (s *siege) drawEnemies(m *engine.Match) {
	clock, elapsed := m.Clock(), s.polledAt.Sub(s.drawnFor)
	stride := (circleSpeed + zigzagSpeed) * elapsed.Seconds()
	var count, still int64
	var jump float64
	for e := range s.enemies.Smoothed(m) {
		place := e.Value.Body.place()
		if last, known := s.drawn[e.ID]; known {
			if jump = max(jump, place.Distance(last)-stride); place.Distance(last) < stride/10 {
				still++
			}
		}
		if s.drawn[e.ID], count = place, count+1; rand.N(s.size) == 0 && e.Owner != m.Self() {
			truth := e.Value.at(e.At)
			s.report(enemyError, millimetres(place.Distance(truth.place())))
			s.report(enemyBehind, (clock - e.At).Microseconds())
		}
	}
	if s.drawnFor = s.polledAt; len(s.drawn) == 0 {
		return
	}
	oldest := clock
	for e := range s.enemies.All(m) {
		oldest = min(oldest, e.At)
	}
	s.report(enemiesAged, (clock - oldest).Microseconds())
	s.report(enemyJumped, millimetres(jump))
	s.report(frameTook, elapsed.Microseconds())
	if elapsed > frameTime/2 { // a browser's clock is too coarse for less
		s.report(enemyHurried, int64(100*(1+jump/stride)))
	}
	if 2*still < count {
		s.report(enemiesMoved, 0)
	}
	if count != int64(s.size) || len(s.drawn) != s.size {
		s.report(enemiesAmiss, count)
	}
}

func millimetres(metres float64) int64 { return int64(math.Round(metres * 1000)) }
