package core

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/engine/internal/stored"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// Playback is a peer that is told what happened instead of taking part. It is never stepped,
// has no seat, and its real time is the recording's clock.
type Playback struct {
	*Peer
	format *stored.Format
	ledger host.Ledger
	// quiet says that the game is not to be told of records, but of the state after them.
	quiet bool
	// seeking says that states are not hashed, nor values and messages decoded, which is most of
	// the work. A state that has gone wrong still fails the first check after Show.
	seeking bool
	checked int
}

// NewPlayback returns a playback that awaits the first snapshot of a replay in a format.
func NewPlayback(format *stored.Format, game *rules.Game, code msgs.Code) (*Playback, error) {
	peer, err := New(Config{Game: format.Rules(game), Code: code, Key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}, 0)
	if err != nil {
		return nil, err
	}
	peer.playback = &Playback{Peer: peer, format: format, ledger: host.Ledger{Machine: peer.machine}, quiet: true}
	return peer.playback, nil
}

// Replaying reports whether the peer is a playback, and how many times it has been rewound.
func (p *Peer) Replaying() (replaying bool, rewinds int) { return p.playback != nil, p.rewinds }

// Rewind forgets everything. Until Show the game hears nothing, and no state hash is checked.
func (p *Playback) Rewind() {
	p.quiet, p.seeking, p.news, p.ledger.Mark = true, true, news{}, msgs.Mark{}
	clear(p.players)
	p.rewinds++
}

// Show tells the game of the state as it now is, and from then on of every record.
func (p *Playback) Show() {
	p.quiet, p.seeking = false, false
	p.news.push(p.snapshotNews(host.Healed))
}

// Play applies a record, and checks every hash in it.
func (p *Playback) Play(r *Record) error {
	switch {
	case r.Snapshot != nil:
		return p.playSnapshot(r)
	case r.Value != nil: // values are played ahead of the rest
		return p.playValue(r)
	case p.ledger.Mark.Index == 0:
		return errors.New("it does not start with a snapshot")
	case r.Entry != nil:
		return p.playEntry(r)
	case r.Message == nil || int(*r.Message) >= len(p.game.Messages):
		return errors.New("a record is of no known kind")
	case p.seeking:
		return nil
	}
	value, err := p.game.Messages[*r.Message].Decode(r.Body)
	if err == nil && !p.quiet {
		p.news.push(News{Message: &Message{r.From.Player, int(*r.Message), value}})
	}
	return err
}

func (p *Playback) playSnapshot(r *Record) error {
	image, err := p.format.ReadImage(p.game, r.Snapshot)
	switch {
	case err != nil:
		return err
	case r.Cause == host.CaughtUp && image.Mark == p.ledger.Mark:
		return p.checkDigest(p.format.DigestOf(p.game, r.Snapshot))
	}
	if err := p.ledger.Restore(image); err != nil || p.quiet {
		return err
	}
	p.news.push(p.snapshotNews(r.Cause))
	return nil
}

func (p *Playback) playEntry(r *Record) error {
	e, last := r.Entry, p.ledger.Mark
	if e.Index != last.Index+1 || !e.WellFormed() || !p.format.Follows(e, last.Hash) {
		return fmt.Errorf("the hash of entry %d does not follow from entry %d", e.Index, last.Index)
	}
	e = p.format.Renumber(e)
	if p.ledger.Apply(e); !p.quiet {
		news := News{Entry: e}
		if e.Check != nil {
			news.Digest = p.ledger.Digest() // the game's copy knows only the live hash
		}
		p.news.push(news)
	}
	if e.Check != nil && !p.seeking {
		return p.checkDigest(r.Digest)
	}
	return nil
}

func (p *Playback) checkDigest(recorded msgs.Hash) error {
	if digest := p.format.Digest(&p.ledger); digest != recorded {
		return fmt.Errorf("the state after entry %d hashes to %v, and was recorded as %v", p.ledger.Mark.Index, digest, recorded)
	}
	p.checked++
	return nil
}

// Checked returns how many state hashes have agreed, and the state's hash now in the format.
func (p *Playback) Checked() (int, msgs.Hash) { return p.checked, p.format.Digest(&p.ledger) }

// State returns the ledger as this version lays it out. Unlike an older format's snapshot, it lacks
// nothing that playing has filled in.
func (p *Playback) State() ([]byte, error) { return p.ledger.Snapshot() }

// Resume goes on from what State returned.
func (p *Playback) Resume(state []byte) error {
	image, err := host.ReadImage(state)
	if err != nil {
		return err
	}
	return p.ledger.Restore(image)
}

func (p *Peer) ledger() *host.Ledger {
	if p.playback != nil {
		return &p.playback.ledger
	}
	return p.replica.Ledger()
}
