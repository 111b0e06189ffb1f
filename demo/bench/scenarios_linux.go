package main

import (
	"fmt"
	"time"
)

// scenario is a row that has a machine for each player, and prints a line of its own.
type scenario struct {
	name string
	role role
	// home is the subject's link. No other player's is limited.
	home    home
	browser bool
	// script returns an error only if the benchmark itself fails, and not if the engine does.
	script func(*stage) (string, error)
}

// The machines beyond the eight players'. The twin has a link like the subject's, and no game.
const (
	spareMachine = 8 + iota
	twinMachine
	twinServer
	machineCount
)

func scenarios() (all []scenario) {
	hosting := role{Founder: subject, Players: 8, Rate: 60, ActEvery: 500 * time.Millisecond}
	following := hosting
	following.Founder = subject + 1

	for _, up := range []limit{{500, time.Second}, {256, time.Second}, {1000, time.Second}, {500, 2 * time.Second}} {
		name := fmt.Sprintf("uplink/%dk-%v/", up.kilobits, up.queue)
		all = append(all,
			scenario{name + "host", hosting, home{up: up}, false, playOn},
			scenario{name + "follower", following, home{up: up}, false, playOn},
			scenario{name + "chromium", following, home{up: up}, true, playOn})
	}
	large := hosting
	large.WorldSize = 1e6
	// A door also carries the signalling for all of the joiner's links, over TCP.
	elsewhere := large
	elsewhere.LateDoor = subject + 1
	all = append(all,
		scenario{"uplink/join/own-door", large, home{up: limit{500, time.Second}}, false, joinLate},
		scenario{"uplink/join/other-door", elsewhere, home{up: limit{500, time.Second}}, false, joinLate})

	upload, download := home{up: limit{1000, time.Second}}, home{down: limit{2000, time.Second}}
	all = append(all,
		scenario{"share/upload-before", hosting, upload, false, sharing{before: true}.script},
		scenario{"share/upload-during", hosting, upload, false, sharing{}.script},
		scenario{"share/download", hosting, download, false, sharing{download: true}.script})

	// What these rows time may be over in a second, which has to hold enough actions.
	hosting.ActEvery, following.ActEvery = 200*time.Millisecond, 200*time.Millisecond
	all = append(all,
		scenario{"broadcast/host", hosting, home{}, false, broadcast},
		scenario{"broadcast/follower", following, home{}, false, broadcast})
	for _, megabytes := range []int{1, 10} {
		// Three are the fewest whose majority can do without one, and leave the cores to the join.
		tiles := hosting
		tiles.Players, tiles.WorldSize = 3, megabytes*1e6
		noise := tiles
		noise.Noise = true
		name := fmt.Sprintf("join/%dMB/", megabytes)
		all = append(all, scenario{name + "realistic", tiles, home{}, false, joinLate}, scenario{name + "noise", noise, home{}, false, joinLate})
	}

	resting := role{Founder: subject + 1, Players: 8, Rate: 30, Idle: true}
	return append(all, scenario{"idle/native", resting, home{}, false, idle}, scenario{"idle/chromium", resting, home{}, true, idle})
}

func (c scenario) run(with settings) (string, error) {
	homes := make([]home, machineCount)
	homes[subject], homes[twinMachine] = c.home, c.home
	n, err := newNetwork(homes)
	if err != nil {
		return "", err
	}
	s := &stage{network: n, settings: with, role: c.role, browser: c.browser, ends: map[int]*end{}, orders: map[int]chan string{}}
	defer s.close()
	return c.script(s)
}
