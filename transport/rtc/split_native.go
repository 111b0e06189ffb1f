//go:build !js

package rtc

import (
	"bytes"
	"encoding/binary"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const canSplit = true

// The first byte of a splitter's own datagrams, from a range that RFC 9443 leaves unassigned.
const (
	pieceMark = 4 + iota // then the datagram's serial number, the piece's index, the number of pieces, and the bytes
	askMark              // then a size: has a datagram of this size just come?
	yesMark              // then that size
	noMark               // likewise
)

const (
	// pieceSize, with every header, is within the 576 bytes that IPv4 hosts must accept.
	pieceSize   = 512
	pieceHeader = 4
	maxPieces   = maxDatagram / pieceSize
	// A path is narrow after narrowMisses losses in a row. At 20% loss, 1 in 125 checks is misled.
	narrowMisses = 3
	// The burst of questions covers DTLS's handshake and the first large packets after it.
	askEvery = 500 * time.Millisecond
	askBurst = 2 * narrowMisses
	// A size that got through is trusted for proofTime, since a route can change under a link.
	proofTime = 5 * time.Second
	// maxPartial is how many datagrams' pieces may overtake each other.
	maxPartial = 4
)

// splitter is a socket that gets large datagrams through a path that drops them in silence, as some
// VPNs do. WebRTC sends up to 1,232 bytes and has no setting for less.
//
// It follows a large datagram with a small one that asks whether it came. If several did not, it
// sends such datagrams in pieces, for the other end's splitter to join. A forged piece only makes a
// record that DTLS rejects.
type splitter struct {
	net.PacketConn
	agreed func() bool // whether the other end has a splitter

	mutex    sync.Mutex
	asking   *rate.Limiter
	asked    datagram // the last one that was asked about
	fits     int      // the largest size known to get through
	provedAt time.Time
	misses   int
	missed   int // the size of the last miss
	serial   byte

	// Only the reader touches these.
	largest int // of the datagrams that came since the last question
	partial [maxPartial]partial
}

// partial is a datagram of which some pieces have come.
type partial struct {
	serial byte
	pieces [][]byte
}

func splitLarge(socket net.PacketConn, agreed func() bool) *splitter {
	return &splitter{PacketConn: socket, agreed: agreed, asking: rate.NewLimiter(rate.Every(askEvery), askBurst)}
}

func isDTLS(data []byte) bool { return data[0] >= 20 && data[0] <= 63 }

func (s *splitter) WriteTo(data []byte, to net.Addr) (int, error) {
	if len(data) <= pieceSize || !isDTLS(data) || !s.agreed() {
		return s.PacketConn.WriteTo(data, to)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Since(s.provedAt) > proofTime {
		s.fits = pieceSize
	}
	if len(data) <= s.fits {
		return s.PacketConn.WriteTo(data, to)
	}
	ask, narrow := s.asking.Allow(), s.misses == narrowMisses
	if ask || !narrow {
		s.send(data, to)
	}
	if ask {
		s.asked = datagram{data: bytes.Clone(data), peer: to}
		s.sendSize(askMark, len(data), to)
	}
	if narrow {
		s.sendPieces(data, to) // DTLS drops the copy, if both come
	}
	return len(data), nil
}

func (s *splitter) send(data []byte, to net.Addr) {
	_, _ = s.PacketConn.WriteTo(data, to) // a failure is one more loss
}

func (s *splitter) sendSize(mark byte, size int, to net.Addr) {
	s.send(binary.BigEndian.AppendUint16([]byte{mark}, uint16(size)), to)
}

func (s *splitter) sendPieces(data []byte, to net.Addr) {
	s.serial++
	pieces := slices.Collect(slices.Chunk(data, pieceSize))
	for i, piece := range pieces {
		s.send(append([]byte{pieceMark, s.serial, byte(i), byte(len(pieces))}, piece...), to)
	}
}

func (s *splitter) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		n, from, err := s.PacketConn.ReadFrom(buffer)
		switch data := buffer[:n]; {
		case err != nil || n == 0 || data[0] < pieceMark || data[0] > noMark:
			s.largest = max(s.largest, n)
			return n, from, err
		case data[0] == pieceMark:
			if whole := s.join(data); whole != nil {
				return copy(buffer, whole), from, nil
			}
		case n != 3:
		case data[0] == askMark:
			s.answer(int(binary.BigEndian.Uint16(data[1:])), from)
		default:
			s.learn(int(binary.BigEndian.Uint16(data[1:])), data[0] == yesMark)
		}
	}
}

// join returns the datagram that a piece completes, or nil.
func (s *splitter) join(piece []byte) []byte {
	if len(piece) <= pieceHeader || piece[2] >= piece[3] || piece[3] > maxPieces {
		return nil
	}
	serial, index, count := piece[1], piece[2], int(piece[3])
	p := &s.partial[serial%maxPartial]
	if p.serial != serial || len(p.pieces) != count {
		*p = partial{serial, make([][]byte, count)}
	}
	p.pieces[index] = bytes.Clone(piece[pieceHeader:])
	if slices.ContainsFunc(p.pieces, func(piece []byte) bool { return piece == nil }) {
		return nil
	}
	defer func() { p.pieces = nil }()
	return slices.Concat(p.pieces...)
}

func (s *splitter) answer(size int, to net.Addr) {
	mark := byte(noMark)
	if s.largest >= size {
		mark = yesMark
	}
	s.largest = 0
	s.sendSize(mark, size, to)
}

func (s *splitter) learn(size int, arrived bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if arrived {
		if s.fits, s.provedAt = max(s.fits, size), time.Now(); size >= s.missed {
			s.misses = 0
		}
		return
	}
	if s.misses < narrowMisses && size == len(s.asked.data) && size > 0 {
		s.sendPieces(s.asked.data, s.asked.peer) // which is sooner than DTLS or SCTP would repeat it
	}
	s.misses, s.missed = min(s.misses+1, narrowMisses), size
}
