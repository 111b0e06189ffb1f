// Package replay records any game's match, plays it back and verifies it.
//
// A replay holds what one peer saw: a snapshot, every confirmed entry, every stream value, and
// the messages that the game has marked as [engine.Message.Replayed]. Playback gives an
// [engine.Match], so a game draws a replay with the code that draws a match. docs/replays.md
// describes the file.
package replay

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// A file is a line that names the format and its version, and then blocks. The first block is
// the header, and each other holds records. An empty one ends a recording that was closed.
// The formats differ only in their entries and snapshots, which package stored lays out.
const formatName = "peerfray-replay "

// A block starts with its length, the CRC of its content, and the CRC of those two. The last
// tells a damaged length from a file that was cut short.
const blockPrefix = 12

type header struct {
	Game, Version string
	Schema        [16]byte
	Code          string
	Recorder      [32]byte
}

var headerShape = msgs.MustShape[header]()

func firstLine(format *stored.Format) []byte {
	return fmt.Appendf(nil, "%s%d\n", formatName, format.Version)
}

func appendBlock(file, content []byte) []byte {
	prefix := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(content))), crc32.ChecksumIEEE(content))
	return append(binary.BigEndian.AppendUint32(append(file, prefix...), crc32.ChecksumIEEE(prefix)), content...)
}

var errCut = errors.New("the replay is cut short")

func cutBlock(data []byte) (content, rest []byte, err error) {
	if len(data) < blockPrefix || len(bytes.TrimRight(data[:blockPrefix], "\x00")) == 0 && len(bytes.TrimRight(data, "\x00")) == 0 {
		return nil, nil, errCut // a crash can leave zeros where the system had not yet written
	}
	length, rest := uint64(binary.BigEndian.Uint32(data)), data[blockPrefix:]
	switch {
	case crc32.ChecksumIEEE(data[:8]) != binary.BigEndian.Uint32(data[8:]):
	case length > uint64(len(rest)):
		return nil, nil, errCut
	case crc32.ChecksumIEEE(rest[:length]) == binary.BigEndian.Uint32(data[4:]):
		return rest[:length], rest[length:], nil
	}
	return nil, nil, errors.New("a checksum is wrong")
}

func cutFormat(file []byte) (format *stored.Format, rest []byte, err error) {
	line, rest, _ := bytes.Cut(file, []byte("\n"))
	number, ours := bytes.CutPrefix(line, []byte(formatName))
	version, err := strconv.Atoi(string(number))
	switch format = stored.Find(version); {
	case !ours || err != nil || version < 1:
		return nil, nil, errors.New("not a peerfray replay")
	case format == nil:
		return nil, nil, fmt.Errorf("the replay has format %d, from a newer peerfray; this one reads up to format %d", version, stored.Newest().Version)
	}
	return format, rest, nil
}

// The kinds of record.
const (
	snapshotRecord = iota
	entryRecord
	valueRecord
	messageRecord

	kindBits = 2
)

const streamBits = 5

// The build fails here if a game can have more streams than a record can name.
const _ uint = 1<<streamBits - msgs.MaxStreams

// coder holds what records are written and read against: the format, the time of the one before,
// and the players so far, who are spelled out only once.
type coder struct {
	format  *stored.Format
	at      time.Duration
	players []msgs.Contact
}

func (c *coder) pack(w *bits.Writer, r *core.Record) error {
	step := int64(r.At/time.Millisecond - c.at/time.Millisecond)
	w.Varint(uint64(step<<1 ^ step>>63))
	switch c.at = r.At; {
	case r.Snapshot != nil:
		w.Uint(snapshotRecord, kindBits)
		w.Varint(uint64(r.Cause))
		w.Bytes(r.Snapshot)
	case r.Entry != nil:
		w.Uint(entryRecord, kindBits)
		entry, err := c.format.EncodeEntry(r.Entry)
		if w.Bytes(entry); r.Entry.Check != nil {
			w.Bytes(r.Digest[:])
		}
		return err
	case r.Value != nil:
		w.Uint(valueRecord, kindBits)
		c.packPlayer(w, r.From)
		w.Uint(uint64(r.Value.Stream), streamBits)
		w.Varint(r.Value.Entity)
		w.Bytes(r.Body)
	default:
		w.Uint(messageRecord, kindBits)
		c.packPlayer(w, r.From)
		w.Varint(uint64(*r.Message))
		w.Bytes(r.Body)
	}
	return nil
}

func (c *coder) packPlayer(w *bits.Writer, contact msgs.Contact) {
	for i, known := range c.players {
		if known == contact {
			w.Varint(uint64(i))
			return
		}
	}
	w.Varint(uint64(len(c.players)))
	w.Bytes(contact.Player[:])
	w.Varint(contact.Incarnation)
	c.players = append(c.players, contact)
}

func (c *coder) unpack(r *bits.Reader) (record core.Record) {
	step := r.Varint()
	c.at += time.Duration(int64(step>>1)^-int64(step&1)) * time.Millisecond
	if record.At = c.at; !msgs.Plausible(c.at.Abs()) {
		r.Fail(errors.New("a time is out of range"))
	}
	switch r.Uint(kindBits) {
	case snapshotRecord:
		record.Cause, record.Snapshot = host.Cause(r.Varint()), append([]byte{}, r.Bytes()...)
	case entryRecord:
		entry, err := c.format.DecodeEntry(r.Bytes())
		if err != nil {
			r.Fail(err)
		} else if record.Entry = entry; entry.Check != nil {
			copy(record.Digest[:], r.Bytes())
		}
	case valueRecord:
		record.From, record.Value, record.Body = c.unpackPlayer(r), &msgs.ValueKey{Stream: uint8(r.Uint(streamBits)), Entity: r.Varint()}, r.Bytes()
	default:
		record.From, record.Message, record.Body = c.unpackPlayer(r), new(uint16(r.Varint())), r.Bytes()
	}
	return record
}

func (c *coder) unpackPlayer(r *bits.Reader) (contact msgs.Contact) {
	if i := r.Varint(); i < uint64(len(c.players)) {
		return c.players[i]
	}
	copy(contact.Player[:], r.Bytes())
	contact.Incarnation = r.Varint()
	c.players = append(c.players, contact)
	return contact
}
