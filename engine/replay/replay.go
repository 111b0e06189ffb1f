package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/msgs/bits"
)

// Replay is a recording that has been read.
type Replay struct {
	// Recorder is the player whose peer made it.
	Recorder engine.PlayerID
	Length   time.Duration
	// Cut says that the recording was not closed, as after a crash. It plays up to the cut.
	Cut bool

	game   *rules.Game
	format *stored.Format
	header *header
	start  time.Duration // on the match's clock
	// Values are kept apart and in order of time, since playback needs them ahead of the rest.
	events, values []core.Record
}

// Read reads a replay of a game. It checks the file's checksums, and [Replay.Verify] the match's hashes.
func Read(game *engine.Game, file []byte) (*Replay, error) {
	format, rest, err := cutFormat(file)
	r := &Replay{game: (*rules.Opaque)(game).Unwrap().Origin, format: format}
	if err = cmp.Or(r.game.Err(), err); err != nil {
		return nil, err
	}
	for c := (&coder{format: format}); ; {
		at := len(file) - len(rest)
		var block []byte
		switch block, rest, err = cutBlock(rest); {
		case errors.Is(err, errCut) && len(r.events) == 0:
			return nil, errors.New("the replay is cut short before its first snapshot")
		case errors.Is(err, errCut), err == nil && len(block) == 0 && len(rest) == 0 && len(r.events) > 0:
			r.Cut = err != nil
			r.arrange()
			return r, nil
		case err == nil && r.header == nil:
			if err := r.readHeader(block); err != nil {
				return nil, err
			}
		case err == nil:
			err = r.readRecords(c, block)
		}
		if err != nil {
			return nil, fmt.Errorf("the replay is damaged in the block at byte %d: %w", at, err)
		}
	}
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

func (r *Replay) readRecords(c *coder, block []byte) error {
	reader := bits.NewReader(block)
	for reader.Bool() {
		if record := c.unpack(reader); record.Value != nil {
			r.values = append(r.values, record)
		} else {
			r.events = append(r.events, record)
		}
	}
	return reader.Finish()
}

func (r *Replay) arrange() {
	slices.SortStableFunc(r.values, func(a, b core.Record) int { return cmp.Compare(a.At, b.At) })
	r.start = r.events[0].At
	end := r.events[len(r.events)-1].At
	if n := len(r.values); n > 0 && r.Cut {
		end = max(end, min(r.values[n-1].At, end+time.Second))
	}
	r.Length = max(0, end-r.start)
}

func (r *Replay) newPlayback() (*core.Playback, error) {
	return core.NewPlayback(r.format, r.game, msgs.Code(r.header.Code))
}

// Report says what [Replay.Verify] went through.
type Report struct {
	// Entries had their chain hashes recomputed, and States their state hashes.
	Entries, States int
	HostChanges     int
	// Final is the hash of the state at the end, as the file's format computes it. So a file gives
	// the same one in every version of peerfray.
	Final engine.Hash
}

// Verify runs the game's rules over the whole replay, and fails at the first hash that differs
// from the recorded one.
func (r *Replay) Verify() (report Report, err error) {
	playback, err := r.newPlayback()
	if err != nil {
		return report, err
	}
	for _, records := range [][]core.Record{r.events, r.values} {
		for i := range records {
			record := &records[i]
			if err := playback.Play(record); err != nil {
				return report, fmt.Errorf("the replay does not verify at %v: %w", record.At-r.start, err)
			}
			if e := record.Entry; e != nil {
				if report.Entries++; e.View != nil {
					report.HostChanges++
				}
			}
		}
	}
	report.States, report.Final = playback.Checked()
	return report, nil
}
