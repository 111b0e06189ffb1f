package mesh

import (
	"maps"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// meters measure a session's traffic.
type meters struct {
	// timely leaves out the frames that a later one overtook, which a game feels as loss.
	// A retransmitted frame is among them, though it did get through.
	timely, arrived share
	in, out         flow
	drops           map[Drop]uint64
}

func newMeters() meters { return meters{drops: map[Drop]uint64{}} }

// countFrame takes a frame that is step ahead of the last.
func (m *meters) countFrame(step uint16) {
	m.timely.count(step)
	m.arrived.count(step)
}

// countLateFrame takes a frame that was counted as missing.
func (m *meters) countLateFrame() { m.arrived.got++ }

// report adds to a ping what the peer should know of its frames' fate.
func (m *meters) report(ping *msgs.Ping) {
	ping.Loss, ping.Clean = uint8(m.arrived.loss()*msgs.LossSteps), m.timely.clean()
}

// share is how many of the recent frames got through.
type share struct{ got, of float64 }

const (
	shareMemory = 128
	// longestRun caps the frames that one gap counts for, so that an outage is soon forgotten.
	longestRun = 16
)

// count takes a run of frames, of which only the last got through.
func (s *share) count(frames uint16) {
	if s.of += float64(min(frames, longestRun)); s.of > shareMemory {
		s.got, s.of = s.got*3/4, s.of*3/4
	}
	s.got++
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

// measure fills in the traffic's part of the measures.
func (m *meters) measure(now time.Duration) Measures {
	m.in.add(0, now)
	m.out.add(0, now)
	return Measures{Loss: m.timely.loss(), Sent: m.out.last, Received: m.in.last, Drops: maps.Clone(m.drops)}
}
