package core

import (
	"bytes"
	"errors"
	"time"

	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// maxJournal bounds what awaits a recorder that has stopped writing.
const maxJournal = 4 * msgs.MaxSnapshot

// Record is one thing that a peer saw. It sets one of Snapshot, Entry, Value and Message.
// Snapshot and Digest are those of a [stored.Format], which in a journal is the newest.
type Record struct {
	At time.Duration // on the clock

	Snapshot []byte
	Cause    host.Cause

	Entry  *msgs.Entry
	Digest msgs.Hash // of the state after Entry, if that is a check

	From    msgs.Contact // of a value or a message
	Value   *msgs.ValueKey
	Message *uint16
	Body    []byte
}

// Weight is about the memory that a record takes.
func (r *Record) Weight() int {
	const fixedPart = 256
	weight := fixedPart + len(r.Snapshot) + len(r.Body)
	if r.Entry != nil && r.Entry.Request != nil {
		weight += len(r.Entry.Request.Wish.Body)
	}
	return weight
}

// Journal collects a peer's records.
type Journal struct {
	records []Record
	bytes   int
}

// OpenJournal starts a journal with the match as it is now. A peer keeps one at a time.
func (p *Peer) OpenJournal() (*Journal, error) {
	switch {
	case p.journal != nil:
		return nil, errors.New("the match is already being recorded")
	case !p.ready || p.closed:
		return nil, msgs.ErrNotPlaying
	}
	p.journal = &Journal{}
	p.noteSnapshot(host.CaughtUp)
	for m := range p.ledger().Roster.Present {
		if owner := p.players[m.Contact.Player]; owner != nil {
			for key, h := range owner.values {
				p.note(Record{At: h.newest().At, From: owner.contact, Value: &key, Body: bytes.Clone(h.newest().Body)})
			}
		}
	}
	return p.journal, nil
}

// CloseJournal ends the journal with the state as it is now, against which the entries since
// the last check can be verified.
func (p *Peer) CloseJournal() {
	p.noteSnapshot(host.CaughtUp)
	p.journal = nil
}

// Take returns the records since it was last called.
func (j *Journal) Take() ([]Record, error) {
	if j.bytes > maxJournal {
		return j.records, errors.New("the recording has a hole: it was not flushed for too long")
	}
	records := j.records
	*j = Journal{}
	return records, nil
}

// note must be given an entry right after the ledger has applied it.
func (p *Peer) note(r Record) {
	if j := p.journal; j != nil && j.bytes <= maxJournal {
		if r.Entry != nil && r.Entry.Check != nil {
			r.Digest = stored.Newest().Digest(p.ledger())
		}
		j.records, j.bytes = append(j.records, r), j.bytes+r.Weight()
	}
}

func (p *Peer) noteSnapshot(cause host.Cause) {
	if p.journal == nil {
		return
	}
	record, err := p.Snapshot(stored.Newest())
	if err != nil {
		p.Fail(err)
		return
	}
	record.Cause = cause
	p.note(record)
}

// Snapshot returns a record of the ledger as it is now.
func (p *Peer) Snapshot(format *stored.Format) (Record, error) {
	snapshot, err := format.Snapshot(p.ledger())
	return Record{At: p.Clock(p.now.Real), Snapshot: snapshot}, err
}

func (p *Peer) noteValue(from msgs.Contact, key msgs.ValueKey, s Sample) {
	if p.watcher != nil {
		p.watcher.Streamed(from, key, s.Body)
	}
	if p.journal != nil {
		p.note(Record{At: s.At, From: from, Value: new(key), Body: bytes.Clone(s.Body)})
	}
}

// noteMessage records only the kinds that the game has marked, so that a private one never is.
func (p *Peer) noteMessage(from msgs.Contact, post *msgs.Post) {
	if p.journal != nil && p.game.Messages[post.Message].Replayed {
		p.note(Record{At: p.Clock(p.now.Real), From: from, Message: new(post.Message), Body: post.Body})
	}
}
