package engine

import (
	"iter"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Match is one peer's view of a match. Use it from one goroutine at a time; only
// [Match.Leave], [Match.Close] and [Match.SetAway] may be called from any. No method
// but Close and SaveFile blocks.
type Match struct {
	attachment
	handle *core.Handle
	game   *rules.Game
	view   view
	feeds  []anyFeed // by stream

	// The time of the last poll, on this peer's own clock and on the shared one.
	polledAt, polledClock time.Duration

	frame    *running // set while a loop runs
	batching bool
	// published says that a value has been, since the peer was last woken.
	published bool
	locals    map[any]any // by definition; see [local]

	replaying bool
	rewinds   int
}

type attachment = core.Attachment

func init() { core.NewMatch = func(handle *core.Handle) any { return attach(handle) } }

// attach returns the game's side of a peer.
func attach(handle *core.Handle) *Match {
	m := &Match{attachment: core.Attach(handle), handle: handle, game: handle.Peer.Game().Origin, locals: map[any]any{}}
	for _, stream := range m.game.Streams {
		m.feeds = append(m.feeds, stream.NewFeed().(anyFeed))
	}
	m.view.init(handle.Peer, m.redo)
	return m
}

// Poll yields what has happened since it was last called, and brings the roster,
// states and streams up to date. While an event is being handled, the roster and
// states are as they were right after it. Events left by a break come next time.
//
// Natively the protocol runs on while the game does not poll. A browser has one thread, so
// call [Match.WillBlock] before anything that keeps it for long, such as loading a level.
func (m *Match) Poll() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		m.fetch()
		for {
			event, ok := m.view.next()
			if !ok {
				break
			}
			if !m.handle.Tapped(event) && !yield(event) {
				return
			}
		}
		// An entity whose spawn was refused, or that has expired, stops streaming whether or not the game looks.
		for _, feed := range m.feeds {
			feed.reconcile(m)
		}
	}
}

func (m *Match) fetch() {
	m.handle.Lock()
	defer m.handle.Unlock()
	peer, seenRewinds := m.handle.Peer, m.rewinds
	peer.Polled()
	m.polledAt = m.handle.Driver.Now()
	m.polledClock = peer.Clock(m.polledAt)
	if m.replaying, m.rewinds = peer.Replaying(); m.rewinds != seenRewinds {
		m.view.news = nil
		for _, feed := range m.feeds {
			feed.forget()
		}
	}
	peer.TakeValues(func(from msgs.Contact, key msgs.ValueKey, s *core.Sample) {
		m.feeds[key.Stream].take(m, from, EntityID(key.Entity), s)
	})
	m.view.fetch(peer)
}

// seen returns the view, first bringing it up to the join if it has not been polled yet.
func (m *Match) seen() *view {
	if !m.view.ready {
		m.fetch()
		for !m.view.ready && m.view.digestNews() {
		}
	}
	return &m.view
}

// unlock ends a call that gave the peer something to do.
func (m *Match) unlock() {
	m.handle.Unlock()
	m.handle.Driver.Wake()
}

// stamp dates a value that this peer publishes now. It needs the lock.
func (m *Match) stamp(body []byte) core.Sample {
	now := m.handle.Driver.Now()
	if m.frame != nil {
		return core.Sample{At: m.frame.clock, Arrived: now, Body: body}
	}
	return core.Sample{At: m.handle.Peer.Clock(now), Arrived: now, Body: body}
}

// unlockPublished ends a call that published a value.
func (m *Match) unlockPublished() {
	if m.published = m.batching; m.batching {
		m.handle.Unlock()
		return
	}
	m.handle.Peer.Mesh().FollowFrame(m.handle.Peer.Clock(m.handle.Driver.Now()))
	m.unlock()
}

// batch has the peer woken once for many values, so that they leave together.
func (m *Match) batch() (end func()) {
	nested := m.batching
	m.batching = true
	return func() {
		if m.batching = nested; m.published {
			m.handle.Lock()
			m.unlockPublished()
		}
	}
}

// local returns what a definition keeps for one match.
func local[T any](m *Match, definition any) *T {
	if m.locals[definition] == nil {
		m.locals[definition] = new(T)
	}
	return m.locals[definition].(*T)
}

