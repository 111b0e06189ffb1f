// Command hockeyhash plays a scripted game of hockey, and prints a hash of every hundredth state.
// A test builds it for several platforms.
package main

import (
	"flag"
	"fmt"
	"log"

	"github.com/peerfray/peerfray/demo/hockey/rink"
)

func main() {
	frames := flag.Int("frames", 1_000_000, "how many frames to play")
	flag.Parse()
	game, chain := rink.New(rink.DefaultPeriod), uint64(0)
	// Each face-off wipes out a difference in the positions, so the last state would show too little.
	last, err := game.Play.Run(*frames, func(r *rink.Rink, frame int) [][]rink.Stick {
		if frame%100 == 0 {
			chain = chain*31 + game.Play.Hash(r)
		}
		return rink.Exhibition(r, frame)
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("hash %016x\n", chain*31+game.Play.Hash(last))
}
