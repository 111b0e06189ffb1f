package replay

import (
	"bytes"
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// A checkpoint is a snapshot and the newest update of each value. It says nothing that the records
// before it do not, so playback can start from one and skips all the others.

const (
	// Checkpoints are spaced by bytes, since those are what a seek pays for. A browser gets
	// through minSpacing in a few frames.
	minSpacing = 64 << 10
	// spacingRatio is how many times its own size must follow a snapshot before the next
	// checkpoint. That bounds their share of the file, and of the recorder's time.
	spacingRatio = 8
	// maxValues bounds those of all players that could be shown at one time.
	maxValues = 1 << 20
)

var errTooManyValues = fmt.Errorf("it holds more than %d values at once", maxValues)

// spacingAfter returns how many bytes of records follow a snapshot or a checkpoint of a size.
func spacingAfter(size int) int64 { return max(minSpacing, spacingRatio*int64(size)) }

// checkpointTime returns the time of a checkpoint block's first record.
func checkpointTime(content []byte) time.Duration {
	reader := bits.NewReader(content[1:])
	reader.Bool()
	return unpackStep(reader, 0)
}

// packCheckpoint returns what [coder.packBlock] would, but in parts. Copying a large snapshot
// would cost more than encoding it did.
func packCheckpoint(snapshot core.Record, values []core.Record) (parts [][]byte) {
	var head bits.Writer
	head.Uint(checkpointBlock, 8)
	head.Bool(true)
	packStep(&head, 0, snapshot.At)
	head.Uint(snapshotRecord, kindBits)
	head.Varint(uint64(snapshot.Cause))
	head.Varint(uint64(len(snapshot.Snapshot)))
	tail, _ := (&coder{at: snapshot.At}).packBlock(&bits.Writer{}, checkpointBlock, values) // only an entry can fail
	return [][]byte{head.Data(), snapshot.Snapshot, tail[1:]}
}

// latest is the newest update of each value in the records so far. The recorder and
// [Replay.Verify] each keep one, and must come to the same checkpoints.
type latest struct {
	senders map[msgs.PlayerID]*sender
	count   int
	reached time.Duration // as a cursor's
}

type sender struct {
	contact msgs.Contact
	values  map[msgs.ValueKey]*update
}

type update struct {
	at, heardAt time.Duration
	body        []byte
}

func (l *latest) note(r *core.Record) {
	if r.Value == nil {
		l.reached = max(l.reached, r.At.Truncate(time.Millisecond)) // as a file has it
		return
	}
	s := l.senders[r.From.Player]
	if s == nil || s.contact.Incarnation != r.From.Incarnation {
		if l.senders == nil {
			l.senders = map[msgs.PlayerID]*sender{}
		} else if s != nil {
			l.count -= len(s.values)
		}
		s = &sender{r.From, map[msgs.ValueKey]*update{}}
		l.senders[r.From.Player] = s
	}
	u := s.values[*r.Value]
	if u == nil {
		u = &update{}
		s.values[*r.Value] = u
		l.count++
	}
	u.at, u.heardAt, u.body = r.At, l.reached, append(u.body[:0], r.Body...)
}

// sweep forgets the values that have long been of no use to a peer that has seen the same records.
func (l *latest) sweep(showable func(msgs.Contact, msgs.ValueKey) bool) {
	for id, s := range l.senders {
		for key, u := range s.values {
			if u.heardAt < l.reached-core.StrayValue && !showable(s.contact, key) {
				delete(s.values, key)
				l.count--
			}
		}
		if len(s.values) == 0 {
			delete(l.senders, id)
		}
	}
}

// records returns the values in order of player, stream and entity.
func (l *latest) records() []core.Record {
	records := make([]core.Record, 0, l.count)
	for _, s := range l.senders {
		for key, u := range s.values {
			records = append(records, core.Record{At: u.at, From: s.contact, Value: &key, Body: bytes.Clone(u.body)})
		}
	}
	// slices.SortFunc would add a copy of itself to every browser's download.
	sort.Slice(records, func(i, j int) bool {
		a, b := &records[i], &records[j]
		return cmp.Or(bytes.Compare(a.From.Player[:], b.From.Player[:]), cmp.Compare(a.Value.Stream, b.Value.Stream), cmp.Compare(a.Value.Entity, b.Value.Entity)) < 0
	})
	return records
}
