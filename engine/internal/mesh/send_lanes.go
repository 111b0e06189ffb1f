package mesh

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/budget"
	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
)

// A few bytes of a lane ride in a frame, where they wait behind nothing and share a datagram with
// the beat. More than that go as segments on MAIN.

// framedLanes are those that may ride in frames, and the class in which they do.
var framedLanes = [...]budget.Class{lane.Log: budget.Log, lane.Posts: budget.Messages}

// heavyLoss is that at which one message in a hundred is lost twice running.
const heavyLoss = 0.1

// sendSegments sends a class of segments, one for each session in turn, until the budgets or the
// windows are used up. It returns when to try again.
func (m *Mesh) sendSegments(class budget.Class, whose *turns, lanes ...lane.Lane) time.Duration {
	now := m.now.Awake
	for sent := 0; sent < maxSegments; {
		before, next := sent, now+beatEvery
		whose.each(m.sessions, func(s *Session) bool {
			for i := range lanes {
				l := lanes[(i+s.laneTurn)%len(lanes)] // a session's own lanes take turns too
				if due := s.segmentDue(l, class); due > now {
					next = min(next, due)
				} else if s.sendSegment(l, class) {
					sent++
					if len(lanes) > 1 {
						s.laneTurn += i + 1
					}
					return true
				}
			}
			return false
		})
		if sent == before {
			return next
		}
	}
	return now
}

// segmentDue returns when a lane's next segment may go.
func (s *Session) segmentDue(l lane.Lane, class budget.Class) time.Duration {
	out := &s.outbox.Lanes[l]
	if s.outbox.Backlog(l) == 0 || !s.resume(l) {
		return forever
	}
	window := min(leastWindow+int(s.rate()*s.gauge.Base().Seconds()), greatestWindow)
	if out.Waiting() == 0 || out.InFlight() >= window || s.ridesInFrame(l) {
		return forever
	}
	return s.openAt(class)
}

// resume readies a lane for the route in use, and reports whether there is one.
func (s *Session) resume(l lane.Lane) bool {
	out, now, carrier := &s.outbox.Lanes[l], s.mesh.now.Awake, s.carrier()
	if s.eras.Receiver == 0 || carrier == nil {
		return false
	}
	// A link loses no segment while it stands, but a relay may, and so may a peer that is shedding
	// load. Copies make up for a lost frame, but none goes to a peer that is down.
	lost := s.Up() && out.Waited(now) > resendAfter+4*s.RTT() && carrier.link.Backlog(transport.Main) == 0 || !s.Up() && out.Framed()
	out.Resume(carrier.link, lost, now)
	if l == lane.Bulk {
		s.outbox.Refill()
	}
	return true
}

// sendSegment reports whether a relay's pace allowed it.
func (s *Session) sendSegment(l lane.Lane, class budget.Class) bool {
	m, out := s.mesh, &s.outbox.Lanes[l]
	size := min(out.Waiting(), msgs.MaxSegment, max(leastSegment, int(s.rate()*segmentTime.Seconds())))
	if s.carrier() != s.route.direct && !m.allow(m.relayPace, size) {
		return false
	}
	offset, data := out.Segment(size)
	packet := msgs.Encode(&msgs.Segment{Eras: s.eras, Offset: offset, Data: data, Lane: uint8(l)})
	s.transmit(transport.Main, packet)
	s.spend(class, budget.OnWire(len(packet)))
	return true
}

// entrust gives MAIN what it can of the log and the messages, for a program that is about to block
// and so will send no copies.
func (s *Session) entrust() {
	for l, class := range framedLanes {
		l, out := lane.Lane(l), &s.outbox.Lanes[l]
		if out.Backlog() == 0 || !s.resume(l) {
			continue
		}
		out.Resume(s.carrier().link, out.Framed(), s.mesh.now.Awake)
		for out.Waiting() > 0 && out.InFlight() < leastWindow && s.open(class) && s.sendSegment(l, class) {
		}
	}
}