var errOtherGame = &Refusal{Code: "other_game", Message: "the definition belongs to another game than this match's"}

// lockPlaying starts a call that needs a seat, or sets err.
func (m *Match) lockPlaying(err *error) bool {
	m.handle.Lock()
	if *err = m.handle.Peer.Playing(); *err != nil {
		m.handle.Unlock()
	}
	return *err == nil
}

// Self returns this player's id.
func (m *Match) Self() PlayerID { return m.view.self.Player }

// Code returns the short code by which others find the match.
func (m *Match) Code() string { return string(m.handle.Peer.Code()) }

// Invite returns a link by which others can join.
func (m *Match) Invite() string { return m.handle.Driver.Invite() }

// Name returns the match's name.
func (m *Match) Name() string { return m.seen().ledger.Roster.Settings.Name }

// Rate returns how many times a second streams are sent.
func (m *Match) Rate() int { return m.seen().ledger.Roster.Settings.Rate }

// Host returns the host that ordered the last entry, and the number of its epoch.
func (m *Match) Host() (host PlayerID, epoch uint64) {
	e := m.seen().ledger.Epoch
	return e.Host, e.Counter
}

// Players returns the players who are present, in order of seat.
func (m *Match) Players() []Player { return playersOf(&m.seen().ledger.Roster) }

// Player returns a player who is present.
func (m *Match) Player(id PlayerID) (Player, bool) {
	member := m.seen().ledger.Roster.Find(id)
	if member == nil || !member.Present {
		return Player{}, false
	}
	return playerOf(member), true
}

// Time returns the match time, which all peers share and which rules see. It stands still in
// a pause, and runs backwards only with a [Reset].
func (m *Match) Time() time.Duration {
	m.handle.Lock()
	defer m.handle.Unlock()
	return m.handle.Peer.Time(m.handle.Driver.Now())
}

// Clock returns the time since the match was founded, which all peers share too and which
// streams are stamped with. It never stops, and never runs backwards.
func (m *Match) Clock() time.Duration {
	m.handle.Lock()
	defer m.handle.Unlock()
	return m.handle.Peer.Clock(m.handle.Driver.Now())
}

// Index returns the index of the last entry applied.
func (m *Match) Index() uint64 { return m.seen().ledger.Mark.Index }

// StateHash hashes the roster and every state. Peers at the same entry agree on it.
func (m *Match) StateHash() Hash { return m.seen().ledger.Digest() }

// SetAway says whether the player is looking elsewhere. An away peer stays in the
// match and hands the host role to one that is not. In a browser, package online
// calls it when the tab is hidden and shown.
func (m *Match) SetAway(away bool) {
	m.handle.Lock()
	defer m.unlock()
	m.handle.Peer.SetAway(away)
}

// Advertise sets the level and mode that lists show while this peer speaks for the match.
// Call it on every peer, at the start and whenever either changes.
func (m *Match) Advertise(level, mode string) {
	m.handle.Lock()
	defer m.unlock()
	m.handle.Peer.SetLabel(core.Label{Level: level, Mode: mode})
}

// Leave starts to leave politely, handing the host role over if this peer has it.
// It returns at once; [Closed] follows within two seconds.
func (m *Match) Leave() {
	m.handle.Lock()
	defer m.unlock()
	m.handle.Peer.Leave()
}

// Close leaves, and waits until every goroutine and socket is released. In a
// browser's event handler, which must not block, call [Match.Leave] instead.
func (m *Match) Close() {
	m.Leave()
	m.handle.Driver.Wait()
}

// StartTrace has the peer describe every packet that it sends or receives, though not what any
// holds, until [Match.StopTrace] or 2 MiB of text.
func (m *Match) StartTrace() {
	m.handle.Lock()
	defer m.handle.Unlock()
	m.handle.Peer.Mesh().StartTrace()
}

// StopTrace returns the trace: a line for each packet, with the clock, the direction, the
// start of the other player's id, the kind, the size and the channel.
func (m *Match) StopTrace() string {
	m.handle.Lock()
	defer m.handle.Unlock()
	return m.handle.Peer.Mesh().StopTrace()
}
