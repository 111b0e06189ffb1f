package mesh

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/transport"
)

// surveyEvery is the least time between two adjustments of the uplink's rate.
const surveyEvery = 25 * time.Millisecond

// Whatever a session sends has to fit two budgets: its own link's, and the uplink's.

func (s *Session) rate() float64 { return min(s.budget.Rate(), s.mesh.uplink.Rate()) }

func (s *Session) openAt(class budget.Class) time.Duration {
	return max(s.budget.OpenAt(class), s.mesh.uplink.OpenAt(class))
}

func (s *Session) open(class budget.Class) bool { return s.openAt(class) <= s.mesh.now.Awake }

func (s *Session) spend(class budget.Class, bytes int) {
	if now := s.mesh.now.Awake; bytes > 0 {
		s.budget.Spend(class, bytes, now)
		s.mesh.uplink.Spend(class, bytes, now)
	}
}

func (s *Session) incur(bytes int) {
	s.budget.Incur(bytes, s.mesh.now.Awake)
	s.mesh.uplink.Incur(bytes, s.mesh.now.Awake)
}

// pace is the least gap between frames that this end's budgets can afford.
func (s *Session) pace() time.Duration { return max(s.mesh.pace, s.budget.Pace(s.mesh.now.Awake)) }

// FrameGap is the least gap between frames that both ends can afford.
func (s *Session) FrameGap() time.Duration { return max(s.pace(), s.live.pace) }

// heldBack tells the budgets whose pace keeps a frame from going so soon after the last.
func (s *Session) heldBack(gap time.Duration) {
	if gap = max(gap, urgentGap); s.mesh.pace > gap {
		s.mesh.uplink.Paced()
	}
	if s.budget.Pace(s.mesh.now.Awake) > gap {
		s.budget.Paced()
	}
}

// observe takes a sample of the way to the peer.
func (s *Session) observe(sample budget.Sample) {
	m := s.mesh
	if reading := s.gauge.Take(sample, m.now.Awake); !m.uplink.Explains(reading, m.now.Awake) {
		s.budget.Adjust(reading, m.now.Awake)
	}
	m.sampled = true
}

// survey adjusts the uplink's rate. A relayed session's bytes are among its relay's.
func (m *Mesh) survey() {
	if !m.sampled || m.now.Awake-m.surveyedAt < surveyEvery {
		return
	}
	m.sampled, m.surveyedAt, m.gauges = false, m.now.Awake, m.gauges[:0]
	routed, log, wasTight := 0, 0, m.Tight()
	for _, s := range m.sessions {
		if s.route.exists() && s.Up() {
			routed, log = routed+1, log+s.outbox.Lanes[lane.Log].Waiting()
		}
		if s.linked() {
			m.gauges = append(m.gauges, &s.gauge)
		}
	}
	if m.uplink.Survey(m.gauges, routed, log, m.now.Awake); m.Tight() && !wasTight {
		for _, s := range m.sessions {
			s.budget.Forgive(m.now.Awake) // it may only have seen the uplink's queue first
		}
	}
}

// sendUnasked is for a packet that no budget can refuse, and that goes outside a session's route.
func (m *Mesh) sendUnasked(link transport.Link, channel transport.Channel, packet []byte) {
	m.uplink.Incur(budget.OnWire(len(packet)), m.now.Awake)
	link.Send(channel, packet)
}

// Signalled charges the uplink for signalling that has left by it outside the mesh.
func (m *Mesh) Signalled(bytes int) { m.uplink.Linking(bytes, m.now.Awake) }

// Budget is the bytes a second that this peer allows itself in all.
func (m *Mesh) Budget() int { return int(m.uplink.Rate()) }

// Expect says that every peer is about to be sent so many bytes of values.
func (m *Mesh) Expect(bytes int) {
	m.uplink.Expect(bytes*len(m.sessions), m.now.Awake)
	for _, s := range m.sessions {
		s.budget.Expect(bytes, m.now.Awake)
	}
}

// Tight reports whether the uplink has lately been full.
func (m *Mesh) Tight() bool { return m.uplink.Tight(m.now.Awake) }

// Strained reports whether the uplink has lately been too thin for the log that it had to carry.
func (m *Mesh) Strained() bool { return m.uplink.Strained(m.now.Awake) }

// turns is whose turn it is among the sessions, for a budget that may run out.
type turns struct{ next int }

// each calls serve for every session, starting after the last one that it served.
func (t *turns) each(sessions []*Session, serve func(*Session) bool) {
	first := t.next
	for i := range sessions {
		if at := (first + i) % len(sessions); serve(sessions[at]) {
			t.next = at + 1
		}
	}
}
