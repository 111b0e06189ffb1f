package engine

import (
	"errors"
	"iter"
	"time"

	"github.com/peerfray/peerfray/engine/internal/core"
	"github.com/peerfray/peerfray/engine/internal/rules"
	"github.com/peerfray/peerfray/msgs"
)

// Match is one peer's view of a match. Use it from one goroutine at a time; only
// [Match.Leave], [Match.Close] and [Match.SetAway] may be called from any. No method
// but Close blocks.
type Match struct {
	handle *core.Handle
	game   *rules.Game
	view   view
	values map[PlayerID][]core.Value
}

// Attach returns the game's side of a peer. It is how packages online and enginetest
// make a match; a game gets one from them.
func Attach(handle *core.Handle) *Match {
	m := &Match{handle: handle, game: handle.Peer.Game(), values: map[PlayerID][]core.Value{}}
	m.view.init(handle.Peer)
	return m
}

// Poll yields what has happened since it was last called, and brings the roster,
// states and streams up to date. While an event is being handled, the roster and
// states are as they were right after it. Events left by a break come next time.
//
// Polling does not drive the protocol: a game may stop to load a level without being
// taken for dead.
func (m *Match) Poll() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		m.fetch()
		for {
			event, ok := m.view.next()
			if !ok || !yield(event) {
				return
			}
		}
	}
}

func (m *Match) fetch() {
	m.handle.Lock()
	defer m.handle.Unlock()
	m.handle.Peer.CopyValues(m.values)
	m.view.fetch(m.handle.Peer)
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

// change runs a call that gives the peer something to do.
func (m *Match) change(do func(*core.Peer) error) error {
	m.handle.Lock()
	err := do(m.handle.Peer)
	m.handle.Unlock()
	m.handle.Driver.Wake()
	return err
}

var errOtherGame = errors.New("the definition belongs to another game than this match's")

// play is change for a call that needs a seat, and a definition from this match's game.
func (m *Match) play(game *rules.Game, do func(*core.Peer) error) error {
	if game != m.game {
		return errOtherGame
	}
	return m.change(func(p *core.Peer) error {
		if err := p.Playing(); err != nil {
			return err
		}
		return do(p)
	})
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

// Time returns the match's clock, which all peers share and which never runs backwards.
func (m *Match) Time() time.Duration {
	m.handle.Lock()
	defer m.handle.Unlock()
	return m.handle.Peer.Replica().MatchTime(m.handle.Driver.Now())
}

// Index returns the index of the last entry applied.
func (m *Match) Index() uint64 { return m.seen().ledger.Mark.Index }

// StateHash hashes the roster and every state. Peers at the same entry agree on it.
func (m *Match) StateHash() Hash { return m.seen().ledger.Digest() }

// SetAway says whether the player is looking elsewhere. An away peer stays in the
// match and hands the host role to one that is not. In a browser, package online
// calls it when the tab is hidden and shown.
func (m *Match) SetAway(away bool) {
	_ = m.change(func(p *core.Peer) error { p.Replica().SetAway(away); return nil })
}

// Advertise sets the level and mode that lists show while this peer speaks for the match.
// Call it on every peer, at the start and whenever either changes.
func (m *Match) Advertise(level, mode string) {
	_ = m.change(func(p *core.Peer) error { p.SetLabel(core.Label{Level: level, Mode: mode}); return nil })
}

// Leave starts to leave politely, handing the host role over if this peer has it.
// It returns at once; [Closed] follows within two seconds.
func (m *Match) Leave() {
	_ = m.change(func(p *core.Peer) error { p.Leave(); return nil })
}

// Close leaves, and waits until every goroutine and socket is released. In a
// browser's event handler, which must not block, call [Match.Leave] instead.
func (m *Match) Close() {
	m.Leave()
	m.handle.Driver.Wait()
}

// Kick puts a player out of the match, and keeps it out for half a minute. Like the
// other requests that moderate, it is refused unless this player is an admin, and
// every peer enforces it.
func (m *Match) Kick(player PlayerID) (Request, error) { return m.moderate(msgs.Kick, player) }

// Ban puts a player out of the match until [Match.Unban].
func (m *Match) Ban(player PlayerID) (Request, error) { return m.moderate(msgs.Ban, player) }

// Unban lets a kicked or banned player come back.
func (m *Match) Unban(player PlayerID) (Request, error) { return m.moderate(msgs.Unban, player) }

// SetAdmin promotes or demotes a player.
func (m *Match) SetAdmin(player PlayerID, admin bool) (Request, error) {
	if admin {
		return m.moderate(msgs.Promote, player)
	}
	return m.moderate(msgs.Demote, player)
}

func (m *Match) moderate(verb msgs.Verb, player PlayerID) (Request, error) {
	return m.submit(m.game, verb.String(), nil, msgs.Wish{Amendment: &msgs.Amendment{Verb: verb, Player: player}})
}

func (m *Match) submit(game *rules.Game, kind string, action any, wish msgs.Wish) (request Request, err error) {
	v := m.seen()
	if len(v.open) >= maxUnpolledRequests {
		return 0, msgs.ErrBusy.Because("the results of earlier requests have not been polled")
	}
	err = m.play(game, func(p *core.Peer) error {
		number, err := p.Replica().Submit(wish)
		request = Request(number)
		return err
	})
	if err == nil {
		v.open = append(v.open, Refused{Request: request, Kind: kind, Action: action})
	}
	return request, err
}
