package main

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/arena"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/msgs/bits"
)

const (
	frameTime = time.Second / 60
	// pollsInFrame is enough to tell two updates apart, and far cheaper than a poll each millisecond.
	pollsInFrame = 4
	// bulkSize leaves room in the largest reliable message for its encoding.
	bulkSize = 4<<20 - 16
	// joinTries is for those who play from the start. A late joiner has one.
	joinTries = 5
)

type bulk struct{ Data []byte }

// actor is a scenario's player: that of a trial, with a world, actions and orders to follow.
type actor struct {
	role  role
	pilot *player
	*reporter
	match *engine.Match

	world *engine.State[world]
	fill  *engine.Action[fill]
	edit  *engine.Action[edit]
	bulk  *engine.Message[bulk]
	siege *siege

	meshed, playing bool
	ship            arena.Body
	newest          map[engine.PlayerID]time.Duration
	submitted       int64
	pending         map[engine.Request]int64
	host            int64

	frames, letters, actions, seconds pulse
}

func newActor(part role, r *reporter) *actor {
	g := newGame(workload{Matches: 1, Players: part.Players, Rate: part.Rate}, r)
	g.isNear = func(p engine.Player) bool { return part.Idle || p.Name == playerName(subject) }
	a := &actor{
		role: part, pilot: &player{game: g}, reporter: r,
		newest: map[engine.PlayerID]time.Duration{}, pending: map[engine.Request]int64{},
	}
	a.world = engine.NewState(g.Game, "world", engine.Hooks[world]{})
	a.fill = engine.NewAction(a.world, "fill", engine.Rules[world, fill]{Execute: fillWorld})
	a.edit = engine.NewAction(a.world, "edit", engine.Rules[world, edit]{For: engine.Players, Execute: editWorld})
	a.bulk = engine.NewMessage[bulk](g.Game, "bulk", engine.Reliable)
	if part.Enemies > 0 {
		a.siege = newSiege(g.Game, part.Enemies, r)
	}
	a.pilot.at, a.pilot.goal = a.pilot.somewhere(), a.pilot.somewhere()
	a.ship = a.pilot.fly()
	return a
}

// run returns only if the player gets no seat, or is told to hide.
func (a *actor) run(orders <-chan string) {
	if a.role.Alone {
		a.report(linked, 0)
		for range time.Tick(frameTime) {
			continue
		}
	}
	if !a.enter() {
		a.report(joinFailed, 0)
		return
	}
	every := frameTime / pollsInFrame
	if a.role.Idle || a.siege != nil || runtime.GOOS == "js" { // a page polls as it draws
		every = frameTime
	}
	a.seconds.period = time.Second
	for now := range time.Tick(every) {
		a.receive()
		select {
		case order := <-orders:
			if a.obey(order, now); order == orderHide {
				return
			}
		default:
		}
		if a.playing {
			a.send(now)
		}
		if a.seconds.due(now) {
			a.survey()
		}
	}
}

func (a *actor) enter() bool {
	ctx, game := context.Background(), a.pilot.Game
	door := func(machine int) string { return fmt.Sprint(machineAddress(machine), ":", firstPort) }
	options := online.Options{Name: playerName(a.role.Machine), Listen: door(a.role.Machine), Match: online.Settings{Rate: a.role.Rate}}
	a.report(joinBegan, 0)
	for range joinTries {
		var err error
		if a.role.Machine == a.role.Founder {
			a.match, err = online.Host(ctx, game, options)
		} else {
			a.match, err = online.Join(ctx, game, door(a.role.door()), options)
		}
		if err == nil {
			return true
		}
		if a.note("%s could not join: %v", options.Name, err); a.role.late() {
			break
		}
		time.Sleep(time.Second)
	}
	return false
}

func (a *actor) obey(order string, now time.Time) {
	var err error
	switch order {
	case orderPlay:
		a.playing, a.letters = true, messagePulse(a.role.Machine)
		a.frames = pulse{now, frameTime}
		// Like the messages, actions drift through every phase of the updates.
		a.actions = pulse{now.Add(rand.N(a.role.ActEvery + 1)), a.role.ActEvery - 1100*time.Microsecond}
	case orderQuit:
		a.playing = false
		a.match.Leave()
	case orderHide:
		a.match.SetAway(true)
	case orderFill:
		_, err = a.fill.Submit(a.match, fill{a.role.WorldSize, a.role.Noise})
	case orderBroadcast:
		data := noise(bulkSize)
		a.report(bulkSent, 0)
		err = a.bulk.Broadcast(a.match, bulk{data})
	}
	if err != nil {
		a.note("%s could not %s: %v", playerName(a.role.Machine), order, err)
	}
}

