package main

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"
)

const (
	measuredTime = 20 * time.Second
	// settleTime lets a transfer fill the queue, a match find its rate, or Chromium finish starting.
	settleTime = 8 * time.Second
	// bulkTime bounds a join or a broadcast, and takeoverTime the wait for a new host.
	bulkTime, takeoverTime = 75 * time.Second, 10 * time.Second
)

func sleepMeasuredTime() { time.Sleep(measuredTime) }

func playOn(s *stage) (string, error) {
	shortfall, err := s.gather()
	if err != nil {
		return "", err
	}
	s.play()
	time.Sleep(warmUp)
	p := s.measure(sleepMeasuredTime)
	s.drain(p)
	return shortfall + s.playFigures(p), nil
}

// sharing has a TCP transfer on the subject's link, begun before the match or in the middle of it.
type sharing struct{ download, before bool }

// begin starts the subject's transfer and its twin's, which shows what TCP does alone.
func (h sharing) begin(s *stage) (control string, err error) {
	for _, pair := range [][2]int{{subject, spareMachine}, {twinMachine, twinServer}} {
		if h.download {
			slices.Reverse(pair[:])
		}
		if control, err = s.transfer(pair[0], pair[1], s.tcp); err != nil {
			break
		}
	}
	return control, err
}

func (h sharing) script(s *stage) (line string, err error) {
	var control string
	if h.before {
		if control, err = h.begin(s); err != nil {
			return "", err
		}
		time.Sleep(settleTime)
	}
	shortfall, err := s.gather()
	if err != nil {
		return "", err
	}
	if s.play(); !h.before {
		time.Sleep(settleTime)
		if control, err = h.begin(s); err != nil {
			return "", err
		}
	}
	time.Sleep(warmUp)
	p := s.measure(sleepMeasuredTime)
	s.drain(p)
	shared, alone := p.traffic(subject).upCarried, p.traffic(twinMachine).upCarried
	if h.download {
		shared, alone = p.traffic(subject).downCarried, p.traffic(twinMachine).downCarried
	}
	share := 100 * float64(shared.transfer) / float64(max(1, shared.transfer+shared.game))
	return fmt.Sprintf("%sTCP (%s) %.0f kbit/s %.0f%%, game %.0f kbit/s %.0f%%, TCP alone %.0f kbit/s | %s", shortfall, control,
		p.kilobits(shared.transfer), share, p.kilobits(shared.game), 100-share, p.kilobits(alone.transfer), s.playFigures(p)), nil
}

func joinLate(s *stage) (string, error) {
	shortfall, err := s.gather()
	if err != nil {
		return "", err
	}
	s.orders[s.role.Founder] <- orderFill
	shortfall += s.awaitAll(worldFilled, "have the world")
	s.play()
	time.Sleep(settleTime)
	joiner := s.role.Players
	p := s.measure(func() {
		if err = s.enter(joiner); err == nil {
			await(bulkTime, func() bool { return len(s.events(joiner, seated))+len(s.events(joiner, joinFailed)) > 0 })
		}
	})
	if err != nil {
		return "", err
	}
	outcome := fmt.Sprintf("NOT JOINED after %.0f s", p.seconds())
	began, done, failed := s.events(joiner, joinBegan), s.events(joiner, seated), s.events(joiner, joinFailed)
	if len(done) > 0 {
		outcome = fmt.Sprintf("joined in %.2f s with %d bytes", float64(done[0].at-began[0].at)/1e6, done[0].number)
	} else if len(failed) > 0 {
		outcome = fmt.Sprintf("join FAILED after %.1f s", float64(failed[0].at-began[0].at)/1e6)
	}
	s.drain(p)
	return fmt.Sprintf("%s%s, fetched %.2f MB | %s | ship age %s | %s | %s", shortfall, outcome,
		float64(p.traffic(joiner).downCarried.game)/1e6,
		s.actionTail(p), s.shipAges(p).tail(), p.uplink(), s.upheaval(p)), nil
}

func broadcast(s *stage) (string, error) {
	shortfall, err := s.gather()
	if err != nil {
		return "", err
	}
	s.play()
	time.Sleep(warmUp)
	calm := s.measure(func() { time.Sleep(warmUp) })
	p := s.measure(func() {
		s.orders[subject] <- orderBroadcast
		await(bulkTime, func() bool { return len(s.firsts(bulkArrived)) == len(s.others()) })
	})
	s.drain(p)
	sent, arrivals := s.firsts(bulkSent), s.firsts(bulkArrived)
	outcome := fmt.Sprintf("reached ONLY %d of %d in %.0f s", len(arrivals), len(s.others()), p.seconds())
	if len(sent) > 0 && len(arrivals) == len(s.others()) {
		outcome = fmt.Sprintf("reached all in %.2f s", float64(slices.Max(arrivals)-sent[0])/1e6)
	}
	return fmt.Sprintf("%s%s | %s | before it %s | ship age %s | %s", shortfall, outcome,
		s.actionTail(p), s.actionTimes(calm, s.players()...).tail(), s.shipAges(p).tail(), s.upheaval(p)), nil
}

func idle(s *stage) (string, error) {
	shortfall, err := s.gather()
	watched := []int{subject, s.role.Founder}
	if s.browser {
		watched = append(watched, spareMachine)
		err = errors.Join(err, s.start(role{Machine: spareMachine, Rate: s.role.Rate, Alone: true}, true))
	}
	if err != nil {
		return "", err
	}
	if s.browser && !await(gatherTime, func() bool { return len(s.events(spareMachine, linked)) > 0 }) {
		shortfall += "the page with no match NEVER STARTED | "
	}
	s.play()
	time.Sleep(settleTime)
	cpu := map[int]time.Duration{}
	for _, machine := range watched {
		cpu[machine] = s.machines[machine].cpu()
	}
	p := s.measure(sleepMeasuredTime)
	for _, machine := range watched {
		cpu[machine] = s.machines[machine].cpu() - cpu[machine]
	}
	cost := func(machine int) string {
		return fmt.Sprintf("%.2f KB/s %.3f cores", float64(p.traffic(machine).upOffered.game)/1000/p.seconds(), cpu[machine].Seconds()/p.seconds())
	}
	line := fmt.Sprintf("%sfollower %s | host %s", shortfall, cost(subject), cost(s.role.Founder))
	if s.browser {
		line += " | page with no match " + cost(spareMachine)
	}
	line += " | " + s.upheaval(p)
	return line + " | " + s.killHost(), nil
}

// killHost times the first entry that any survivor, and then every one, has under a new host.
func (s *stage) killHost() string {
	killedAt := time.Now().UnixMicro()
	host := slices.IndexFunc(s.players(), func(machine int) bool { return playerName(machine) == s.hostsAt(killedAt) })
	if host < 0 || syscall.Kill(-s.ends[host].command.Process.Pid, syscall.SIGKILL) != nil {
		return "NO ONE HOST to kill"
	}
	var times []int64
	all := await(takeoverTime, func() bool {
		times = nil
		for _, machine := range s.players() {
			seen := s.events(machine, hostSeen)
			if i := slices.IndexFunc(seen, func(e event) bool { return e.at > killedAt && int(e.number%hostsInEpoch) != host }); i >= 0 {
				times = append(times, (seen[i].at-killedAt)/1000)
			}
		}
		return len(times) == s.role.Players-1
	})
	if !all {
		return fmt.Sprintf("takeover reached ONLY %d of %d in %v", len(times), s.role.Players-1, takeoverTime)
	}
	return fmt.Sprintf("takeover %d ms, for all %d ms", slices.Min(times), slices.Max(times))
}
