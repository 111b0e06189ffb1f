package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// gatherTime bounds each wait before the measured time. After it, those who are there play.
	gatherTime = 30 * time.Second
	// lookEvery is how often a scenario checks what it is waiting for.
	lookEvery = 100 * time.Millisecond
	// maxOrders is more than any player is given.
	maxOrders = 8
)

// settings are the command line's, and the folder that holds what prepare made.
type settings struct {
	folder, tcp string
	stats       bool
}

// stage is a scenario under way: its network, and its players' processes.
type stage struct {
	*network
	settings
	// role is the players', but for the machine.
	role role
	// browser has the subject play in Chromium.
	browser bool
	ends    map[int]*end
	orders  map[int]chan string
	closers []io.Closer
}

// start runs a player on its machine.
func (s *stage) start(part role, browser bool) error {
	e, err := newEnd()
	if err != nil {
		return err
	}
	part.Stats = s.stats && part.Machine == subject
	m, orders := s.machines[part.Machine], make(chan string, maxOrders)
	s.ends[part.Machine], s.orders[part.Machine] = e, orders
	description, _ := json.Marshal(part) // numbers always encode
	if browser {
		address, err := s.servePage(m, e, orders)
		if err != nil {
			return err
		}
		e.command = m.command(chromium(s.folder, fmt.Sprintf("http://%s/?role=%s", address, url.QueryEscape(string(description))))...)
		return e.command.Start()
	}
	self, _ := os.Executable()
	e.command = m.command(self, actorArgument, string(description))
	e.command.Stdout, e.command.Stderr = e.reports, os.Stderr
	input, err := e.command.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		for order := range orders {
			fmt.Fprintln(input, order)
		}
	}()
	return e.command.Start()
}

// servePage is on the machine's own loopback, so that the page, its orders and its reports take
// nothing from the link.
func (s *stage) servePage(m *machine, e *end, orders <-chan string) (net.Addr, error) {
	var listener net.Listener
	err := m.inside(func() (err error) {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		return err
	})
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(filepath.Join(s.folder, "site"))))
	routes.HandleFunc("/order", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, <-orders) })
	routes.HandleFunc("/report", func(_ http.ResponseWriter, r *http.Request) {
		if lines, err := io.ReadAll(r.Body); err == nil {
			_, _ = e.reports.Write(lines) // the scenario is over
		}
	})
	server := &http.Server{Handler: routes}
	s.closers = append(s.closers, server)
	go func() { _ = server.Serve(listener) }() // until it is closed
	return listener.Addr(), nil
}

// enter starts the player of a machine.
func (s *stage) enter(machine int) error {
	part := s.role
	part.Machine = machine
	return s.start(part, s.browser && machine == subject)
}

// gather starts the match, and waits for its players to link up. It returns what fell short.
func (s *stage) gather() (shortfall string, err error) {
	if err := s.enter(s.role.Founder); err != nil {
		return "", err
	}
	await(gatherTime, func() bool { return len(s.events(s.role.Founder, seated)) > 0 })
	for _, machine := range s.players() {
		if machine == s.role.Founder {
			continue
		}
		if err := s.enter(machine); err != nil {
			return "", err
		}
		if machine == subject && s.role.Enemies > 0 { // the first seat is the successor's
			await(gatherTime, func() bool { return len(s.events(subject, seated)) > 0 })
		}
		time.Sleep(250 * time.Millisecond) // players do not all knock at once
	}
	if shortfall = s.awaitAll(linked, "linked to all"); shortfall != "" {
		shortfall = fmt.Sprintf("%d seated, %s", len(s.firsts(seated)), shortfall)
	}
	return shortfall, nil
}

// awaitAll waits for every player to report something, and says so if some did not.
func (s *stage) awaitAll(kind byte, what string) (shortfall string) {
	done := func() bool {
		s.levelPriorities() // Chromium may still be starting processes
		return len(s.firsts(kind)) == s.role.Players
	}
	if await(gatherTime, done) {
		return ""
	}
	return fmt.Sprintf("ONLY %d of %d %s | ", len(s.firsts(kind)), s.role.Players, what)
}

// players returns the machines of those who play from the start.
func (s *stage) players() (machines []int) {
	for machine := range s.role.Players {
		machines = append(machines, machine)
	}
	return machines
}

func (s *stage) others() []int { return s.players()[subject+1:] }

// levelPriorities gives every player the benchmark's own. Chromium resets that of its processes, and
// under nice would lose the cores to the native players.
func (s *stage) levelPriorities() {
	const zero = 20 // the system call returns this less the niceness
	if own, err := syscall.Getpriority(syscall.PRIO_PROCESS, 0); err == nil {
		for _, e := range s.ends {
			_ = syscall.Setpriority(syscall.PRIO_PGRP, e.command.Process.Pid, zero-own) // it may have ended
		}
	}
}

func (s *stage) play() {
	s.levelPriorities()
	for _, machine := range s.players() {
		s.orders[machine] <- orderPlay
	}
	if s.stats {
		go s.printLink()
	}
}

// printLink sets what the subject's link does beside what its engine believes.
func (s *stage) printLink() {
	for before := s.snapshot(); ; {
		select {
		case <-s.closed:
			return
		case <-time.After(time.Second):
			now := s.snapshot()
			fmt.Fprintln(os.Stderr, "link:", span{before, now}.uplink())
			before = now
		}
	}
}

// events returns a machine's of one kind, in order of time: a page's reports can overtake each other.
func (s *stage) events(machine int, kind byte) (found []event) {
	for _, e := range s.ends[machine].reported() {
		if e.kind == kind {
			found = append(found, e)
		}
	}
	slices.SortStableFunc(found, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	return found
}

// firsts returns the time of each player's first event of a kind, if it has one.
func (s *stage) firsts(kind byte) (times []int64) {
	for _, machine := range s.players() {
		if found := s.events(machine, kind); len(found) > 0 {
			times = append(times, found[0].at)
		}
	}
	return times
}

func (s *stage) close() {
	for machine, e := range s.ends {
		e.stop()
		close(s.orders[machine])
	}
	for _, c := range s.closers {
		_ = c.Close()
	}
	s.network.close()
}

// await reports whether something came true in time.
func await(patience time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(lookEvery) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// cpu returns the time that all of a machine's processes have run.
func (m *machine) cpu() (total time.Duration) {
	// These are places in /proc/PID/stat after the name, and the unit of its times.
	const userAt, systemAt, tick = 11, 12, 10 * time.Millisecond
	processes, _ := exec.Command("ip", "netns", "pids", m.namespace).Output() // then there are none
	for process := range strings.FieldsSeq(string(processes)) {
		text, err := os.ReadFile("/proc/" + process + "/stat")
		if err != nil {
			continue // it has just ended
		}
		fields := strings.Fields(string(text[strings.LastIndex(string(text), ")")+1:]))
		for _, field := range fields[userAt : systemAt+1] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}
