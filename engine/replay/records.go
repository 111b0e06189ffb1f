package replay

import (
	"errors"
	"fmt"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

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

// maxContacts bounds the runs of players' programs that are named between two checkpoints.
const maxContacts = 1 << 16

// coder holds what records are written and read against: the format, the time of the one before,
// and the players so far, who are spelled out only once. It starts afresh on each side of a
// checkpoint.
type coder struct {
	format  *stored.Format
	at      time.Duration
	players []msgs.Contact
}

// packBlock returns the content of a block of records, which is good until the writer is next used.
func (c *coder) packBlock(w *bits.Writer, kind uint64, records []core.Record) (content []byte, err error) {
	w.Reset()
	w.Uint(kind, 8)
	for i := range records {
		w.Bool(true)
		err = errors.Join(err, c.pack(w, &records[i]))
	}
	w.Bool(false)
	return w.Data(), err
}

func (c *coder) pack(w *bits.Writer, r *core.Record) error {
	packStep(w, c.at, r.At)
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

func packStep(w *bits.Writer, from, to time.Duration) {
	step := int64(to/time.Millisecond - from/time.Millisecond)
	w.Varint(uint64(step<<1 ^ step>>63))
}

func unpackStep(r *bits.Reader, from time.Duration) time.Duration {
	step := r.Varint()
	to := from + time.Duration(int64(step>>1)^-int64(step&1))*time.Millisecond
	if !msgs.Plausible(to.Abs()) {
		r.Fail(errors.New("a time is out of range"))
	}
	return to
}

// unpack returns a record whose Body shares the reader's memory.
func (c *coder) unpack(r *bits.Reader) (record core.Record) {
	c.at = unpackStep(r, c.at)
	record.At = c.at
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
	if len(c.players) == maxContacts {
		r.Fail(fmt.Errorf("it names more than %d players", maxContacts))
		return contact
	}
	copy(contact.Player[:], r.Bytes())
	contact.Incarnation = r.Varint()
	c.players = append(c.players, contact)
	return contact
}
