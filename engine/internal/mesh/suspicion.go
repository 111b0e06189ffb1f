package mesh

import (
	"math"
	"time"
)

const (
	// leastSuspicion is the shortest silence for which a host is suspected. An outage of
	// 100 ms leaves a gap of 255 ms between beats.
	leastSuspicion = 300 * time.Millisecond
	// falseAlarm is the chance, at each frame, that loss alone makes a host suspected.
	falseAlarm = 1e-8
	// fewestFrames is the least evidence on which a link is judged.
	fewestFrames = 32
	// Loss is averaged over two numbers of frames, so that the estimate falls slowly and
	// rises quickly.
	longMemory  = 1024
	shortMemory = 64
	// gapMemory is how long a gap is remembered: at least once this, and at most twice.
	gapMemory = 30 * time.Second
)

// suspicion learns from a link's losses and gaps how long a working host could seem silent on it.
// It changes only when a frame arrives, so the limit stands still during a silence.
type suspicion struct {
	long, short lossAverage

	gaps   [2]time.Duration // the longest of this period and of the last
	period time.Duration    // the time, in units of gapMemory
}

// lossAverage counts frames, giving each older one a little less weight.
type lossAverage struct{ lost, of float64 }

func (a *lossAverage) add(lost int, memory float64) {
	a.lost, a.of = a.lost+float64(lost), a.of+float64(lost+1)
	if a.of > memory {
		a.lost, a.of = a.lost*memory/a.of, memory
	}
}

// arrived takes a frame, and the number of those just before it that are missing.
func (s *suspicion) arrived(missing int) {
	s.long.add(missing, longMemory)
	s.short.add(missing, shortMemory)
}

// arrivedLate takes back one missing frame.
func (s *suspicion) arrivedLate() {
	s.long.lost, s.short.lost = max(0, s.long.lost-1), max(0, s.short.lost-1)
}

// survived takes a silence that has just ended.
func (s *suspicion) survived(gap, now time.Duration) {
	switch period := now / gapMemory; period {
	case s.period:
	case s.period + 1:
		s.gaps, s.period = [2]time.Duration{0, s.gaps[0]}, period
	default:
		s.gaps, s.period = [2]time.Duration{}, period
	}
	s.gaps[0] = max(s.gaps[0], gap)
}

// loss errs upwards from the long average, the more so the fewer frames it holds. The short
// average is noisy, and counts only for what chance does not explain.
func (s *suspicion) loss() float64 {
	return max(
		(s.long.lost+math.Sqrt(s.long.lost)/2+1)/s.long.of,
		(s.short.lost-math.Sqrt(s.short.lost))/s.short.of,
	)
}

// limit returns the silence after which a host is suspected, which is at most patience. On a lossy
// link the host sends a frame every gap.
func (s *suspicion) limit(gap, jitter, patience time.Duration) time.Duration {
	if s.long.of < fewestFrames {
		return patience
	}
	frames := math.Log(falseAlarm) / math.Log(min(s.loss(), 0.99))
	forLoss := time.Duration(frames*float64(gap)) + jitterAllowance(jitter)
	forGaps := max(s.gaps[0], s.gaps[1]) * 3 / 2
	return min(max(leastSuspicion, forLoss, forGaps), patience)
}
