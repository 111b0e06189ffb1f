package rollback

import (
	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/mesh"
	"github.com/peerfray/peerfray/msgs/bits"
)

const (
	// maxRepeated is the most frames in a packet. Older ones would be past their deadline.
	maxRepeated = 32
	// maxRun leaves room for a packet's other fields.
	maxRun = mesh.MaxFlash - 16
)

// exchange holds the controls that peers have given for frames that are not yet settled.
type exchange[I comparable] struct {
	codec  codec[I]
	tracks [engine.MaxPlayers]track[I]
	reach  int // how many frames a track holds
	none   controls[I]
	run    bits.Writer
	body   bits.Writer
}

// track is what one seat has sent, and what it has acknowledged.
type track[I comparable] struct {
	ring []given[I]
	// newest is the last frame of the last packet. It goes back when the sender loses a fork, and
	// what the ring holds beyond it is then void.
	newest int
	plays  bool // in that frame
	acked  int
	owed   bool // an acknowledgement
}

type given[I comparable] struct {
	frame    int
	controls controls[I]
}

// at returns a seat's controls for a frame, or nil.
func (x *exchange[I]) at(seat, frame int) *controls[I] {
	t := &x.tracks[seat]
	if t.ring == nil || frame > t.newest || t.ring[frame%x.reach].frame != frame {
		return nil
	}
	return &t.ring[frame%x.reach].controls
}

func (x *exchange[I]) put(seat, frame int, c controls[I]) {
	t := &x.tracks[seat]
	if t.ring == nil {
		t.ring = make([]given[I], x.reach)
	}
	t.ring[frame%x.reach], t.newest, t.plays = given[I]{frame, c}, frame, c.Count > 0
}

func (x *exchange[I]) forget(seat int) { x.tracks[seat] = track[I]{} }

// receive takes a packet, unless it is malformed. A spectator's controls are taken as empty.
func (x *exchange[I]) receive(seat int, p packet, settled int, spectator bool) {
	var run [maxRepeated]given[I]
	count, r := 0, bits.NewReader(p.Run)
	x.codec.unpack(r, min(int(p.Frames), maxRepeated), func(i int, c controls[I]) {
		if spectator {
			c = controls[I]{}
		}
		run[count] = given[I]{int(p.First) + i, c}
		count++
	})
	if r.Finish() != nil {
		return
	}
	t := &x.tracks[seat]
	t.acked, t.owed = int(p.Ack), t.owed || count > 0
	for _, g := range run[:count] {
		switch {
		case g.frame > settled+x.reach:
		case g.frame > settled:
			x.put(seat, g.frame, g.controls)
		default: // too late, but it tells the host to wait for the next
			t.plays = g.controls.Count > 0
		}
	}
	t.newest = int(p.First) + int(p.Frames) - 1
}

// packetFor returns the body of the next packet from one seat to another, which is good until the
// next call. Pending says whether it holds any controls, which it does for at most so many frames.
func (x *exchange[I]) packetFor(from, to, settled, frames int) (body []byte, pending bool) {
	ack := settled
	for x.at(to, ack+1) != nil {
		ack++
	}
	last := x.tracks[from].newest
	first := min(max(x.tracks[to].acked, settled, last-frames), last) + 1
	for ; ; first++ {
		x.run.Reset()
		if x.codec.pack(&x.run, last+1-first, func(i int) *controls[I] { return x.at(from, first+i) }); len(x.run.Data()) <= maxRun {
			break
		}
	}
	x.body.Reset()
	(&packet{Ack: uint32(ack), First: uint32(first), Frames: uint8(last + 1 - first), Run: x.run.Data()}).Pack(&x.body)
	return x.body.Data(), first <= last
}
