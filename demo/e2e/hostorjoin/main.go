// Command hostorjoin enters a match with no screen, by the link that its page was opened at.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/page"
)

func main() {
	fmt.Println("Opened at", page.Invite())
	match, err := online.HostOrJoin(context.Background(), engine.NewGame("hostorjoin", "1"), page.Invite(), online.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("Invite", match.Invite())
	for range time.Tick(50 * time.Millisecond) {
		for event := range match.Poll() {
			if _, joined := event.(engine.Joined); joined {
				fmt.Println(len(match.Players()), "present")
			}
		}
	}
}
