package replay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/msgs"
)

// Replay is a recording that has been opened. Several goroutines may play and verify it at once.
type Replay struct {
	// Recorder is the player whose peer made it.
	Recorder engine.PlayerID
	// Version is that of the game that made it, which may differ from this build's.
	Version string
	Length  time.Duration
	// Cut says that the recording was not closed, as after a crash. It plays up to the cut, or to
	// where a power cut has left only zeros.
	Cut bool

	file      *io.SectionReader
	game      *rules.Game
	format    *stored.Format
	numbering *stored.Numbering
	code      msgs.Code
	start     point

	// mutex guards the rest, which grows as a file without checkpoints is read.
	mutex     sync.Mutex
	index     index
	keptBytes int
	thinnings int
}

// Read reads a replay of a game, and goes on using the file's memory. It checks the file's
// checksums, and [Replay.Verify] the match's hashes.
//
// Any version of the game can read it, as long as the definitions that it uses are unchanged. It
// uses every state and kind of entity, and those streams, messages and actions that occur in it.
func Read(game *engine.Game, file []byte) (*Replay, error) {
	r, err := openStart(game, bytes.NewReader(file), int64(len(file)))
	if err == nil {
		err = r.scan()
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Open is [Read] for a file that is not in memory, and that must stay open while the replay is in
// use. Of a recording that was closed it reads only the two ends, so damage elsewhere is reported
// by whichever call comes to it. A file is read through once if it was cut short, is of format 1,
// or has a definition that the game has since changed.
func Open(game *engine.Game, file io.ReaderAt, size int64) (*Replay, error) {
	r, err := openStart(game, file, size)
	if err != nil {
		return nil, err
	}
	var found *index
	if hasCheckpoints(r.format) {
		found, err = readIndex(r.file, r.start)
	}
	if found != nil {
		r.index, r.Length = *found, found.end-r.start.at
	} else if err == nil {
		err = r.scan()
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// openStart reads up to the first snapshot, and checks that the game can play the file.
func openStart(game *engine.Game, file io.ReaderAt, size int64) (*Replay, error) {
	r := &Replay{file: io.NewSectionReader(file, 0, max(0, size)), game: (*rules.Opaque)(game).Unwrap().Origin}
	front, err := readFront(r.file)
	if err = cmp.Or(r.game.Err(), err); err != nil {
		return nil, err
	}
	r.Recorder, r.Version, r.code, r.start.offset = front.Recorder, front.Version, msgs.Code(front.Code), front.size
	if err := r.number(front); err != nil {
		return nil, err
	}
	c := r.cursorAt(r.start)
	first, err := c.next()
	switch r.start.at = first.At; {
	case ended(err):
		return nil, errNoSnapshot
	case err != nil:
		return nil, err
	case first.Snapshot == nil || c.blocks.start != r.start.offset:
		return nil, c.blocks.damaged(errors.New("it does not start with a snapshot"))
	}
	return r, r.checkUses()
}

// scan finds the checkpoints and the length without an index. It decodes only what follows the
// last checkpoint.
func (r *Replay) scan() (err error) {
	if r.index.points = []point{r.start}; hasCheckpoints(r.format) {
		if r.index.points, err = findCheckpoints(r.file, r.start); err != nil {
			return err
		}
	}
	c := r.cursorAt(r.index.points[len(r.index.points)-1])
	r.Cut, err = c.skipToEnd()
	end := c.reached
	if r.Cut {
		end = max(end, min(c.newestValue, end+time.Second))
	}
	r.index.end, r.Length = c.reached, end-r.start.at
	return err
}

func (r *Replay) pointBefore(at time.Duration) point {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.index.before(at)
}

func (r *Replay) newPlayback() (*core.Playback, error) {
	return core.NewPlayback(r.format, r.game, r.code)
}

// renumber returns a value or a message as the game numbers it. Playback does the same for the
// rest, once it has checked their hashes.
func (r *Replay) renumber(record *core.Record) *core.Record {
	switch {
	case record.Value != nil:
		if stream := uint8(r.numbering.Streams.Find(int(record.Value.Stream))); stream != record.Value.Stream {
			record = new(*record)
			record.Value = &msgs.ValueKey{Stream: stream, Entity: record.Value.Entity}
		}
	case record.Message != nil:
		record = new(*record)
		record.Message = new(uint16(r.numbering.Messages.Find(int(*record.Message))))
	}
	return record
}

func (r *Replay) damagedAt(at time.Duration, err error) error {
	return fmt.Errorf("the replay is damaged at %v: %w%s", at-r.start.at, err, r.versionHint())
}

func (r *Replay) versionHint() string {
	if r.Version == r.game.Version {
		return ""
	}
	return fmt.Sprintf("; version %q recorded it, and its rules may differ from those of %q", r.Version, r.game.Version)
}
