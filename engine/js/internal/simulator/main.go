//go:build js

// Simulator is the WebAssembly behind the npm package's entry point "peerfray/testing". It is a
// program of its own so that players do not download it.
package main

import (
	"errors"
	"slices"
	"syscall/js"

	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/js/internal/bridge"
)

func main() {
	bridge.Serve(bridge.Methods{
		"simulate": withGame(func(game *bridge.Game, options enginetest.Options) any {
			return (&simulation{Sim: enginetest.New(game.Game, options)}).methods().Export()
		}),
		"storm": withGame(func(game *bridge.Game, options enginetest.Options) any {
			report, err := enginetest.Storm(game.Game, options)
			return bridge.Outcome(bridge.Object{"entries": report.Entries, "elections": report.Elections, "forks": report.Forks}, err)
		}),
	})
}

// withGame makes a method that takes a definition, options, and a function that is called for each
// run of each peer. That one returns the peer's frame, which returns false to end the simulation.
func withGame(do func(*bridge.Game, enginetest.Options) any) bridge.Method {
	return func(a bridge.Args) any {
		given, started := a[1], a[2]
		game, err := bridge.Define(a[0], given.Get("save"))
		if err != nil {
			return err
		}
		return do(game, enginetest.Options{
			Seed: uint64(given.Get("seed").Int()), Network: conditionsOf(given),
			MaxPlayers: given.Get("maxPlayers").Int(), Rate: given.Get("rate").Int(),
			SilenceLimit: bridge.Duration(given.Get("silenceLimit")), SeatHold: bridge.Duration(given.Get("seatHold")),
			FillSeats: given.Get("fillSeats").Bool(), PassAdmin: given.Get("passAdmin").Bool(),
			Play: func(peer *enginetest.Peer) enginetest.Player {
				own := peer.Match // a restart replaces it
				match := game.Attach(own)
				methods := match.Methods(false)
				methods["running"] = func(bridge.Args) any { return peer.Running() && peer.Match == own }
				return player{match, peer, started.Invoke(methods.Export(), peer.ID().String(), peer.Name, peer.Rand.Uint32())}
			},
		})
	}
}

func conditionsOf(v js.Value) enginetest.Conditions {
	return enginetest.Conditions{Delay: bridge.Duration(v.Get("lag")), Jitter: bridge.Duration(v.Get("jitter")), Loss: v.Get("loss").Float()}
}

type player struct {
	*bridge.Match
	peer  *enginetest.Peer
	frame js.Value
}

func (p player) Frame() {
	if !p.frame.Invoke().Bool() {
		p.peer.Fail(errors.New("the game threw"))
	}
}

type simulation struct {
	*enginetest.Sim
	added []*enginetest.Peer
}

func (s *simulation) peer(index js.Value) *enginetest.Peer { return s.added[index.Int()] }

func (s *simulation) methods() bridge.Methods {
	fault := func(do func(*enginetest.Peer, bridge.Args)) bridge.Method {
		return func(a bridge.Args) any { do(s.peer(a[0]), a[1:]); return nil }
	}
	return bridge.Methods{
		"add": func(a bridge.Args) any {
			s.added = append(s.added, s.Add(a[0].String()))
			return s.Run(0)
		},
		"run":       func(a bridge.Args) any { return s.Run(bridge.Duration(a[0])) },
		"settle":    func(bridge.Args) any { return s.Settle() },
		"now":       func(bridge.Args) any { return bridge.Millis(s.Now()) },
		"host":      func(bridge.Args) any { return slices.Index(s.added, s.Host()) },
		"heal":      func(bridge.Args) any { s.Heal(); return nil },
		"partition": func(a bridge.Args) any { s.Partition(bridge.Slice(a[0], s.peer)...); return nil },
		"kill":      fault(func(p *enginetest.Peer, _ bridge.Args) { p.Kill() }),
		"restart":   fault(func(p *enginetest.Peer, _ bridge.Args) { p.Restart() }),
		"freeze":    fault(func(p *enginetest.Peer, a bridge.Args) { p.Pause(bridge.Duration(a[0])) }),
		"hide":      fault(func(p *enginetest.Peer, a bridge.Args) { p.Hide(a[0].Bool()) }),
		"network":   fault(func(p *enginetest.Peer, a bridge.Args) { p.SetConditions(conditionsOf(a[0])) }),
	}
}
