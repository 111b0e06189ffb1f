package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/url"
	"syscall/js"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
	"github.com/peerfray/peerfray/engine/page"
)

// main is a far end in a browser, with one player in each match.
func main() {
	var w workload
	address, err := url.Parse(page.Invite())
	if err == nil {
		err = json.Unmarshal([]byte(address.Query().Get("workload")), &w)
	}
	g := newGame(w, newReporter(poster{}))
	var matches []*engine.Match
	for i := 0; i < w.Matches && err == nil; i++ {
		var match *engine.Match
		match, err = online.Join(context.Background(), g.Game, fmt.Sprint(nearAddress, ":", firstPort+i), online.Options{})
		matches = append(matches, match)
	}
	if err != nil {
		log.Fatal(err)
	}
	g.play(matches, false)
}

// poster sends reports to the page's server, over TCP, which the path neither harms nor counts.
type poster struct{}

func (poster) Write(lines []byte) (int, error) {
	js.Global().Call("fetch", "report", map[string]any{"method": "POST", "body": string(lines)})
	return len(lines), nil
}
