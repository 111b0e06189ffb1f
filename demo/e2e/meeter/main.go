//go:build js

// Command meeter is a browser game on the default screen, which meets on the relay that its page's
// query names. It prints who is in the match.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/page"
)

func main() {
	match, err := page.Enter(context.Background(), engine.NewGame("meeter", "1"), online.Options{Meet: meeting()})
	if err != nil {
		log.Fatal(err)
	}
	for range time.Tick(50 * time.Millisecond) {
		for range match.Poll() {
			var names []string
			for _, player := range match.Players() {
				names = append(names, player.Name)
			}
			slices.Sort(names)
			fmt.Println(names)
		}
	}
}
