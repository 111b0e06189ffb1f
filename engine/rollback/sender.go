package rollback

import (
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
)

const (
	// Each peer sends to every other, and a datagram's headers cost more than its inputs. So in a match
	// of more than crowd peers a packet goes every second frame. Only the host, which has a deadline, is
	// then sent all that it has not acknowledged. The others get each frame in crowdCopies packets,
	// and if they lose those, from the log.
	crowd       = 8
	crowdCopies = 3
	// While no frame is due, as in a pause, what has not been acknowledged goes again this often.
	resendEvery = 100 * time.Millisecond
	// measureEvery is how often the way to the host is looked at.
	measureEvery = time.Second
	// spareFrames leave time before the deadline for packets to be lost.
	spareFrames = 4
)

// sender gives this peer's inputs their frames, and sends them to every other peer.
type sender[S any, I comparable] struct {
	game   *Game[S, I]
	match  *engine.Match
	inputs *exchange[I]

	// The input delay that the game asked for, and the least that meets the host's deadline.
	wanted, needed     int
	unsent             int // frames
	sentAt, measuredAt time.Duration
}

func (s *sender[S, I]) delay() int { return min(max(s.wanted, s.needed), s.game.rules.Rate/2) }

// step takes the inputs if a frame is due that has none yet, and reports whether it did.
func (s *sender[S, I]) step(base *settled[S, I], self engine.Player, now moment, inputs []I) (took bool) {
	clock := s.match.Clock()
	if clock-s.measuredAt >= measureEvery {
		s.measuredAt = clock
		s.measure()
	}
	if spectates(s.match, self.ID) {
		inputs = nil
	}
	own, frame := &s.inputs.tracks[self.Seat], now.due+s.delay()
	played := own.plays
	if took = !now.still && frame > max(own.newest, base.Frame); took {
		s.unsent += frame - own.newest
		s.bridge(self.Seat, frame)
		s.inputs.put(self.Seat, frame, controlsOf(inputs))
	}
	if s.unsent >= s.framesPerPacket(base, played || own.plays) || clock-s.sentAt >= resendEvery {
		s.send(base, self.Seat)
		s.unsent, s.sentAt = 0, clock
	}
	return took
}

// bridge gives the frames that a slow game loop skipped what the others will have guessed for them.
// After a longer gap the host has filled them in already.
func (s *sender[S, I]) bridge(seat, to int) {
	from := s.inputs.tracks[seat].newest
	last := s.inputs.at(seat, from)
	if last == nil || to-from > max(s.game.rules.Deadline, s.delay()+1) {
		return
	}
	for missed := 1; from+missed < to; missed++ {
		s.inputs.put(seat, from+missed, s.game.guess(*last, missed))
		last = s.inputs.at(seat, from+missed)
	}
}

func (s *sender[S, I]) framesPerPacket(base *settled[S, I], plays bool) int {
	switch {
	case !plays:
		return s.game.batch // a watcher only acknowledges
	case base.present() > crowd:
		return min(2, s.game.batch)
	}
	return 1
}

func (s *sender[S, I]) send(base *settled[S, I], from int) {
	players, handle := s.match.Players(), core.HandleOf(s.match)
	host, _ := s.match.Host()
	handle.Lock()
	for _, to := range players {
		if to.Seat == from {
			continue
		}
		frames, link := maxRepeated, &s.inputs.tracks[to.Seat]
		if len(players) > crowd && to.ID != host {
			frames = min(crowdCopies*max(2, s.unsent), maxRepeated)
		}
		if body, pending := s.inputs.packetFor(from, to.Seat, base.Frame, frames); pending || link.owed {
			handle.Peer.SendLatest(s.game.message, body, to.ID)
			link.owed = false
		}
	}
	handle.Unlock()
	s.match.Flush()
}

// measure finds the delay at which inputs reach the host in time. It gives way to a lower figure only
// by two frames or more, since each change drops or repeats an input.
func (s *sender[S, I]) measure() {
	deadline := s.game.rules.Deadline
	needed := max(0, s.game.ticks(s.wayToHost())+min(spareFrames, deadline)-deadline)
	if needed > s.needed || needed < s.needed-1 || needed == 0 {
		s.needed = needed
	}
}

// wayToHost is how long an input may take to get there. On a full uplink it first waits for a frame.
func (s *sender[S, I]) wayToHost() time.Duration {
	host, _ := s.match.Host()
	handle := core.HandleOf(s.match)
	handle.Lock()
	defer handle.Unlock()
	session := handle.Peer.Mesh().Session(host)
	if session == nil {
		return 0
	}
	link := session.Measure()
	return link.RTT/2 + 2*link.Jitter + session.FrameGap()
}
