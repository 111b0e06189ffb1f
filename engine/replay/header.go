package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/msgs"
)

type header struct {
	Game, Version string
	Code          string
	Recorder      [32]byte
	Definitions   stored.Definitions
}

// header1 is the header of format 1.
type header1 struct {
	Game, Version string
	Fingerprint   [16]byte
	Code          string
	Recorder      [32]byte
}

var headerShape, header1Shape = msgs.MustShape[header](), msgs.MustShape[header1]()

var errNoSnapshot = errors.New("the replay is cut short before its first snapshot")

// front is what comes before a file's records.
type front struct {
	header
	format      *stored.Format
	fingerprint *msgs.Hash // in the place of the definitions, in format 1
	size        int64
}

// OriginOf returns the game and the version that recorded a replay. It reads only the header.
func OriginOf(file io.ReaderAt, size int64) (engine.Origin, error) {
	f, err := readFront(io.NewSectionReader(file, 0, max(0, size)))
	if err != nil {
		return engine.Origin{}, err
	}
	return engine.Origin{Game: f.Game, Version: f.Version}, nil
}

func readFront(file *io.SectionReader) (*front, error) {
	line := make([]byte, min(maxFirstLine, file.Size()))
	if n, err := file.ReadAt(line, 0); n < len(line) {
		return nil, unreadable(0, err)
	}
	format, rest, err := cutFormat(line)
	if err != nil {
		return nil, err
	}
	blocks := blocksAt(file, int64(len(line)-len(rest)))
	block, err := blocks.next()
	if ended(err) {
		return nil, errNoSnapshot
	} else if err != nil {
		return nil, err
	}
	f, shape := &front{format: format, size: blocks.end}, headerShape
	if format.Version == 1 {
		shape = header1Shape
	}
	decoded, err := shape.Decode(block)
	if err != nil {
		return nil, fmt.Errorf("the replay's header is damaged: %w", err)
	}
	switch h := decoded.(type) {
	case *header:
		f.header = *h
	case *header1:
		f.header, f.fingerprint = header{Game: h.Game, Version: h.Version, Code: h.Code, Recorder: h.Recorder}, new(msgs.Hash(h.Fingerprint))
	}
	return f, nil
}

// number finds the recording's definitions in the game. Every snapshot holds every state, so none
// of those may have changed.
func (r *Replay) number(f *front) error {
	if f.Game != r.game.Name {
		return fmt.Errorf("the replay is of %q version %q, and this is %q version %q", f.Game, f.Version, r.game.Name, r.game.Version)
	}
	recorded := &f.Definitions
	if f.fingerprint != nil {
		if recorded = stored.DefinitionsWith(*f.fingerprint, r.game); recorded == nil {
			return r.unfit(errors.New("definitions that its format does not name"))
		}
	}
	r.numbering = recorded.In(r.game)
	if err := r.numbering.States.Lost(); err != nil {
		return r.unfit(err)
	}
	if r.numbering.States.Find(0) != 0 {
		return errors.New("the replay's header is damaged: it lacks the engine's state")
	}
	r.format = f.format.For(r.numbering)
	return nil
}

func (r *Replay) unfit(used error) error {
	return fmt.Errorf("the replay is of %q version %q, whose streams, messages, states or actions differ from this build's: it uses %w", r.game.Name, r.Version, used)
}

// checkUses reads the whole file, if the game has lost any definition, to see whether that is used.
func (r *Replay) checkUses() error {
	n := r.numbering
	if cmp.Or(n.Streams.Lost(), n.Messages.Lost(), n.Actions.Lost()) == nil {
		return nil
	}
	for c := r.cursorAt(r.start); ; {
		record, err := c.next()
		switch {
		case ended(err):
			return nil
		case err != nil:
			return err
		case record.Value != nil:
			err = n.Streams.Check(int(record.Value.Stream))
		case record.Message != nil:
			err = n.Messages.Check(int(*record.Message))
		case record.Entry != nil && record.Entry.Request != nil:
			err = n.CheckWish(r.game, record.Entry.Request.Wish)
		}
		if err != nil {
			return r.unfit(err)
		}
	}
}
