package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// Group names a set of permissions.
type Group string

// The groups that every game has, and the name for all groups at once.
const (
	Admins     Group = "admin"
	Players    Group = "player"
	Spectators Group = "spectator"
	Everyone   Group = "everyone"
)

const (
	// MaxGroups bounds the groups whose permissions have been edited.
	MaxGroups = 64
	// MaxGrouped bounds the players who have been put in a group. They stay in it when they
	// leave, or a spectator could come back as a player.
	MaxGrouped = 1024
)

// Book is the pipeline's own state, and the first of every game's.
type Book struct {
	Paused bool
	// Match time is Stopped during a pause, and otherwise the clock less Lag.
	Stopped, Lag time.Duration

	// Grants holds the edits to the permissions that the game was defined with, by the
	// action's name. So a save still fits a later build that has more actions.
	Grants   map[Group]map[string]bool
	Groups   map[msgs.PlayerID]Group // of those who are not Players
	Accounts map[msgs.PlayerID]*Account
}

// Account is the record of one player's actions.
type Account struct {
	Actions  int
	Spent    int64
	Last     string
	LastAt   time.Duration
	Position *Position
	ReadyAt  map[string]time.Duration // on the clock, by the name of an action with a cooldown
}

// Position is a place in a game's world, in whatever whole units it likes.
type Position struct{ X, Y, Z int32 }

// Time returns the match time at a time on the clock.
func (b *Book) Time(clock time.Duration) time.Duration {
	if b.Paused {
		return b.Stopped
	}
	return clock - b.Lag
}

// GroupOf returns a member's group. Admin is the roster's role, which overrides any other.
func (b *Book) GroupOf(m *host.Member) Group {
	if m.Admin {
		return Admins
	}
	if group, set := b.Groups[m.Contact.Player]; set {
		return group
	}
	return Players
}

// Permits reports whether a group may do an action.
func (b *Book) Permits(group Group, action *Action) bool {
	if allowed, edited := b.Grants[group][action.Name]; edited {
		return allowed
	}
	return group == Admins || action.For == Everyone || action.For == group
}

// Groups returns the groups that a player can be put in.
func (g *Game) Groups(b *Book) []Group {
	groups := []Group{Players, Spectators}
	for _, action := range g.Actions {
		if action.For != Everyone && action.For != Admins {
			groups = append(groups, action.For)
		}
	}
	for group := range b.Grants {
		groups = append(groups, group)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// The places of the book's actions in every game.
const (
	PauseAction = iota
	ResumeAction
	SetGroupAction
	PermitAction
)

// SetGroup puts a player in a group.
type SetGroup struct {
	Player msgs.PlayerID
	Group  Group
}

// Permit edits a group, and founds it if it is new.
type Permit struct {
	Group   Group
	Action  string
	Allowed bool
}

// NewGame returns a game that has only the book and its actions.
func NewGame(name, version string) *Game {
	g := &Game{Name: name, Version: version}
	g.Origin = g
	g.States = []State{{
		Name: "engine", Shape: msgs.MustShape[Book](),
		New: func() any {
			return &Book{Grants: map[Group]map[string]bool{}, Groups: map[msgs.PlayerID]Group{}, Accounts: map[msgs.PlayerID]*Account{}}
		},
		Released: func(book any, at Moment) { delete(book.(*Book).Accounts, at.Member.Contact.Player) },
	}}
	addToBook(g, "pause", "Cannot pause", false, nil, func(b *Book, at Moment, _ struct{}) { b.Paused, b.Stopped = true, at.Time })
	addToBook(g, "resume", "Cannot resume", true, canResume, func(b *Book, at Moment, _ struct{}) {
		b.Paused, b.Stopped, b.Lag = false, 0, at.Clock-b.Stopped
	})
	addToBook(g, "set_group", "Cannot change the group", true, g.canSetGroup, setGroup)
	addToBook(g, "permit", "Cannot change the permission", true, g.canPermit, permit)
	return g
}

func addToBook[A any](g *Game, name, title string, whilePaused bool, check func(*Book, Moment, A) error, execute func(*Book, Moment, A)) {
	action := &Action{
		Name: name, Index: len(g.Actions), Shape: msgs.MustShape[A](), For: Admins, Title: title, WhilePaused: whilePaused,
		Execute: func(book any, at Moment, params any) { execute(book.(*Book), at, *params.(*A)) },
	}
	if check != nil {
		action.Query = func(book any, at Moment, params any) (Quote, error) {
			return Quote{}, check(book.(*Book), at, *params.(*A))
		}
	}
	g.Actions = append(g.Actions, action)
}

var errNotPaused = &msgs.Refusal{Code: "not_paused", Message: "the match is not paused"}

func canResume(b *Book, _ Moment, _ struct{}) error {
	if !b.Paused {
		return errNotPaused
	}
	return nil
}

func (g *Game) canSetGroup(b *Book, at Moment, a SetGroup) error {
	switch _, grouped := b.Groups[a.Player]; {
	case a.Group == Admins:
		return msgs.ErrInvalid.Because("admins are made by promotion")
	case !slices.Contains(g.Groups(b), a.Group):
		return msgs.ErrInvalid.Because(fmt.Sprintf("there is no group %q", msgs.CleanText(string(a.Group), msgs.MaxName)))
	case !grouped && at.Roster.Find(a.Player) == nil:
		return msgs.ErrNoSuchPlayer
	case !grouped && len(b.Groups) >= MaxGrouped:
		return msgs.ErrTooLarge.Because(fmt.Sprintf("at most %d players can be in groups", MaxGrouped))
	}
	return nil
}

func setGroup(b *Book, _ Moment, a SetGroup) {
	if b.Groups[a.Player] = a.Group; a.Group == Players {
		delete(b.Groups, a.Player)
	}
}

func (g *Game) canPermit(b *Book, _ Moment, a Permit) error {
	switch name := string(a.Group); {
	case a.Group == Admins || a.Group == Everyone:
		return msgs.ErrInvalid.Because(fmt.Sprintf("the group %q cannot be edited", name))
	case name == "" || name != msgs.CleanText(name, msgs.MaxName):
		return msgs.ErrInvalid.Because(fmt.Sprintf("a group's name is 1 to %d printable characters", msgs.MaxName))
	case g.Action(a.Action) == nil:
		return msgs.ErrInvalid.Because(fmt.Sprintf("there is no action %q", msgs.CleanText(a.Action, msgs.MaxName)))
	case b.Grants[a.Group] == nil && len(b.Grants) >= MaxGroups:
		return msgs.ErrTooLarge.Because(fmt.Sprintf("a match has at most %d groups", MaxGroups))
	}
	return nil
}

func permit(b *Book, _ Moment, a Permit) {
	if b.Grants[a.Group] == nil {
		b.Grants[a.Group] = map[string]bool{}
	}
	b.Grants[a.Group][a.Action] = a.Allowed
}