// ridesInFrame reports whether all that a lane has waiting can go in the next frame.
func (s *Session) ridesInFrame(l lane.Lane) bool {
	out := &s.outbox.Lanes[l]
	if int(l) >= len(framedLanes) || out.Waiting() == 0 || out.Backlog() > maxPiece && (out.Waiting() > maxPiece || s.copying(l)) {
		return false
	}
	return s.Up()
}

func (s *Session) copyDue(l lane.Lane) bool {
	return s.copying(l) && s.outbox.Lanes[l].CopyReady(s.mesh.now.Awake)
}

func (s *Session) copying(l lane.Lane) bool {
	out := &s.outbox.Lanes[l]
	ackWithin := s.RTT() + jitterAllowance(s.pings.jitter) + beatEvery + s.mesh.grid.extrasTick() + s.live.pace
	return out.Copying(s.mesh.now.Awake, ackWithin, s.live.clean || l == lane.Log && s.logsInputs())
}

// earlyCopyAt returns when a copy should go ahead of the tick. None does while either end is short
// of bandwidth, which more datagrams would make worse.
func (s *Session) earlyCopyAt(l lane.Lane) time.Duration {
	if at, worth := s.outbox.Lanes[l].EarlyCopy(); worth && s.veryLossy() && s.FrameGap() == 0 && s.Up() && s.copying(l) {
		return at
	}
	return forever
}

// veryLossy goes by the way back as well. The peer's report leaves out the frames that SCTP sent
// again, which came too late to help.
func (s *Session) veryLossy() bool { return max(s.live.loss, s.meters.timely.loss()) >= heavyLoss }

// piecesDue returns when the lanes want a frame for new bytes or early copies, and whether they want
// one at the next tick for other copies.
func (s *Session) piecesDue() (at time.Duration, copies bool) {
	at = forever
	for l, class := range framedLanes {
		l := lane.Lane(l)
		if s.ridesInFrame(l) {
			at = min(at, s.openAt(class))
		} else if early := s.earlyCopyAt(l); early < at {
			at = min(at, max(early, s.openAt(class)))
		}
		copies = copies || s.copyDue(l) && s.open(class)
	}
	return at, copies
}

// fillPieces puts the lanes' new bytes in a frame, and their copies if it carries extras.
func (s *Session) fillPieces(f *msgs.Frame, room *frameRoom, extras bool) {
	for l, class := range framedLanes {
		l := lane.Lane(l)
		wanted := s.ridesInFrame(l) || extras && s.copyDue(l) || s.earlyCopyAt(l) <= s.mesh.now.Awake
		if !wanted || !s.open(class) || *room <= itemOverhead {
			continue
		}
		offset, data := s.outbox.Lanes[l].Piece(min(maxPiece, int(*room-itemOverhead)), s.copying(l), s.mesh.now.Awake)
		room.take(len(data) + itemOverhead)
		setPart(f, l, msgs.LanePart{CopyOffset: offset, Copy: data})
	}
}

func (s *Session) ackDue() bool {
	in := &s.inbox.Lanes
	return in[lane.Log].AckDue() || in[lane.Posts].AckDue() || in[lane.Bulk].AckDue()
}

func (s *Session) fillAcks(f *msgs.Frame) {
	for l := range lane.Lane(lane.Count) {
		part := partOf(f, l)
		part.Ack = s.inbox.Lanes[l].Ack(f.HasBeat)
		setPart(f, l, part)
	}
}

func partOf(f *msgs.Frame, l lane.Lane) msgs.LanePart {
	if l == lane.Log {
		return msgs.LanePart{Ack: f.Ack, CopyOffset: f.CopyOffset, Copy: f.Copy}
	}
	return f.Lanes[l-1]
}

func setPart(f *msgs.Frame, l lane.Lane, part msgs.LanePart) {
	if l == lane.Log {
		f.Ack, f.CopyOffset, f.Copy = part.Ack, part.CopyOffset, part.Copy
	} else {
		f.Lanes[l-1] = part
	}
}
