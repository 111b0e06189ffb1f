package page

import (
	"cmp"
	"context"
	"errors"
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/online"
)

// Enter covers the page with a screen that asks for a name, and offers to join, to host and to find a
// quick match. The screen shows any failure and lets the player try again, so only the context ends the
// call early. Once the player has a seat, all that stays is an Invite button in the corner. The page's
// [Tracker] and [Identity] stand in for those that the options leave out.
// Call Enter again to offer another match, but never from an event handler.
func Enter(ctx context.Context, game *engine.Game, options online.Options) (*engine.Match, error) {
	if !own.Truthy() {
		return nil, errors.New("page.Enter needs a page that starts the program with loadGame from peerfray.js")
	}
	options.Tracker = cmp.Or(options.Tracker, Tracker())
	defined := (*rules.Opaque)(game).Unwrap()
	screen, err := await(context.Background(), own.Call("openScreen", map[string]any{
		"name": defined.Name, "version": defined.Version, "player": options.Name, "tracker": options.Tracker,
		"canHost": options.Tracker != "" || len(options.Meet.Relays()) > 0,
	}))
	if err != nil {
		return nil, err
	}
	for {
		choice, err := await(ctx, screen.Call("choose"))
		if err != nil {
			screen.Call("close")
			return nil, err
		}
		match, err := attempt(ctx, game, choice, options)
		if err == nil {
			offerInvite(screen, match)
			return match, nil
		}
		screen.Call("fail", codeOf(err), err.Error())
	}
}

// attempt does what the player chose, until the player cancels it.
func attempt(ctx context.Context, game *engine.Game, choice js.Value, options online.Options) (*engine.Match, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	onCancel := js.FuncOf(func(js.Value, []js.Value) any { cancel(); return nil })
	defer onCancel.Release()
	choice.Set("cancel", onCancel)
	defer choice.Delete("cancel")

	if options.Identity == nil {
		options.Identity = Identity() // only now, since the screen may have taken over a closed tab's
	}
	options.Name, options.Password = choice.Get("name").String(), cmp.Or(choice.Get("password").String(), options.Password)
	switch choice.Get("kind").String() {
	case "host":
		return online.Host(ctx, game, options)
	case "quick":
		return online.Quick(ctx, game, options)
	default:
		return online.Join(ctx, game, choice.Get("invite").String(), options)
	}
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*engine.Refusal](err); ok {
		return refusal.Code
	} else if errors.Is(err, context.Canceled) {
		return "cancelled"
	}
	return ""
}

// askInvite is the function of the last match that was entered.
var askInvite js.Func

// offerInvite lets the button ask for the invite each time, since that changes as members leave.
func offerInvite(screen js.Value, match *engine.Match) {
	askInvite.Release()
	askInvite = js.FuncOf(func(_ js.Value, args []js.Value) any {
		go func() { args[0].Invoke(match.Invite()) }() // a handler may not wait for the match's lock
		return nil
	})
	screen.Call("enter", match.Code(), askInvite)
}

// await waits for a promise.
func await(ctx context.Context, promise js.Value) (js.Value, error) {
	settled := make(chan js.Value, 1)
	var handler js.Func
	handler = js.FuncOf(func(_ js.Value, args []js.Value) any {
		handler.Release()
		settled <- args[0].Index(0)
		return nil
	})
	js.Global().Get("Promise").Call("allSettled", []any{promise}).Call("then", handler)
	select {
	case outcome := <-settled:
		if outcome.Get("status").String() == "rejected" {
			return js.Value{}, js.Error{Value: outcome.Get("reason")}
		}
		return outcome.Get("value"), nil
	case <-ctx.Done():
		return js.Value{}, context.Cause(ctx)
	}
}
