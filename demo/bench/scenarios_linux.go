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

	for _, up := range []limit{{kilobits: 500, queue: time.Second}, {kilobits: 256, queue: time.Second}, {kilobits: 1000, queue: time.Second}, {kilobits: 500, queue: 2 * time.Second}} {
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
		scenario{"uplink/join/own-door", large, home{up: limit{kilobits: 500, queue: time.Second}}, false, joinLate},
		scenario{"uplink/join/other-door", elsewhere, home{up: limit{kilobits: 500, queue: time.Second}}, false, joinLate})

	upload, download := home{up: limit{kilobits: 1000, queue: time.Second}}, home{down: limit{kilobits: 2000, queue: time.Second}}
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

	all = append(all, sieges()...)

	resting := role{Founder: subject + 1, Players: 8, Rate: 30, Idle: true}
	return append(all, scenario{"idle/native", resting, home{}, false, idle}, scenario{"idle/chromium", resting, home{}, true, idle})
}

func sieges() (all []scenario) {
	four := role{Founder: subject + 1, Players: 4, Rate: siegeRate, Enemies: 200}
	two, large, steering := four, four, four
	two.Players, large.Enemies, steering.Steers = 2, 2000, true
	for _, f := range []struct {
		name string
		fault
	}{{"crash", crash}, {"quit", ordered(orderQuit)}, {"hide", ordered(orderHide)}} {
		all = append(all,
			scenario{"world/four/" + f.name, four, home{}, false, f.script},
			scenario{"world/two/" + f.name, two, home{}, false, f.script},
			scenario{"world/chromium/" + f.name, four, home{}, true, f.script})
	}
	far := limit{delay: 50 * time.Millisecond, loss: 0.05}
	return append(all,
		scenario{"world/2000/crash", large, home{}, false, fault(crash).script},
		scenario{"world/avatar", steering, home{far, far}, false, steer})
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
