package mesh

import (
	"maps"
	"time"
)

// meters measure a session's traffic.
type meters struct {
	// timely leaves out the frames that a later one overtook, which a game feels as loss.
	// A retransmitted frame is among them, though it did get through.
	timely, arrived share
	in, out         flow
	drops           map[Drop]uint64
}

// share is how many of the recent frames got through.
type share struct{ got, of float64 }

const (
	shareMemory = 128
	// longestRun caps the frames that one gap counts for, so that an outage is soon forgotten.
	longestRun = 16
)

func (s *share) expect(frames uint16) {
	if s.of += float64(min(frames, longestRun)); s.of > shareMemory {
		s.got, s.of = s.got*3/4, s.of*3/4
	}
}

// loss starts from a few frames taken as received, so that the first gap is not half of all.
func (s *share) loss() float64 { return max(0, s.of-s.got) / max(s.of, 2*longestRun) }

// clean takes some frames to earn, and a few hundred after a loss.
func (s *share) clean() bool { return s.of >= 2*longestRun && s.loss() < 0.001 }

// flow counts bytes by the second.
type flow struct {
	second        time.Duration
	current, last int
}

func (f *flow) add(bytes int, now time.Duration) {
	switch second := now / time.Second; second {
	case f.second:
	case f.second + 1:
		*f = flow{second: second, last: f.current}
	default:
		*f = flow{second: second}
	}
	f.current += bytes
}

// Measures describe a session at one moment. Rates are bytes a second, without the headers
// of WebRTC and what lies under it.
type Measures struct {
	RTT, Jitter    time.Duration
	Loss           float64
	Sent, Received int
	Budget         int
	Drops          map[Drop]uint64
}

// Measure returns the session's measures.
func (s *Session) Measure() Measures {
	s.meters.in.add(0, s.mesh.now.Real)
	s.meters.out.add(0, s.mesh.now.Real)
	return Measures{
		s.pings.rtt, s.pings.jitter, s.meters.timely.loss(),
		s.meters.out.last, s.meters.in.last, int(s.budget.rate), maps.Clone(s.meters.drops),
	}
}
