package main

import (
	"math"
	"slices"
	"time"
)

type event struct {
	kind       byte
	at, number int64
}

// result is what a trial measured.
type result struct {
	trial
	// upstream and downstream are the near end's, in bytes, and so is cpu.
	upstream, downstream int64
	cpu                  time.Duration

	updatesSent, updatesArrived int
	longestGap                  time.Duration
	latencies                   []time.Duration // of the reliable messages that arrived, in order of size
	undelivered                 int
	disturbances                int
}

// tally counts what was sent between two times, whenever it arrived.
func (r *result) tally(from, to time.Time, ends ...[]event) {
	*r = result{trial: r.trial, upstream: r.upstream, downstream: r.downstream, cpu: r.cpu}
	within := func(at int64) bool { return at >= from.UnixMicro() && at < to.UnixMicro() }
	gap := func(last, next int64) {
		r.longestGap = max(r.longestGap, time.Duration(next-max(last, from.UnixMicro()))*time.Microsecond)
	}
	for _, events := range ends {
		lastUpdate := map[int64]int64{}
		for _, e := range events {
			switch {
			case e.kind == messageArrived && within(e.number):
				r.latencies = append(r.latencies, time.Duration(e.at-e.number)*time.Microsecond)
			case e.kind == updateArrived && e.at < to.UnixMicro():
				gap(lastUpdate[e.number], e.at)
				if lastUpdate[e.number] = e.at; within(e.at) {
					r.updatesArrived++
				}
			case !within(e.at):
			case e.kind == updateSent:
				r.updatesSent += int(e.number)
			case e.kind == messageSent:
				r.undelivered += int(e.number)
			case e.kind == matchDisturbed:
				r.disturbances++
			}
		}
		for _, last := range lastUpdate {
			gap(last, to.UnixMicro())
		}
	}
	// A message is stamped a moment before it is reported, so one may fall either side of an edge.
	r.undelivered = max(0, r.undelivered-len(r.latencies))
	slices.Sort(r.latencies)
}

// latency returns a quantile in milliseconds, by nearest rank. A message that never arrived is the slowest.
func (r *result) latency(quantile float64) float64 {
	rank := int(math.Ceil(quantile * float64(len(r.latencies)+r.undelivered)))
	if rank < 1 || rank > len(r.latencies) {
		return math.Inf(1)
	}
	return r.latencies[rank-1].Seconds() * 1000
}

func (r *result) bytesPerUpdate() float64 {
	return float64(r.upstream+r.downstream) / float64(r.updatesSent)
}

func (r *result) upstreamKilobits() float64 {
	return float64(r.upstream) * 8 / 1000 / r.length.Seconds()
}
func (r *result) cores() float64 { return r.cpu.Seconds() / r.length.Seconds() }
