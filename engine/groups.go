package engine

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/rules"
)

// Group names a set of permissions: the actions that its members may submit. A game founds one
// of its own by naming it in [Rules.For], or during play with [Match.Permit].
type Group = rules.Group

// The groups that every game has.
const (
	// Admins may do everything. They are the founder and those promoted with [Match.SetAdmin].
	Admins = rules.Admins
	// Players is the group that a newcomer is in.
	Players = rules.Players
	// Spectators may do only what is for Everyone.
	Spectators = rules.Spectators
	// Everyone is no group. As [Rules.For], it stands for them all.
	Everyone = rules.Everyone
)

// Account is the pipeline's record of a player. It lasts as long as the player's seat.
type Account struct {
	Group Group
	// Actions counts those that were applied, and Spent totals their costs.
	Actions int
	Spent   int64
	// Last is the name of the latest, and LastAt its match time.
	Last   string
	LastAt time.Duration
	// Position is that of the latest that had one, or nil.
	Position *Position
}

// Account returns the record of a player who has a seat.
func (m *Match) Account(player PlayerID) (account Account) {
	v := m.seen()
	book := v.machine.Book()
	if a := book.Accounts[player]; a != nil {
		account = Account{Actions: a.Actions, Spent: a.Spent, Last: a.Last, LastAt: a.LastAt}
		if a.Position != nil {
			account.Position = new(*a.Position)
		}
	}
	if member := v.ledger.Roster.Find(player); member != nil {
		account.Group = book.GroupOf(member)
	}
	return account
}

// Groups returns the groups that a player can be put in, in order of name.
func (m *Match) Groups() []Group { return m.game.Groups(m.seen().machine.Book()) }

// Permits reports whether a group may do the action with a name.
func (m *Match) Permits(group Group, action string) bool {
	definition := m.game.Action(action)
	return definition != nil && m.seen().machine.Book().Permits(group, definition)
}

// SetGroup moves a player to a group, for the rest of the match. It is the action "set_group".
func (m *Match) SetGroup(player PlayerID, group Group) (Request, error) {
	return m.submitOwn(rules.SetGroupAction, &rules.SetGroup{Player: player, Group: group})
}

// Permit allows or denies a group the action with a name, which may be one of the engine's
// own. It is the action "permit".
func (m *Match) Permit(group Group, action string, allowed bool) (Request, error) {
	return m.submitOwn(rules.PermitAction, &rules.Permit{Group: group, Action: action, Allowed: allowed})
}

// Pause stops match time and every deadline, and has actions refused unless they are allowed
// while paused. Joins, streams, messages and the listing go on. It is the action "pause", which
// like the other three here is for admins until it is permitted to others.
func (m *Match) Pause() (Request, error) { return m.submitOwn(rules.PauseAction, &struct{}{}) }

// Resume ends a pause. It is the action "resume".
func (m *Match) Resume() (Request, error) { return m.submitOwn(rules.ResumeAction, &struct{}{}) }

// Paused reports whether the match is paused.
func (m *Match) Paused() bool { return m.seen().machine.Book().Paused }

func (m *Match) submitOwn(action int, params any) (Request, error) {
	return m.Submit(Step{rules.Call{Action: m.game.Actions[action], Params: params}})
}
