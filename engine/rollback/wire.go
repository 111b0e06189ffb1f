package rollback

import (
	"encoding/binary"
	"errors"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/msgs/bits"
)

// countBits holds a number of local players.
const countBits = 3

const _ = uint(1<<countBits - 1 - MaxLocal) // fails to compile if it does not

var errBadCount = errors.New("too many players at one peer")

// packet carries a peer's own controls to another, for every frame that the other has not acknowledged.
type packet struct {
	// Ack is the frame up to which the sender needs no more of the receiver's controls.
	Ack    uint32
	First  uint32
	Frames uint8
	Run    []byte
}

func (p *packet) Pack(w *bits.Writer) {
	lag := int32(p.First - p.Ack) // small, and of either sign
	w.Varint(uint64(p.First))
	w.Varint(uint64(uint32(lag<<1 ^ lag>>31)))
	w.Uint(uint64(p.Frames), 8)
	w.Bytes(p.Run)
}

func (p *packet) Unpack(r *bits.Reader) {
	p.First = uint32(r.Varint())
	lag := uint32(r.Varint())
	p.Ack = p.First - (lag>>1 ^ -(lag & 1))
	p.Frames = uint8(r.Uint(8))
	p.Run = append([]byte(nil), r.Bytes()...)
}

// batch settles the frames from First on. For each seat, Runs has a bit, and if that is set a run.
type batch struct {
	First int
	Runs  []byte
	// Head is, if the settler found the game standing still, the frame from which it should go on.
	Head int
	// Careful has each frame run so that it can be taken back. Otherwise one in which Step panics gets
	// the whole batch refused.
	Careful bool
}

// codec packs a run: one seat's controls for consecutive frames, each as its difference from the last.
//
//	0                     no change
//	1 0 bytes             the inputs changed; each of their bytes is 0, or 1 and its new value
//	1 1 0                 the controls are not known
//	1 1 1 count bytes     the number of players changed too
type codec[I comparable] struct{ size int }

// rawControls are controls as bytes.
type rawControls [MaxLocal * MaxInput]byte

func (c codec[I]) pack(w *bits.Writer, frames int, at func(i int) *controls[I]) {
	var last controls[I]
	var was, is rawControls
	for i := range frames {
		next := at(i)
		if !w.Bool(next == nil || *next != last) {
			continue
		}
		if w.Bool(next == nil || next.Count != last.Count) {
			if !w.Bool(next != nil) {
				continue
			}
			w.Uint(uint64(next.Count), countBits)
		}
		size, _ := binary.Encode(is[:], binary.LittleEndian, next.Inputs[:next.Count]) // the type has been checked
		for j, b := range is[:size] {
			if w.Bool(b != was[j]) {
				w.Uint(uint64(b), 8)
			}
		}
		last, was = *next, is
	}
}

// unpack calls found for each frame whose controls are known. Any error is left in the reader.
func (c codec[I]) unpack(r *bits.Reader, frames int, found func(i int, c controls[I])) {
	var last controls[I]
	var raw rawControls
	for i := range frames {
		if r.Bool() {
			if r.Bool() {
				if !r.Bool() {
					continue
				}
				if last = (controls[I]{Count: uint8(r.Uint(countBits))}); last.Count > MaxLocal {
					r.Fail(errBadCount)
					return
				}
			}
			for j := range int(last.Count) * c.size {
				if r.Bool() {
					raw[j] = byte(r.Uint(8))
				}
			}
			_, _ = binary.Decode(raw[:], binary.LittleEndian, last.Inputs[:last.Count]) // raw is long enough for any
		}
		found(i, last)
	}
}

// packBatch takes the controls by seat and by place in the batch.
func (c codec[I]) packBatch(frames int, at func(seat, i int) *controls[I]) []byte {
	var w bits.Writer
	for seat := range engine.MaxPlayers {
		known := false
		for i := range frames {
			known = known || at(seat, i) != nil
		}
		if w.Bool(known) {
			c.pack(&w, frames, func(i int) *controls[I] { return at(seat, i) })
		}
	}
	return w.Data()
}

// unpackBatch returns each frame's controls by seat, with nil for those that are to be filled in.
func (c codec[I]) unpackBatch(runs []byte, frames int) ([][engine.MaxPlayers]*controls[I], error) {
	r, given := bits.NewReader(runs), make([][engine.MaxPlayers]*controls[I], frames)
	for seat := range engine.MaxPlayers {
		if r.Bool() {
			c.unpack(r, frames, func(i int, found controls[I]) { given[i][seat] = &found })
		}
	}
	return given, r.Finish()
}
