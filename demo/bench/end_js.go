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

func main() {
	address, err := url.Parse(page.Invite())
	if err != nil {
		log.Fatal(err)
	}
	if query := address.Query(); query.Has("role") {
		runActor(query.Get("role"))
	} else {
		runFarEnd(query.Get("workload"))
	}
}

// runActor is a scenario's player. The page's server answers a request once it has an order.
func runActor(description string) {
	var part role
	if err := json.Unmarshal([]byte(description), &part); err != nil {
		log.Fatal(err)
	}
	orders, answers := make(chan string), make(chan string, 1)
	go newActor(part, newReporter(poster{})).run(orders)
	read := js.FuncOf(func(_ js.Value, args []js.Value) any { return args[0].Call("text") })
	pass := js.FuncOf(func(_ js.Value, args []js.Value) any {
		answers <- args[0].String()
		return nil
	})
	for {
		js.Global().Call("fetch", "order").Call("then", read).Call("then", pass)
		orders <- <-answers
	}
}

// runFarEnd is a trial's, with one player in each match.
func runFarEnd(description string) {
	var w workload
	err := json.Unmarshal([]byte(description), &w)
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
