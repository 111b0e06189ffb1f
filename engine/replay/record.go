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
	head, err := headerShape.Encode(&header{game.Name, game.Version, format.Schema(game), string(peer.Code()), match.Self()})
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
	}
}

// Flush writes what has happened since it was last called, which is the most that a crash can
// lose. Call it a few times a second. After an error, nothing more is written.
func (r *Recorder) Flush() error {
	r.handle.Lock()
	records, hole := r.journal.Take()
	r.handle.Unlock()
	r.writer.Reset()
	for i := range records {
		r.writer.Bool(true)
		r.err = errors.Join(r.err, r.coder.pack(&r.writer, &records[i]))
	}
	if r.writer.Bool(false); len(records) > 0 {
		r.write(appendBlock(nil, r.writer.Data()))
	}
	if r.err == nil {
		r.err = hole
	}
	return r.err
}

// Close ends the replay. It does not close the writer.
func (r *Recorder) Close() error {
	if r.out == nil {
		return r.err
	}
	r.handle.Lock()
	r.handle.Peer.CloseJournal()
	r.handle.Unlock()
	if r.Flush() == nil {
		r.write(appendBlock(nil, nil))
	}
	r.out = nil
	return r.err
}
