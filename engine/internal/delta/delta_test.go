package delta

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

type point struct{ X, Y float32 }

func (p *point) Pack(w *bits.Writer)   { w.Float32(p.X); w.Float32(p.Y) }
func (p *point) Unpack(r *bits.Reader) { p.X, p.Y = r.Float32(), r.Float32() }

type monster struct {
	X      float64 `peerfray:"min=-2048,max=2048,step=0.125"`
	Y      float64
	Health int
	Angry  bool
	Name   string
	Serial uint64
	Home   point
	Last   uint8
}

var shape = msgs.MustShape[monster]()

func pack(t testing.TB, m *monster) []byte {
	var w bits.Writer
	if err := shape.Pack(&w, m); err != nil {
		t.Fatal(err)
	}
	return w.Data()
}

// wire is one direction of a session.
type wire struct {
	testing.TB
	sender   Sender
	receiver Receiver
	layouts  [msgs.MaxStreams]Layout
	sequence uint16
	order    uint64
}

type packet struct {
	data   []byte
	order  uint64
	bodies map[uint64][]byte
}

func newWire(t testing.TB) *wire {
	return &wire{TB: t, layouts: [msgs.MaxStreams]Layout{shape.PackedFields(64)}, sequence: 65000, order: 1 << 16}
}

func (w *wire) send(monsters []monster, skip func() bool) packet {
	w.sequence, w.order = w.sequence+1, w.order+1
	f, p := msgs.Frame{Sequence: w.sequence, Clock: uint16(33 * w.order)}, packet{order: w.order, bodies: map[uint64][]byte{}}
	w.sender.Begin(&f)
	room := 900
	for slot := range monsters {
		v := msgs.Value{Key: msgs.ValueKey{Entity: uint64(slot + 1)}, Body: pack(w, &monsters[slot])}
		if skip() {
			continue
		}
		if took, added := w.sender.Add(&f, slot, v, w.layouts[0], room); added {
			room, p.bodies[v.Key.Entity] = room-took, v.Body
		}
	}
	var out bits.Writer
	f.Pack(&out)
	p.data = out.Data()
	return p
}

// deliver returns how many of the packet's values came as deltas.
func (w *wire) deliver(p packet) (deltas uint64) {
	var f msgs.Frame
	if err := f.Unpack(p.data); err != nil {
		w.Fatal(err)
	}
	if err := w.receiver.Take(&f, p.order, &w.layouts); errors.Is(err, ErrStale) {
		return 0
	} else if err != nil {
		w.Fatal(err)
	}
	count := 0
	for v := range w.receiver.Values(p.order) {
		if count++; !bytes.Equal(v.Body, p.bodies[v.Key.Entity]) {
			w.Fatalf("value %d arrived as %x, not %x", v.Key.Entity, v.Body, p.bodies[v.Key.Entity])
		}
	}
	if count != len(p.bodies) {
		w.Fatalf("%d of %d values arrived", count, len(p.bodies))
	}
	return f.Deltas
}

func (w *wire) acknowledge() {
	f := msgs.Frame{HasBeat: true}
	if w.receiver.Acknowledge(&f); f.HasReceipt {
		w.sender.Acknowledge(f.Receipt)
	}
}

func TestEveryValueArrivesExactlyWhateverIsLostOrLate(t *testing.T) {
	for seed := range uint64(12) {
		random, w := rand.New(rand.NewPCG(seed, 0)), newWire(t)
		chance := func(p float64) bool { return random.Float64() < p }
		monsters, loss := make([]monster, 12), float64(seed%4)/5
		var flying []packet
		var deltas uint64
		for range 700 { // which crosses the wrap of the sequence number
			for i := range monsters {
				m := &monsters[i]
				switch m.X, m.Y = m.X+float64(i%5), m.Y+random.Float64()*float64(i%2); random.IntN(40) {
				case 0:
					m.Health, m.Angry = random.IntN(400)-200, !m.Angry
				case 1:
					m.Name, m.Serial = "goblin"[:random.IntN(7)], random.Uint64()>>random.IntN(64)
				case 2:
					m.Home.X, m.Last, m.X = random.Float32(), uint8(random.Uint32()), -2000
				}
			}
			if p := w.send(monsters, func() bool { return chance(0.1) }); !chance(loss) {
				flying = append(flying, p)
			}
			flying = slices.DeleteFunc(flying, func(p packet) bool {
				if p.order%97 == 0 && w.order-p.order < 150 || chance(0.5) {
					return false
				}
				deltas += w.deliver(p)
				return true
			})
			if chance(0.3) {
				w.acknowledge()
			}
		}
		if deltas < 1000 {
			t.Errorf("seed %d: only %d values went as deltas", seed, deltas)
		}
	}
}

func TestFieldThatDidNotChangeTakesOneBit(t *testing.T) {
	w, monsters := newWire(t), slices.Repeat([]monster{{Name: "a long name that is sent once", Y: 1.5}}, 8)
	var p packet
	for range 4 {
		for i := range monsters {
			monsters[i].X += 3
		}
		p = w.send(monsters, func() bool { return false })
		w.deliver(p)
		w.acknowledge()
	}
	const emptyFrame, each = 12, 1 + 7 + 1 // the header, a flag for each span, and a right guess
	if len(p.data) > emptyFrame+1+each*len(monsters)/8 {
		t.Errorf("the frame takes %d bytes", len(p.data))
	}
}

func FuzzTake(f *testing.F) {
	f.Add([]byte{0x3a, 0xff, 0x00, 0x41}, uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, count uint8) {
		w := newWire(t)
		w.deliver(w.send(make([]monster, 3), func() bool { return false }))
		if w.receiver.Take(&msgs.Frame{Deltas: uint64(count), DeltaBits: data}, w.order+1, &w.layouts) != nil {
			return
		}
		for v := range w.receiver.Values(w.order + 1) {
			if v.Key.Entity < 1 || v.Key.Entity > 3 {
				t.Errorf("a delta made up %v", v.Key)
			}
		}
	})
}
