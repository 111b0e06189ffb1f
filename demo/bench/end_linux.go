package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/online"
)

// runEnd is the whole life of an end's process. It returns only if it fails.
func runEnd(contender, side, description string) error {
	var w workload
	if err := json.Unmarshal([]byte(description), &w); err != nil {
		return err
	}
	near, r := side == "near", newReporter(os.Stdout)
	if contender == defaultPion {
		return runPion(w, near, r)
	}
	g := newGame(w, r)
	matches, err := g.enter(near)
	if err == nil {
		g.play(matches, near)
	}
	return err
}

// runActor is the whole life of a scenario's player, whose orders come on standard input.
func runActor(description string) error {
	var part role
	if err := json.Unmarshal([]byte(description), &part); err != nil {
		return err
	}
	orders := make(chan string)
	go newActor(part, newReporter(os.Stdout)).run(orders)
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		orders <- lines.Text()
	}
	return lines.Err()
}

// enter has each match at a port of its own.
func (g *game) enter(near bool) (matches []*engine.Match, err error) {
	for i := range g.Matches {
		door, ctx := fmt.Sprint(nearAddress, ":", firstPort+i), context.Background()
		for range map[bool]int{true: 1, false: g.Players - 1}[near] {
			var match *engine.Match
			if near {
				match, err = online.Host(ctx, g.Game, online.Options{Listen: door, Match: online.Settings{Rate: g.Rate}, Page: http.HandlerFunc(serveBrowser)})
			} else {
				match, err = online.Join(ctx, g.Game, door, online.Options{Listen: farAddress + ":0"})
			}
			if err != nil {
				return nil, err
			}
			matches = append(matches, match)
		}
	}
	return matches, nil
}

// serveBrowser gives a far end in Chromium its page, and passes on what that reports.
func serveBrowser(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		_, _ = io.Copy(browserReports, r.Body) // the trial is over
		return
	}
	http.FileServer(http.Dir(os.Getenv(siteVariable))).ServeHTTP(w, r)
}

// siteVariable names the folder that holds the page.
const siteVariable = "PEERFRAY_BENCH_SITE"

// browserReports is the far end's pipe to the trial, which the near end is lent.
var browserReports = os.NewFile(3, "far")
