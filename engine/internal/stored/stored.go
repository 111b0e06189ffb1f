// Package stored holds the layouts in which a replay keeps entries and snapshots, and the
// hashes over them.
//
// A format's types use no type of the live protocol, so the protocol can change and old files
// still read and verify. Values cross between the two by the names of their fields. Once a
// format is released, nothing here that it depends on may change.
//
// A game's states and its actions' parameters are stored as the game encoded them, and
// [Definitions] tell whether a build can read them.
package stored

import (
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// Format is one version of the replay format.
type Format struct {
	Version int

	entry, image, book layout
	// upgrade, if set, fills in the live fields that the format lacks, so that the roster follows
	// its entries as it did when they were recorded.
	upgrade func(*host.Roster)
	// tornWrites says that what a rule wrote before it panicked stayed, and is in the state hashes.
	tornWrites bool
	// hashesSnapshot says that a state hash is that of the whole snapshot. Otherwise each of the
	// game's states is first replaced by its digest.
	hashesSnapshot bool
	// numbering is nil if the recording numbers definitions as the game does. See [Format.For].
	numbering *Numbering
}

// formats holds every format that was ever written, oldest first.
var formats = []*Format{format1, format2}

// Newest returns the format in which replays are recorded.
func Newest() *Format { return formats[len(formats)-1] }

// Find returns the format with a version, or nil.
func Find(version int) *Format {
	if version < 1 || version > len(formats) {
		return nil
	}
	return formats[version-1]
}

// The live layouts, in which a ledger gives and takes its state.
var (
	liveImage = msgs.MustShape[host.Image]()
	liveBook  = msgs.MustShape[rules.Book]()
)

// Hash returns the hash of stored bytes.
func Hash(data []byte) msgs.Hash {
	sum := sha256.Sum256(data)
	return hash(sum[:len(hash{})])
}

// Rules returns a copy of a game that runs as games did when the format was the newest. A state
// that the recording lacks has no hooks, so it is the same after a seek as after playing there.
func (f *Format) Rules(g *rules.Game) *rules.Game {
	then := *g
	then.KeepTornWrites, then.States = f.tornWrites, slices.Clone(g.States)
	for i, s := range g.States {
		if !f.records(i) {
			then.States[i] = rules.State{Name: s.Name, Shape: s.Shape, New: s.New}
		}
	}
	if !f.records(g.FundsState) {
		then.Funds = nil
	}
	return &then
}

// EncodeEntry returns an entry as the format stores it.
func (f *Format) EncodeEntry(e *msgs.Entry) ([]byte, error) { return f.entry.encode(e) }

// DecodeEntry returns the live form of a stored entry. It keeps the recorded hash, which seeds
// the rules' randomness.
func (f *Format) DecodeEntry(data []byte) (*msgs.Entry, error) {
	e := &msgs.Entry{}
	return e, f.entry.decode(data, e)
}

// Follows reports whether an entry has the chain hash that the format gives it after parent.
func (f *Format) Follows(e *msgs.Entry, parent msgs.Hash) bool {
	chained := *e
	chained.Hash = parent
	data, err := f.entry.encode(&chained)
	return err == nil && Hash(data) == e.Hash
}

// Snapshot returns a ledger as the format stores it. Equal ledgers give equal bytes.
func (f *Format) Snapshot(l *host.Ledger) ([]byte, error) {
	sections, err := l.Machine.Save()
	if err != nil {
		return nil, err
	}
	return f.encode(l, sections)
}

func (f *Format) encode(l *host.Ledger, sections [][]byte) ([]byte, error) {
	book, err := liveBook.Decode(sections[0])
	if err != nil {
		return nil, err
	}
	image := host.Image{Mark: l.Mark, Epoch: l.Epoch, Time: l.Time, Roster: l.Roster, Sections: f.recordedSections(sections)}
	if image.Sections[0], err = f.book.encode(book); err != nil {
		return nil, err
	}
	// An emptied list and one never filled encode differently, but mean the same.
	if len(image.Roster.Bans) == 0 {
		image.Roster.Bans = nil
	}
	return f.image.encode(&image)
}

// Digest returns a ledger's state hash. It is zero if the game's state cannot be encoded.
func (f *Format) Digest(l *host.Ledger) msgs.Hash {
	machine, ok := l.Machine.(*rules.Machine)
	if !ok {
		return msgs.Hash{}
	}
	summarise := machine.Digests
	if f.hashesSnapshot {
		summarise = machine.Save
	}
	sections, err := summarise()
	if err != nil {
		return msgs.Hash{}
	}
	summary, err := f.encode(l, sections)
	if err != nil {
		return msgs.Hash{}
	}
	return Hash(summary)
}

// DigestOf returns the state hash of a game's stored snapshot. It is zero if that cannot be read.
func (f *Format) DigestOf(g *rules.Game, snapshot []byte) msgs.Hash {
	if f.hashesSnapshot {
		return Hash(snapshot)
	}
	ledger := host.Ledger{Machine: rules.NewMachine(g, nil)}
	if image, err := f.ReadImage(g, snapshot); err != nil || ledger.Restore(image) != nil {
		return msgs.Hash{}
	}
	return f.Digest(&ledger)
}

// ReadImage returns the live form of a game's stored snapshot, checked as one from a peer is.
func (f *Format) ReadImage(g *rules.Game, snapshot []byte) (*host.Image, error) {
	image, book := &host.Image{}, g.States[0].New()
	if err := f.image.decode(snapshot, image); err != nil {
		return nil, err
	}
	if len(image.Sections) == 0 {
		return nil, errors.New("a snapshot holds no states")
	}
	err := f.book.decode(image.Sections[0], book)
	if err != nil {
		return nil, err
	}
	if image.Sections[0], err = liveBook.Encode(book); err != nil {
		return nil, err
	}
	if image.Sections, err = f.liveSections(g, image.Sections); err != nil {
		return nil, err
	}
	if f.upgrade != nil {
		f.upgrade(&image.Roster)
	}
	if snapshot, err = liveImage.Encode(image); err != nil {
		return nil, err
	}
	return host.ReadImage(snapshot)
}
