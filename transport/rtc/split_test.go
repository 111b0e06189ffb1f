//go:build !js

package rtc

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"testing"
)

// wire is one end of a path in memory. Reading it when it is empty gives io.EOF.
type wire struct {
	udpConn
	far     *wire
	passes  func(size int) bool
	waiting [][]byte
	pieces  int // that it has sent
}

func (w *wire) WriteTo(data []byte, _ net.Addr) (int, error) {
	if data[0] == pieceMark {
		w.pieces++
	}
	if w.passes(len(data)) {
		w.far.waiting = append(w.far.waiting, bytes.Clone(data))
	}
	return len(data), nil
}

func (w *wire) ReadFrom(buffer []byte) (int, net.Addr, error) {
	if len(w.waiting) == 0 {
		return 0, nil, io.EOF
	}
	next := w.waiting[0]
	w.waiting = w.waiting[1:]
	return copy(buffer, next), &net.UDPAddr{}, nil
}

func drain(socket net.PacketConn) (got [][]byte) {
	for buffer := make([]byte, maxDatagram); ; {
		n, _, err := socket.ReadFrom(buffer)
		if err != nil {
			return got
		}
		got = append(got, bytes.Clone(buffer[:n]))
	}
}

const records = 100

// sendRecords sends full-sized records, and returns how many arrived and how many pieces it took.
func sendRecords(agreed bool, passes func(int) bool) (arrived, pieces int) {
	near, far := &wire{passes: passes}, &wire{passes: passes}
	near.far, far.far = far, near
	a, b := splitLarge(near, func() bool { return agreed }), splitLarge(far, func() bool { return agreed })
	for i := range records {
		record := append([]byte{dtlsData}, bytes.Repeat([]byte{byte(i), 1, 2}, 409)...)
		_, _ = a.WriteTo(record, &net.UDPAddr{})
		got := drain(b)
		drain(a)
		if got = append(got, drain(b)...); len(got) > 0 && bytes.Equal(got[0], record) {
			arrived++
		}
	}
	return arrived, near.pieces
}

func TestLargeDatagramsAreSplitOnlyWhereTheyMustAndMayBe(t *testing.T) {
	narrow := func(size int) bool { return size <= 548 }
	if arrived, _ := sendRecords(true, narrow); arrived != records {
		t.Errorf("%d crossed a narrow path", arrived)
	}
	if _, pieces := sendRecords(false, narrow); pieces > 0 {
		t.Errorf("a browser was sent %d pieces", pieces)
	}
	if arrived, pieces := sendRecords(true, func(int) bool { return true }); arrived != records || pieces > 0 {
		t.Errorf("%d crossed a wide path, with %d pieces", arrived, pieces)
	}
	lost := 0
	if arrived, pieces := sendRecords(true, func(size int) bool {
		if size > pieceSize+pieceHeader {
			lost++
		}
		return size <= pieceSize+pieceHeader || lost > narrowMisses
	}); arrived != records || pieces > 3*(narrowMisses+1) {
		t.Errorf("%d crossed a wide path that began with losses, with %d pieces", arrived, pieces)
	}
}

func TestSplitterSwallowsMalformedDatagrams(t *testing.T) {
	random, w := rand.New(rand.NewPCG(1, 1)), &wire{passes: func(int) bool { return false }}
	for range 10_000 {
		junk := []byte{byte(pieceMark + random.IntN(4))}
		for range random.IntN(6) {
			junk = append(junk, byte(random.IntN(maxPieces+2)))
		}
		w.waiting = append(w.waiting, junk)
	}
	w.waiting = append(w.waiting, []byte("last"))
	if got := drain(splitLarge(w, func() bool { return true })); string(got[len(got)-1]) != "last" {
		t.Errorf("the reader stopped at %v", got[len(got)-1])
	}
}
