package main

import (
	"fmt"
	"time"
)

// round is trials that run at the same time.
type round struct {
	name   string
	trials []trial
}

const (
	usualRTT = 50 * time.Millisecond
	// samples is the least number of reliable messages behind a 99th percentile.
	samples = 2400
)

func rounds() (all []round) {
	add := func(name string, w workload, c conditions, length time.Duration, contenders ...string) {
		r := round{name: name}
		for _, contender := range contenders {
			r.trials = append(r.trials, trial{contender, w, c, length})
		}
		all = append(all, r)
	}
	pairs := workload{Matches: 12, Players: 2, Rate: 60, Prompt: true}
	add("pairs, no loss", pairs, conditions{rtt: usualRTT}, pairs.longEnough(), peerfray, enet, defaultPion)
	for _, loss := range []float64{5, 20} {
		name, lossy := fmt.Sprintf("pairs, %.0f%% loss", loss), conditions{rtt: usualRTT, loss: loss / 100}
		add(name, pairs, lossy, 2*pairs.longEnough(), peerfray, enet, defaultPion)
		fewer := workload{Matches: 6, Players: 2, Rate: 60, Prompt: true} // a page has one thread
		add("browser "+name, fewer, lossy, fewer.longEnough(), inChromium)
	}

	eight := workload{Matches: 1, Players: 8, Rate: 60, Prompt: true}
	add("hard: 500 kbit/s", eight, conditions{rtt: usualRTT, bitRate: 500_000}, eight.longEnough(), peerfray)
	add("hard: 10% loss in bursts", eight, conditions{rtt: usualRTT, loss: 0.1, outage: 100 * time.Millisecond}, eight.longEnough(), peerfray)
	add("hard: 300 ms, 5% loss", eight, conditions{rtt: 300 * time.Millisecond, loss: 0.05}, eight.longEnough(), peerfray)

	const crowdTime = 20 * time.Second
	clean := conditions{rtt: usualRTT}
	for _, players := range []int{2, 4, 8, 16} {
		add(fmt.Sprint("crowd of ", players), workload{Matches: 1, Players: players, Rate: 30, Follower: true}, clean, crowdTime, peerfray)
	}
	full := workload{Matches: 1, Players: 16, Rate: 30}
	add("crowd of 16", full, clean, crowdTime, defaultPion)
	add("crowd of 16, as host", full, clean, crowdTime, peerfray)
	full.Interest = true
	add("crowd of 16, interest, as host", full, clean, crowdTime, peerfray)
	full.Follower = true
	add("crowd of 16, interest", full, clean, crowdTime, peerfray)
	return all
}

// links is the number that cross the path.
func (w workload) links() int { return w.Matches * (w.Players - 1) }

func (w workload) longEnough() time.Duration {
	return samples * messageEvery / time.Duration(2*w.links())
}
