package core

import (
	"slices"

	"github.com/peerfray/peerfray/engine/internal/entity"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// When a game leaves this much of the log unpolled, the entries are dropped and its
// next poll starts from a snapshot.
const (
	MaxUnpolledEntries = 16384
	maxUnpolledBytes   = 3 * msgs.MaxSnapshot
)

// News is one thing for the game to learn. It sets Entry, Snapshot, Message, Missed, Panic or Ended.
type News struct {
	Entry  *msgs.Entry
	Digest msgs.Hash // of the state after Entry, if that is a check

	Snapshot *Snapshot
	Message  *Message
	Missed   *Missed
	// Panic is one in a rule that only the protocol's copy of the game runs.
	Panic *rules.Panic

	Ended bool
	Err   error

	// awaits is set on a marker that the game never sees. It holds back what follows until this
	// peer has the newest values of these entities.
	awaits []*entity.Entity
}

// Snapshot replaces the game's copy of the ledger.
type Snapshot struct {
	State []byte
	Cause host.Cause
	// Closed is the number up to which this peer's requests will get no entry.
	Closed uint64
	// Shared is, after a heal, the last index that the old history and the new are sure to share.
	Shared uint64
}

// Message is one of the game's messages, decoded.
type Message struct {
	From  msgs.PlayerID
	Kind  int
	Value any
}

// Missed counts a player's messages that were dropped while the game was not polling.
type Missed struct {
	From     msgs.PlayerID
	Messages int
}

// news is the queue from the protocol to the game.
type news struct {
	queue   []News
	entries int
	bytes   int

	// skipped says that entries were dropped, and cause is the gravest reason since.
	skipped bool
	cause   host.Cause
}

func (n *news) push(item News) {
	n.queue = append(n.queue, item)
	switch {
	case item.Snapshot != nil:
		n.bytes += len(item.Snapshot.State)
	case item.Entry != nil && item.Entry.Request != nil:
		n.bytes += len(item.Entry.Request.Wish.Body)
	case item.Panic != nil:
		n.bytes += len(item.Panic.Stack)
	case item.Entry == nil:
		return
	}
	if n.entries++; n.entries > MaxUnpolledEntries || n.bytes > maxUnpolledBytes {
		n.skip(host.CaughtUp)
	}
}

// hold keeps the game from the news from a place in the queue on, while entities are awaited.
func (n *news) hold(from int, awaited []*entity.Entity) {
	if len(awaited) > 0 {
		n.queue = slices.Insert(n.queue, min(from, len(n.queue)), News{awaits: awaited})
	}
}

func (n News) holdsBack() bool {
	return slices.ContainsFunc(n.awaits, func(e *entity.Entity) bool { return e.Awaited > 0 })
}

// skip drops everything that a snapshot will make up for.
func (n *news) skip(cause host.Cause) {
	n.skipped, n.cause, n.entries, n.bytes = true, max(n.cause, cause), 0, 0
	n.queue = slices.DeleteFunc(n.queue, func(item News) bool {
		if item.Snapshot != nil {
			n.cause = max(n.cause, item.Snapshot.Cause)
		}
		return item.Entry != nil || item.Snapshot != nil || item.Panic != nil
	})
}

func (p *Peer) snapshotNews(cause host.Cause) News {
	state, err := p.ledger().Snapshot()
	if err != nil {
		p.Fail(err)
		return News{}
	}
	return News{Snapshot: &Snapshot{State: state, Cause: cause, Closed: p.replica.Closed(), Shared: p.replica.Shared()}}
}

// TakeNews returns everything that has happened since it was last called.
func (p *Peer) TakeNews() []News {
	p.followLedger()
	if n := &p.news; n.skipped {
		if slices.ContainsFunc(n.queue, News.holdsBack) {
			return nil
		}
		n.skip(n.cause)
		n.queue = slices.Insert(n.queue, 0, p.snapshotNews(n.cause))
	}
	queue := p.news.queue
	p.news = news{}
	if held := slices.IndexFunc(queue, News.holdsBack); held >= 0 {
		for _, item := range queue[held:] {
			p.news.push(item)
		}
		return slices.Clip(queue[:held])
	}
	for _, player := range p.players {
		if len(player.held) > 0 {
			continue
		}
		if player.missed > 0 {
			queue = append(queue, News{Missed: &Missed{player.contact.Player, player.missed}})
		}
		player.unpolled, player.missed = quota{}, 0
	}
	return queue
}

// Resync makes the next news a snapshot, for a game whose copy has gone wrong.
func (p *Peer) Resync() { p.news.skip(host.Repaired) }

// Unpolled is the number of entries that await the game.
func (p *Peer) Unpolled() int { return p.news.entries }
