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
	Length   time.Duration
	// Cut says that the recording was not closed, as after a crash. It plays up to the cut, or to
	// where a power cut has left only zeros.
	Cut bool

	file   *io.SectionReader
	game   *rules.Game
	format *stored.Format
	header *header
	start  point

	// mutex guards the rest, which grows as a file without checkpoints is read.
	mutex     sync.Mutex
	index     index
	keptBytes int
	thinnings int
}

// Read reads a replay of a game, and goes on using the file's memory. It checks the file's
// checksums, and [Replay.Verify] the match's hashes.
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
// by whichever call comes to it. A file that was cut short, or is of format 1, is read through once.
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

// openStart reads up to the first snapshot.
func openStart(game *engine.Game, file io.ReaderAt, size int64) (*Replay, error) {
	r := &Replay{file: io.NewSectionReader(file, 0, max(0, size)), game: (*rules.Opaque)(game).Unwrap().Origin}
	line := make([]byte, min(maxFirstLine, r.file.Size()))
	if n, err := r.file.ReadAt(line, 0); n < len(line) {
		return nil, unreadable(0, err)
	}
	format, rest, err := cutFormat(line)
	if err = cmp.Or(r.game.Err(), err); err != nil {
		return nil, err
	}
	r.format = format
	c := r.cursorAt(point{offset: int64(len(line) - len(rest))})
	head, err := c.blocks.next()
	if err == nil {
		err = r.readHeader(head)
	}
	var first core.Record
	if r.start.offset = c.blocks.end; err == nil {
		first, err = c.next()
	}
	switch r.start.at = first.At; {
	case ended(err):
		return nil, errors.New("the replay is cut short before its first snapshot")
	case err == nil && (first.Snapshot == nil || c.blocks.start != r.start.offset):
		return nil, c.blocks.damaged(errors.New("it does not start with a snapshot"))
	}
	return r, err
}

func (r *Replay) readHeader(block []byte) error {
	decoded, err := headerShape.Decode(block)
	if err != nil {
		return fmt.Errorf("the replay's header is damaged: %w", err)
	}
	switch r.header = decoded.(*header); {
	case r.header.Game != r.game.Name || r.header.Version != r.game.Version:
		return fmt.Errorf("the replay is of %q version %q, and this is %q version %q", r.header.Game, r.header.Version, r.game.Name, r.game.Version)
	case r.header.Schema != r.format.Schema(r.game):
		return errors.New("the replay is of a build whose streams, messages, states or actions differ from this one's")
	}
	r.Recorder = r.header.Recorder
	return nil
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
	return core.NewPlayback(r.format, r.game, msgs.Code(r.header.Code))
}

func (r *Replay) damagedAt(at time.Duration, err error) error {
	return fmt.Errorf("the replay is damaged at %v: %w", at-r.start.at, err)
}
