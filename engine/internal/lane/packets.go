package lane

import (
	"encoding/binary"
	"errors"

	"github.com/peerfray/peerfray/msgs"
)

// A stream is a run of packets, each after its length and its turn. A turn other than zero orders
// a packet against those of other lanes.

var errOversized = errors.New("oversized packet")

func appendPacket(stream []byte, turn uint64, packet []byte) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(stream, uint64(len(packet))), turn), packet...)
}

// splitter cuts a stream into its packets.
type splitter struct{ unread []byte }

func (s *splitter) add(data []byte) {
	if need := len(s.unread) + len(data); need > cap(s.unread) {
		// Left to append, a snapshot would be copied many times over as it grows.
		s.unread = append(make([]byte, 0, max(need, 2*len(s.unread))), s.unread...)
	}
	s.unread = append(s.unread, data...)
}

// header reads what stands before the next packet. The size is zero until all of that has come.
func (s *splitter) header() (length int, turn uint64, size int, err error) {
	n, first := binary.Uvarint(s.unread)
	if first < 0 || n > msgs.MaxMessage {
		return 0, 0, 0, errOversized
	}
	turn, second := binary.Uvarint(s.unread[first:])
	if second < 0 {
		return 0, 0, 0, errOversized
	}
	if first == 0 || second == 0 {
		return 0, 0, 0, nil
	}
	return int(n), turn, first + second, nil
}

// next returns the next packet if all of it has arrived. An error is final: the stream cannot be
// followed past a length that is not to be believed.
func (s *splitter) next() (packet []byte, turn uint64, whole bool, err error) {
	length, turn, size, err := s.header()
	if size == 0 || len(s.unread) < size+length {
		return nil, 0, false, err
	}
	packet, s.unread = s.unread[size:size+length:size+length], s.unread[size+length:]
	if len(s.unread) == 0 {
		s.unread = nil // let go of a snapshot's worth of memory
	}
	return packet, turn, true, nil
}

// progress returns how much of the next packet has arrived, and its length.
func (s *splitter) progress() (arrived, length int) {
	length, _, size, _ := s.header()
	if size == 0 {
		return 0, 0
	}
	return min(len(s.unread)-size, length), length
}
