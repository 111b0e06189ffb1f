// Package arena is a shooter's rules and netcode: ships, weapons, pickups, doors and triggers,
// five modes, and the flow from lobby to score screen. It is built on package engine's public API.
//
// Each player flies its own ship and streams it, and a victim declares its own death. Whatever
// players could disagree about is an action on the [World]. So play feels local, nothing is
// doubled or lost, and members are trusted not to cheat. The design follows Forsaken's.
//
// Poses are three-dimensional on the wire, and a [Pilot] flies in the plane Z = 0.
package arena

import (
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/motion"
	"github.com/peerfray/peerfray/msgs/bits"
	"github.com/peerfray/peerfray/msgs/ship"
	"github.com/peerfray/peerfray/msgs/space"
	"github.com/peerfray/peerfray/msgs/world"
)

// Options are the founder's choices. Everyone else gets them with the state.
type Options struct {
	// Levels are played in turn. The default is those of [Levels].
	Levels []Level
	Rules  world.Rules
	Net    world.NetSettings
	// Lobby has the first round wait until all are ready. Otherwise players drop in.
	Lobby bool
}

// Arena is the definitions that a shooter adds to its game. A [Pilot] submits the actions of
// play itself; the ones here are for menus and commands.
type Arena struct {
	World *engine.State[World]
	Ships *engine.Stream[Body]

	Take       *engine.Action[world.Take]
	Status     *engine.Action[world.Status]
	BikeNum    *engine.Action[world.BikeNum]
	CommandPet *engine.Action[world.CommandPet]

	// These are for admins.
	NetSettings *engine.Action[world.NetSettings]
	NewRound    *engine.Action[world.NewRound]
	Warp        *engine.Action[world.Warp]
	Give        *engine.Action[world.Give]
	Swap        *engine.Action[world.Swap]
	Adjust      *engine.Action[world.Adjust]
	SetWeather  *engine.Action[world.SetWeather]

	drop     *engine.Action[world.Drop]
	spend    *engine.Action[world.Spend]
	layMine  *engine.Action[world.LayMine]
	detonate *engine.Action[world.Detonate]
	died     *engine.Action[world.ShipDied]
	openDoor *engine.Action[world.OpenDoor]
	trip     *engine.Action[world.Trip]
	score    *engine.Action[world.Score]
	stop     *engine.Action[stopCountdown]

	fire      *engine.Message[ship.Fire]
	bullet    *engine.Message[ship.Bullet]
	titanBits *engine.Message[ship.TitanBits]
	hit       *engine.Message[ship.Hit]
	shockwave *engine.Message[ship.Shockwave]
	taunt     *engine.Message[ship.Taunt]
}

// The arena's refusals.
var (
	ErrGone       = &engine.Refusal{Code: "gone", Message: "it is gone"}
	ErrTooFar     = &engine.Refusal{Code: "too_far", Message: "the ship is not near it"}
	ErrNoUse      = &engine.Refusal{Code: "no_use", Message: "the ship has no use for it"}
	ErrNotCarried = &engine.Refusal{Code: "not_carried", Message: "the ship does not carry that"}
	ErrFlagAway   = &engine.Refusal{Code: "flag_away", Message: "the team's own flag is away"}
	ErrLocked     = &engine.Refusal{Code: "locked", Message: "the door is locked"}
	ErrDisarmed   = &engine.Refusal{Code: "disarmed", Message: "the trigger is not armed"}
	ErrNotInPlay  = &engine.Refusal{Code: "not_in_play", Message: "no round is being played"}
	ErrNoShip     = &engine.Refusal{Code: "no_ship", Message: "the player has no ship"}
	ErrNoPet      = &engine.Refusal{Code: "no_pet", Message: "there is no such pet"}
)

func invalid(cause string) error { return &engine.Refusal{Code: "invalid", Message: cause} }

func (w *World) inPlay(at engine.Context) error {
	if w.Phase != Playing {
		return ErrNotInPlay
	}
	return w.hasShip(SeatOf(at.Player))
}

// New adds an arena to a game. The options' rules must pass their Check.
func New(game *engine.Game, options Options) *Arena {
	if len(options.Levels) == 0 {
		options.Levels = Levels()
	}
	a := &Arena{
		fire:      engine.NewMessage[ship.Fire](game, "fire", engine.Unreliable).Replayed(),
		bullet:    engine.NewMessage[ship.Bullet](game, "bullet", engine.Unreliable).Replayed(),
		titanBits: engine.NewMessage[ship.TitanBits](game, "titan_bits", engine.Reliable).Replayed(),
		hit:       engine.NewMessage[ship.Hit](game, "hit", engine.Reliable),
		shockwave: engine.NewMessage[ship.Shockwave](game, "shockwave", engine.Unreliable).Replayed(),
		taunt:     engine.NewMessage[ship.Taunt](game, "taunt", engine.Unreliable).Replayed(),
	}
	a.Ships = engine.NewStream[Body](game, "ship").Steady().WithInterest(a.interest)
	a.World = engine.NewState(game, "arena", engine.Hooks[World]{
		New:    func() World { return newWorld(options) },
		Joined: (*World).joined, Left: (*World).left, Released: (*World).released,
		Deadline: (*World).deadline, Tick: (*World).tick,
	})
	a.definePlay()
	a.defineMenus()
	return a
}