// send reports what the game asked for even if the engine refuses, since a player would miss it.
func (a *actor) send(now time.Time) {
	if a.siege != nil {
		a.siege.frame(a.match, a.role.Steers)
		return
	}
	if a.role.Idle {
		_ = a.pilot.ships.Publish(a.match, a.ship)
		return
	}
	if runtime.GOOS == "js" || a.frames.due(now) {
		if a.ship = a.pilot.fly(); a.role.Machine == subject {
			a.report(shipPublished, fingerprint(asReceived(a.ship)))
		}
		_ = a.pilot.ships.Publish(a.match, a.ship)
	}
	if a.letters.due(now) {
		var to []engine.PlayerID
		for _, other := range a.match.Players() {
			if a.pilot.isNear(other) != (a.role.Machine == subject) {
				to = append(to, other.ID)
			}
		}
		_ = a.pilot.messages.Send(a.match, message{SentAt: now.UnixMicro()}, to...)
	}
	if a.actions.due(now) {
		a.submitted++
		a.report(actionSubmitted, a.submitted)
		if request, err := a.edit.Submit(a.match, edit{rand.Uint32(), byte(a.submitted)}); err == nil {
			a.pending[request] = a.submitted
		}
	}
}

func (a *actor) receive() {
	if a.siege != nil {
		a.siege.polledAt = time.Now()
	}
	for event := range a.match.Poll() {
		a.handle(event)
	}
	if a.role.Idle {
		return
	}
	for other, sample := range a.pilot.ships.Others(a.match) {
		if sample.At == a.newest[other.ID] {
			continue
		}
		if a.newest[other.ID] = sample.At; a.role.Machine == subject {
			a.report(updateArrived, int64(other.Seat))
		} else if a.pilot.isNear(other) {
			a.report(shipSeen, fingerprint(sample.Value))
		}
	}
}

func (a *actor) handle(event engine.Event) {
	switch e := event.(type) {
	case engine.Ready:
		a.report(seated, int64(a.world.Get(a.match).size()))
		a.noticeHost()
	case engine.Confirmed:
		a.noticeHost()
		if number, own := a.pending[e.Request]; own {
			delete(a.pending, e.Request)
			a.report(actionConfirmed, number)
		}
		if e.Kind == "fill" {
			a.report(worldFilled, 0)
		}
	case engine.Received:
		if e.Kind == "bulk" {
			a.report(bulkArrived, 0)
		}
	case engine.HostChanged:
		if e.Forked {
			a.report(forkSeen, int64(e.Epoch))
		}
	case engine.Left:
		a.report(leftSeen, 0)
	case engine.Reset:
		a.report(resetSeen, 0)
		a.noticeHost()
	case engine.Closed:
		a.report(closedSeen, 0)
		a.note("%s's match closed: %v", playerName(a.role.Machine), e.Err)
	}
}

func (a *actor) noticeHost() {
	id, epoch := a.match.Host()
	host, present := a.match.Player(id)
	if !present && int64(epoch) == a.host/hostsInEpoch {
		return // it has logged its own leaving, and has no successor yet
	}
	machine := hostsInEpoch - 1
	_, _ = fmt.Sscanf(host.Name, "p%d", &machine) // a host may be off the roster
	if seen := int64(epoch)*hostsInEpoch + int64(machine); seen != a.host {
		a.host = seen
		a.report(hostSeen, seen)
	}
}

// survey reports when the player is linked to all the others, and notes the engine's own figures.
func (a *actor) survey() {
	if a.meshed && !a.role.Stats {
		return
	}
	stats, direct := a.match.Stats(), 0
	var lines []string
	for id, link := range stats.Links {
		if link.Route == "direct" {
			direct++
		}
		other, _ := a.match.Player(id)
		lines = append(lines, fmt.Sprintf("  %s %+v", other.Name, link))
	}
	if !a.meshed && direct >= a.role.Players-1 {
		a.meshed = true
		a.report(linked, 0)
	}
	if !a.role.Stats {
		return
	}
	stats.Links = nil
	a.note("%.1fs host %s %+v", a.match.Clock().Seconds(), playerName(int(a.host%hostsInEpoch)), stats)
	for _, line := range slices.Sorted(slices.Values(lines)) {
		a.note("%s", line)
	}
}

// fingerprint tells which published ship a player has. The engine's own stamp would not do: its
// clock is itself misled by a queue that fills one way only.
func fingerprint(b arena.Body) int64 {
	hash := fnv.New32a()
	fmt.Fprint(hash, b.Position, b.Velocity)
	return int64(hash.Sum32())
}

// asReceived rounds a ship as the wire does.
func asReceived(b arena.Body) (rounded arena.Body) {
	var w bits.Writer
	b.Pack(&w)
	rounded.Unpack(bits.NewReader(w.Data()))
	return rounded
}
