package lane

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/peerfray/peerfray/msgs"
)

// Ends holds the keys of a lane's sender and of its receiver. A third of the log's bytes would be
// these two, so the lane writes each as two bits.
//
// An abbreviated packet is a list of runs. Each is a number, and then the bytes that stay as they
// are. The number is four times their count, plus one or two if that key follows them.
type Ends [2]msgs.PlayerID

const keyBits = 2

func (e *Ends) abbreviate(packet []byte) (short []byte) {
	for len(packet) > 0 {
		run, key := len(packet), 0
		for i := range e {
			if at := bytes.Index(packet[:min(len(packet), run+len(e[i]))], e[i][:]); at >= 0 {
				run, key = at, i+1
			}
		}
		short = append(binary.AppendUvarint(short, uint64(run<<keyBits|key)), packet[:run]...)
		if packet = packet[run:]; key > 0 {
			packet = packet[len(e[0]):]
		}
	}
	return short
}

var errAbbreviation = errors.New("a run of bytes does not fit its packet")

func (e *Ends) expand(short []byte) ([]byte, error) {
	packet := make([]byte, 0, len(short)+2*len(e[0]))
	for len(short) > 0 {
		n, size := binary.Uvarint(short)
		run, key := n>>keyBits, int(n&(1<<keyBits-1))
		if size <= 0 || run > uint64(len(short)-size) || key > len(e) || len(packet) > msgs.MaxMessage {
			return nil, errAbbreviation
		}
		short = short[size:]
		if packet, short = append(packet, short[:run]...), short[run:]; key > 0 {
			packet = append(packet, e[key-1][:]...)
		}
	}
	return packet, nil
}