func (a *Arena) definePlay() {
	a.Take = engine.NewAction(a.World, "take", engine.Rules[World, world.Take]{
		For: engine.Players, Admit: a.admitTake, Query: (*World).queryTake, Execute: (*World).take,
	})
	a.drop = engine.NewAction(a.World, "drop", engine.Rules[World, world.Drop]{
		For: engine.Players, Admit: a.admitDrop, Query: engine.Free((*World).canDrop), Execute: (*World).drop,
	})
	a.spend = engine.NewAction(a.World, "spend", engine.Rules[World, world.Spend]{
		For: engine.Players, WhilePaused: true, Query: engine.Free((*World).canSpend), Execute: (*World).spend,
	})
	a.layMine = engine.NewAction(a.World, "lay_mine", engine.Rules[World, world.LayMine]{
		For: engine.Players, Admit: a.admitMine, Query: engine.Free((*World).canLayMine), Execute: (*World).layMine,
	})
	a.detonate = engine.NewAction(a.World, "detonate", engine.Rules[World, world.Detonate]{
		For: engine.Players, Admit: a.admitDetonation, Query: (*World).queryDetonation, Execute: (*World).detonate,
	})
	// A death and a round fired have happened by the time that they are reported, so a pause
	// that overtakes the report must not undo them.
	a.died = engine.NewAction(a.World, "died", engine.Rules[World, world.ShipDied]{
		For: engine.Players, WhilePaused: true, Query: (*World).queryDeath, Execute: (*World).died,
	})
	a.openDoor = engine.NewAction(a.World, "door", engine.Rules[World, world.OpenDoor]{
		For: engine.Players, Admit: a.admitDoor, Query: engine.Free((*World).canOpenDoor), Execute: (*World).openDoor,
	})
	a.trip = engine.NewAction(a.World, "trip", engine.Rules[World, world.Trip]{
		For: engine.Players, Admit: a.admitTrip, Query: engine.Free((*World).canTrip), Execute: (*World).trip,
	})
	a.score = engine.NewAction(a.World, "score", engine.Rules[World, world.Score]{
		For: engine.Players, Admit: a.admitScore, Query: engine.Free((*World).canScore), Execute: (*World).score,
	})
}

func (a *Arena) defineMenus() {
	a.Status = menu(a, "status", engine.Everyone, (*World).canSetStatus, (*World).setStatus)
	a.BikeNum = menu(a, "bike", engine.Everyone, (*World).canChooseBike, (*World).chooseBike)
	a.CommandPet = menu(a, "pet", engine.Players, (*World).canCommandPet, (*World).commandPet)
	a.NetSettings = menu(a, "net_settings", engine.Admins, nil, (*World).setNet)
	a.NewRound = menu(a, "new_round", engine.Admins, (*World).canStartRound, (*World).startRound)
	a.Warp = menu(a, "warp", engine.Admins, (*World).canWarp, nil)
	a.Give = menu(a, "give", engine.Admins, (*World).canGive, (*World).give)
	a.Swap = menu(a, "swap", engine.Admins, (*World).canSwap, (*World).swap)
	a.Adjust = menu(a, "adjust", engine.Admins, (*World).canAdjust, (*World).adjust)
	a.SetWeather = menu(a, "weather", engine.Admins, (*World).canSetWeather, (*World).setWeather)
	a.stop = menu(a, "stop_countdown", engine.Players, (*World).canStopCountdown, (*World).stopCountdown)
}

func menu[A any](a *Arena, name string, group engine.Group, check func(*World, engine.Context, A) error, execute func(*World, engine.Context, A)) *engine.Action[A] {
	rules := engine.Rules[World, A]{For: group, WhilePaused: true, Execute: execute}
	if check != nil {
		rules.Query = engine.Free(check)
	}
	return engine.NewAction(a.World, name, rules)
}

// Body is a ship's update as the engine streams and smooths it.
type Body ship.Update

// Pack implements [bits.Packer].
func (b *Body) Pack(w *bits.Writer) { (*ship.Update)(b).Pack(w) }

// Unpack implements [bits.Packer].
func (b *Body) Unpack(r *bits.Reader) { (*ship.Update)(b).Unpack(r) }

// Pose implements [motion.Body].
func (b *Body) Pose() motion.Pose {
	return motion.Pose{Position: b.Position, Velocity: b.Velocity, Orientation: b.Orientation, Spin: b.Spin, Teleports: b.Life}
}

// SetPose implements [motion.Body].
func (b *Body) SetPose(p motion.Pose) {
	b.Position, b.Velocity, b.Orientation, b.Spin = p.Position, p.Velocity, p.Orientation, p.Spin
}

const (
	// crowd is the number of players beyond which a ship is sent less often to those far from it.
	crowd = 8
	// Within closeRange a ship is being fought with, and beyond sightRange it is off the screen.
	closeRange, sightRange = 400, 800
	// ghostTime is when a silent ship vanishes, well before the roster gives up on its player.
	ghostTime = 2500 * time.Millisecond
)

func (a *Arena) interest(m *engine.Match, own Body, viewer engine.PlayerID) float64 {
	if a.World.Get(m).count(func(f *Fighter) bool { return f.Present }) <= crowd {
		return 1
	}
	other, _ := a.Ships.Get(m, viewer)
	return own.InterestOf(&other.Value)
}

// InterestOf returns the share of this ship's updates that the pilot of another needs.
func (b *Body) InterestOf(viewer *Body) float64 {
	switch distance := b.Position.Distance(viewer.Position); {
	case viewer.Mode == ship.Watching:
		return 0.5
	case distance < closeRange:
		return 1
	case distance < sightRange && b.Room == viewer.Room:
		return 0.5
	}
	return 0.3
}

// Locate returns where a player's ship last was, if the player has one.
func (a *Arena) Locate(m *engine.Match, player engine.PlayerID) (at space.Vector, room uint8, flies bool) {
	sample, known := a.Ships.Get(m, player)
	return sample.Value.Position, sample.Value.Room, known && sample.Value.Mode != ship.Watching
}
