//go:build js

// Online is the WebAssembly behind the npm package's entry point "peerfray".
package main

import (
	"context"
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/js/internal/bridge"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/online/nostr"
)

func main() {
	bridge.Serve(bridge.Methods{"enter": slow(enter), "list": slow(list)})
}

// slow makes a method of work that waits on the network. The method takes a function to call with
// the outcome and then the work's arguments, and returns an object that can "cancel" until then.
func slow(work func(context.Context, bridge.Args) (any, error)) bridge.Method {
	return func(a bridge.Args) any {
		ctx, cancel := context.WithCancel(context.Background())
		control := bridge.Methods{"cancel": func(bridge.Args) any { cancel(); return nil }}.Export()
		go func() {
			defer control.Release()
			defer cancel()
			a[0].Invoke(bridge.Outcome(work(ctx, a[1:])))
		}()
		return control
	}
}

func enter(ctx context.Context, a bridge.Args) (any, error) {
	how, spec, given := a[0].String(), a[1], a[2]
	game, err := bridge.Define(spec, given.Get("save"))
	if err != nil {
		return nil, err
	}
	options, err := optionsOf(given)
	if err != nil {
		return nil, err
	}
	var match *engine.Match
	switch how {
	case "host":
		match, err = online.Host(ctx, game.Game, options)
	case "quick":
		match, err = online.Quick(ctx, game.Game, options)
	default:
		match, err = online.Join(ctx, game.Game, given.Get("invite").String(), options)
	}
	if err != nil {
		return nil, err
	}
	return []any{game.Attach(match).Methods(true).Export(), options.Identity.Export()}, nil
}

func optionsOf(v js.Value) (options online.Options, err error) {
	options = online.Options{
		Name: v.Get("name").String(), Password: v.Get("password").String(), Identity: engine.NewIdentity(),
		Tracker: v.Get("tracker").String(), Meet: nostr.Relays(bridge.Slice(v.Get("relays"), js.Value.String)...),
		ICEServers: bridge.Slice(v.Get("iceServers"), js.Value.String), RelayOnly: v.Get("relayOnly").Bool(),
		Match: online.Settings{
			Name: v.Get("matchName").String(), MaxPlayers: v.Get("maxPlayers").Int(), Rate: v.Get("rate").Int(),
			SilenceLimit: bridge.Duration(v.Get("silenceLimit")), SeatHold: bridge.Duration(v.Get("seatHold")),
			Unlisted: v.Get("unlisted").Bool(), FillSeats: v.Get("fillSeats").Bool(), PassAdmin: v.Get("passAdmin").Bool(),
		},
	}
	if v.Get("internet").Bool() {
		options = nostr.Internet(options)
	}
	if identity := v.Get("identity").String(); identity != "" {
		if options.Identity, err = engine.ParseIdentity(identity); err != nil {
			err = &engine.Refusal{Code: "bad_identity", Message: err.Error()}
		}
	}
	return options, err
}

func list(ctx context.Context, a bridge.Args) (any, error) {
	listings, err := online.List(ctx, a[0].String(), online.Filter{Game: a[1].String(), Version: a[2].String()})
	return bridge.Array(listings, func(l online.Listing) bridge.Object {
		return bridge.Object{
			"code": string(l.Code), "name": l.Name, "host": l.Host, "level": l.Level, "mode": l.Mode,
			"players": l.Players, "maxPlayers": l.MaxPlayers, "password": l.Password,
		}
	}), err
}
