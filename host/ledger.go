package host

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// Machine is the game's share of the replicated state. It must be deterministic.
type Machine interface {
	// Apply follows an entry that the roster has already followed. It returns what
	// became of the entry's action, if any, and why it was refused, if it was.
	Apply(e *msgs.Entry, roster *Roster, changes *Changes) (action any, refusal *msgs.Refusal)
	// Deadline is the match time at which the game next wants an entry.
	Deadline() (at time.Duration, set bool)
	// Save returns the same bytes for equal states.
	Save() ([][]byte, error)
	// Load replaces the state, or fails and leaves it as it was.
	Load(sections [][]byte) error
}

// Ledger is the whole replicated state at one place in the log.
type Ledger struct {
	Mark    msgs.Mark
	Epoch   msgs.Epoch
	Time    time.Duration
	Roster  Roster
	Machine Machine
}

// Outcome is what applying an entry did.
type Outcome struct {
	Changes
	Action any
}

// Apply moves the ledger on by one entry, which must be [msgs.Entry.WellFormed].
func (l *Ledger) Apply(e *msgs.Entry) Outcome {
	l.Mark, l.Epoch, l.Time = msgs.Mark{Index: e.Index, Hash: e.Hash}, e.Epoch, e.Time
	outcome := Outcome{Changes: l.Roster.apply(e)}
	action, refusal := l.Machine.Apply(e, &l.Roster, &outcome.Changes)
	if outcome.Action = action; refusal != nil {
		outcome.Refusal = refusal
	}
	return outcome
}

// Image is a decoded snapshot.
type Image struct {
	Mark     msgs.Mark
	Epoch    msgs.Epoch
	Time     time.Duration
	Roster   Roster
	Sections [][]byte
}

var imageShape = msgs.MustShape[Image]()

// Snapshot encodes the ledger. Equal ledgers give equal bytes.
func (l *Ledger) Snapshot() ([]byte, error) {
	sections, err := l.Machine.Save()
	if err != nil {
		return nil, err
	}
	return l.encode(sections)
}

func (l *Ledger) encode(sections [][]byte) ([]byte, error) {
	image := Image{l.Mark, l.Epoch, l.Time, l.Roster, sections}
	// An emptied list and one never filled encode differently, but mean the same.
	if len(image.Roster.Bans) == 0 {
		image.Roster.Bans = nil
	}
	return imageShape.Encode(&image)
}

// digester is a [Machine] that can stand for its sections by shorter ones, which are equal just when those are.
type digester interface{ Digests() ([][]byte, error) }

// Digest hashes the ledger. It is zero if the game's state cannot be encoded.
func (l *Ledger) Digest() msgs.Hash {
	summarise := l.Machine.Save
	if machine, ok := l.Machine.(digester); ok {
		summarise = machine.Digests
	}
	sections, err := summarise()
	if err != nil {
		return msgs.Hash{}
	}
	summary, err := l.encode(sections)
	if err != nil {
		return msgs.Hash{}
	}
	return msgs.HashOf(summary)
}

// ReadImage decodes and checks a snapshot.
func ReadImage(snapshot []byte) (*Image, error) {
	decoded, err := imageShape.Decode(snapshot)
	if err != nil {
		return nil, err
	}
	image := decoded.(*Image)
	if !msgs.Plausible(image.Mark.Index) || !msgs.Plausible(image.Epoch.Counter) || !msgs.Plausible(image.Time) {
		return nil, fmt.Errorf("snapshot: %w", errImplausible)
	}
	if err := image.Roster.validate(); err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	return image, nil
}

// Restore makes the ledger equal to an image, or fails and leaves it as it was.
func (l *Ledger) Restore(image *Image) error {
	if err := l.Machine.Load(image.Sections); err != nil {
		return fmt.Errorf("snapshot: %w", err)
	}
	l.Mark, l.Epoch, l.Time, l.Roster = image.Mark, image.Epoch, image.Time, image.Roster
	return nil
}
