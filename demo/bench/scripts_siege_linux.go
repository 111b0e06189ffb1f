package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"
)

// siegeTime is how long a world is watched, before its host is lost and after.
const siegeTime = 5 * time.Second

// fault ends the founder's hosting, and returns when, in Unix microseconds.
type fault func(*stage) int64

func crash(s *stage) int64 {
	_ = syscall.Kill(-s.ends[s.role.Founder].command.Process.Pid, syscall.SIGKILL) // then no successor is named
	return time.Now().UnixMicro()
}

func ordered(order string) fault {
	return func(s *stage) int64 {
		defer func() { s.orders[s.role.Founder] <- order }()
		return time.Now().UnixMicro()
	}
}

func (strike fault) script(s *stage) (string, error) {
	shortfall, err := s.gather()
	if err != nil {
		return "", err
	}
	spawning := s.measure(func() {
		s.play()
		time.Sleep(siegeTime)
	})
	cpu := s.machines[s.role.Founder].cpu()
	before := s.measure(func() { time.Sleep(siegeTime) })
	cpu = s.machines[s.role.Founder].cpu() - cpu
	var struckAt int64
	after := s.measure(func() {
		struckAt = strike(s)
		time.Sleep(siegeTime)
	})
	time.Sleep(2 * reportFlushTime)
	return fmt.Sprintf("%sat the spawn, %s | %s, host %.2f cores | %s | %s", shortfall,
		s.jumps(spawning), s.worldCost(before), cpu.Seconds()/before.seconds(),
		s.outage(struckAt, after), s.upheaval(before)), nil
}

func steer(s *stage) (string, error) {
	shortfall, err := s.gather()
	if err != nil {
		return "", err
	}
	s.play()
	time.Sleep(siegeTime)
	before := s.measure(func() { time.Sleep(3 * measuredTime) })
	after := s.measure(func() {
		crash(s)
		time.Sleep(siegeTime)
	})
	time.Sleep(2 * reportFlushTime)
	return fmt.Sprintf("%s%s | through a crash %s | %s | %s", shortfall, s.steering(before), s.steering(after), s.worldCost(before), s.upheaval(before)), nil
}

func (s *stage) guests() []int {
	return slices.DeleteFunc(s.players(), func(machine int) bool { return machine == s.role.Founder })
}

// numbers returns those of some players' events in a span, in rising order, or else one zero.
func (s *stage) numbers(p span, kind byte, machines ...int) (found []int64) {
	for _, machine := range machines {
		for _, e := range s.events(machine, kind) {
			if p.holds(e.at) {
				found = append(found, e.number)
			}
		}
	}
	if slices.Sort(found); len(found) == 0 {
		return []int64{0}
	}
	return found
}

// worldCost charges the enemies with all that the host sends.
func (s *stage) worldCost(p span) string {
	sent := p.kilobits(p.traffic(s.role.Founder).upOffered.game)
	wrong, behind := s.numbers(p, enemyError, s.guests()...), s.numbers(p, enemyBehind, s.guests()...)
	return fmt.Sprintf("%.2f kbit/s an enemy and viewer, drawn p50 %d ms behind, error p50 %d p99 %d mm",
		sent/float64(s.role.Enemies*len(s.guests())), behind[len(behind)/2]/1000, wrong[len(wrong)/2], wrong[len(wrong)*99/100])
}

// outage is that of the worst-off guest. The enemies move again once each has a value that dates from after the fault.
func (s *stage) outage(struckAt int64, p span) string {
	const margin = int64(time.Second / siegeRate / time.Microsecond) // the founder may begin one more frame
	var elected, resumed, still int64
	for _, machine := range s.guests() {
		ages := s.events(machine, enemiesAged)
		first := slices.IndexFunc(ages, func(e event) bool { return e.at-e.number > struckAt+margin })
		if first < 0 {
			return playerName(machine) + " NEVER saw every enemy move again"
		}
		if hosts := s.events(machine, hostSeen); hosts[len(hosts)-1].at > struckAt {
			elected = min(cmp.Or(elected, math.MaxInt64), hosts[len(hosts)-1].at-struckAt)
		}
		resumed = max(resumed, ages[first].at-struckAt)
		for moves := s.events(machine, enemiesMoved); len(moves) > 1; moves = moves[1:] {
			if p.holds(moves[1].at) {
				still = max(still, moves[1].at-moves[0].at)
			}
		}
	}
	amiss := 0
	for _, machine := range s.guests() {
		amiss += len(slices.DeleteFunc(s.events(machine, enemiesAmiss), func(e event) bool { return !p.holds(e.at) }))
	}
	return fmt.Sprintf("a new host after %d ms, all move again after %d ms, drawn still for %d ms, %s, %d draws with one lost or doubled",
		elected/1000, resumed/1000, still/1000, s.jumps(p), amiss)
}

// jumps says how far beyond its pace any guest drew an enemy to move.
func (s *stage) jumps(p span) string {
	most := func(kind byte) int64 { return slices.Max(s.numbers(p, kind, s.guests()...)) }
	return fmt.Sprintf("fastest %d%% of top speed, longest jump %d mm, longest frame %d ms", most(enemyHurried), most(enemyJumped), most(frameTook)/1000)
}

// steering says how the subject's own avatar answered.
func (s *stage) steering(p span) string {
	presses, shown := 0, 0
	for _, e := range s.events(subject, keyPressed) {
		if p.holds(e.at) {
			presses, shown = presses+1, shown+int(min(max(e.number, 0), 1))
		}
	}
	totals := s.numbers(p, runnerUpdated, subject)
	var corrected, longest int64
	for i := 1; i < len(totals); i++ {
		corrected, longest = corrected+min(totals[i]-totals[i-1], 1), max(longest, totals[i]-totals[i-1])
	}
	return fmt.Sprintf("%d of %d presses moved in their frame, %d of %d updates corrected, by at most %d mm", shown, presses, corrected, len(totals), longest)
}
