package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
	"github.com/peerfray/peerfray/engine/online"
)

type Position struct{ X, Y float32 }
type Crown struct{ Holder string }
type Grab struct{}

var (
	game     = engine.NewGame("crown", "1")
	position = engine.NewStream[Position](game, "position")
	crown    = engine.NewState(game, "crown", engine.Hooks[Crown]{})
	grab     = engine.NewAction(crown, "grab", engine.Rules[Crown, Grab]{
		For: engine.Players,
		Query: engine.Free(func(c *Crown, _ engine.Context, _ Grab) error {
			if c.Holder != "" {
				return errors.New("too late")
			}
			return nil
		}),
		Execute: func(c *Crown, at engine.Context, _ Grab) { c.Holder = at.Player.Name },
	})
)

// Two peers play over real WebRTC. Each would normally be a program of its own.
func Example() {
	ctx := context.Background()
	host, err := online.Host(ctx, game, online.Options{Name: "Red", Listen: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	match, err := online.Join(ctx, game, host.Invite(), online.Options{Name: "Blue", Listen: "127.0.0.1:0"})
	if err != nil {
		log.Print(err)
		return
	}
	defer match.Close()

	request, _ := grab.Submit(match, Grab{})
	for range time.Tick(time.Second / 60) {
		for event := range match.Poll() {
			if e, ok := event.(engine.Confirmed); ok && e.Request == request {
				fmt.Println(crown.Get(match).Holder, "has the crown")
				return
			}
		}
		_ = position.Publish(match, Position{X: 1, Y: 2})
		for player, sample := range position.Others(match) {
			log.Println("draw", player.Name, "at", sample.Value)
		}
	}
	// Output: Blue has the crown
}

// A test kills the host in virtual time, while a request is on its way to it.
func Example_killTheHost() {
	sim := enginetest.New(game, enginetest.Options{Network: enginetest.Conditions{Delay: 25 * time.Millisecond}})
	peers, err := sim.Start("Red", "Blue", "Green")
	if err != nil {
		log.Fatal(err)
	}
	_, _ = grab.Submit(peers[1].Match, Grab{})
	peers[0].Kill()
	if err := sim.Settle(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(crown.Get(peers[2].Match).Holder, "has the crown")
	// Output: Blue has the crown
}
