package main

import (
	"context"
	"log"

	"github.com/peerfray/peerfray/demo/horde/game"
	"github.com/peerfray/peerfray/demo/horde/window"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/online/nostr"
	"github.com/peerfray/peerfray/engine/page"
)

func main() {
	match, err := page.Enter(context.Background(), game.Game, online.Options{Meet: nostr.Relays()}) // an invite may name relays
	if err != nil {
		log.Fatal(err)
	}
	err = window.Play(match, window.Options{})
	if match.Close(); err != nil {
		log.Fatal(err)
	}
}
