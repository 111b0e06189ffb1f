package replay

import (
	"errors"
	"io"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/msgs/bits"
)

// Recorder writes a replay. The engine gathers the records, and they reach the writer only in
// [Recorder.Flush], so a slow disk never holds up the protocol.
type Recorder struct {
	handle  *core.Handle
	journal *core.Journal
	out     io.Writer
	coder   coder
	writer  bits.Writer
	err     error
	closing bool

	written int64
	latest  latest
	index   index
	// checkpointAt is the offset from which the next checkpoint is due.
	checkpointAt int64
}

// Record starts to record a match that this peer has joined.
func Record(match *engine.Match, out io.Writer) (*Recorder, error) {
	format := stored.Newest()
	r := &Recorder{handle: core.HandleOf(match), out: out, coder: coder{format: format}}
	r.handle.Lock()
	peer := r.handle.Peer
	journal, err := peer.OpenJournal()
	r.handle.Unlock()
	if err != nil {
		return nil, err
	}
	game := peer.Game()
	head, err := headerShape.Encode(&header{game.Name, game.Version, string(peer.Code()), match.Self(), *stored.DefinitionsOf(game)})
	r.journal, r.err = journal, err
	r.write(appendBlock(firstLine(format), head))
	if err := r.Flush(); err != nil {
		return nil, r.Close()
	}
	return r, nil
}

func (r *Recorder) write(data []byte) {
	if r.err == nil {
		_, r.err = r.out.Write(data)
		r.written += int64(len(data))
	}
}

// Flush writes what has happened since it was last called, which is the most that a crash can
// lose. Call it a few times a second. After an error, nothing more is written.
func (r *Recorder) Flush() error {
	records, snapshot, hole := r.take()
	if r.err != nil {
		return r.err
	}
	if len(records) > 0 {
		r.writeRecords(records)
	}
	if snapshot != nil {
		r.writeCheckpoint(*snapshot)
	}
	if r.err == nil {
		r.err = hole
	}
	return r.err
}

// take returns the journal's records and, if a checkpoint is due, a snapshot from right after them.
// It notes them in latest, and holds the lock for that only when it must see the same state.
func (r *Recorder) take() (records []core.Record, snapshot *core.Record, err error) {
	r.handle.Lock()
	records, err = r.journal.Take()
	due := err == nil && r.err == nil && !r.closing && len(r.index.points) > 0 && r.written >= r.checkpointAt
	if due {
		defer r.handle.Unlock()
	} else {
		r.handle.Unlock()
	}
	for i := 0; i < len(records) && r.err == nil; i++ {
		r.latest.note(&records[i])
	}
	if !due {
		return records, nil, err
	}
	state, err := r.handle.Peer.Snapshot(r.coder.format)
	if err != nil {
		return records, nil, err
	}
	r.latest.note(&state)
	r.latest.sweep(r.handle.Peer.Showable())
	return records, &state, nil
}

func (r *Recorder) writeRecords(records []core.Record) {
	if len(r.index.points) == 0 {
		r.index.points = []point{{at: records[0].At, offset: r.written}}
	}
	content, err := r.coder.packBlock(&r.writer, recordsBlock, records)
	r.err = errors.Join(r.err, err)
	r.write(appendBlock(nil, content))
	for i := range records {
		// A snapshot tells what the next checkpoint will cost.
		if size := len(records[i].Snapshot); size > 0 {
			last := r.index.points[len(r.index.points)-1]
			r.checkpointAt = max(r.checkpointAt, last.offset+int64(size)+spacingAfter(size))
			r.writer = bits.Writer{} // it has grown to the size of the state
		}
	}
}

func (r *Recorder) writeCheckpoint(snapshot core.Record) {
	start, parts := r.written, packCheckpoint(snapshot, r.latest.records())
	r.index.points = append(r.index.points, point{at: r.latest.reached, offset: start})
	r.write(prefixOf(parts...))
	for _, part := range parts {
		r.write(part)
	}
	r.coder, r.checkpointAt = coder{format: r.coder.format}, r.written+spacingAfter(int(r.written-start))
}

func (r *Recorder) writeEnd() {
	r.index.end = r.latest.reached
	r.write(appendBlock(appendBlock(nil, r.index.pack()), nil))
}

// Close ends the replay. It does not close the writer.
func (r *Recorder) Close() error {
	if r.closing {
		return r.err
	}
	r.closing = true
	r.handle.Lock()
	r.handle.Peer.CloseJournal()
	r.handle.Unlock()
	if r.Flush() == nil {
		r.writeEnd()
	}
	return r.err
}
