package rules

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// diary is a state that records every rule that has written to it.
type diary struct {
	Lines  []string
	Counts map[string]int
	Kept   []int // the last action's own slice
	Cash   int64
	Due    time.Duration
	// Faulty names the hook that panics.
	Faulty string
	// Margin makes it large enough for one copy to be built in another's memory.
	Margin [64]int64
}

// order is an action that does what it is told.
type order struct {
	Cost    int64
	Refuse  bool
	PanicIn string
	Numbers []int
	Steps   []part
}

// part is a nested order, on the other state.
type part struct {
	Cost    int64
	Refuse  bool
	PanicIn string
}

// The places of the test game's states and actions.
const (
	first, second = 1, 2

	doFirst, doSecond = PermitAction + 1, PermitAction + 2
)

var errNo = &msgs.Refusal{Code: "no", Message: "no"}

// note writes down all that a rule can see, and then panics if told to.
func (d *diary) note(rule string, at Moment, panics bool) {
	line := fmt.Sprint(rule, " ", at.Time, at.Seed[0], at.Step)
	describe := func(m *host.Member) { line += fmt.Sprint(" ", m.Contact.Player[0], m.Name, m.Door, m.Seat, m.Admin) }
	if at.Member != nil {
		describe(at.Member)
	}
	for m := range at.Roster.Present {
		describe(m)
	}
	d.Lines = append(d.Lines, line)
	if d.Counts[rule]++; panics {
		panic("boom")
	}
}

func (d *diary) rules() (names []string) {
	for _, line := range d.Lines {
		names = append(names, strings.Fields(line)[0])
	}
	return names
}

func (d *diary) Balance(msgs.PlayerID) int64 { return d.Cash }

func (d *diary) Charge(_ msgs.PlayerID, cost int64, category string) {
	if d.Cash -= cost; category == "Charge" {
		panic("boom")
	}
}

// diaries returns a game with two diaries, of which the first holds the funds, and an action on each.
func diaries() *Game {
	g := NewGame("diaries", "1")
	g.Funds, g.FundsState = func(state any) Funds { return state.(*diary) }, first
	hook := func(name string) func(any, Moment) {
		return func(state any, at Moment) {
			d := state.(*diary)
			if name == "Tick" {
				d.Due = 0
			}
			d.note(name, at, d.Faulty == name)
		}
	}
	for _, name := range []string{"first", "second"} {
		g.Actions = append(g.Actions, &Action{
			Name: "do_" + name, Index: len(g.Actions), State: len(g.States), Shape: msgs.MustShape[order](), For: Players,
			Admit: func(state any, at Admission, params any) error {
				if params.(*order).PanicIn == "Admit" {
					state.(*diary).note("Admit", at.Moment, true)
				}
				return nil
			},
			Query: func(state any, at Moment, params any) (Quote, error) {
				return params.(*order).quote(g, state.(*diary), at)
			},
			Execute: func(state any, at Moment, params any) {
				d, o := state.(*diary), params.(*order)
				d.Kept = o.Numbers
				for i := range o.Numbers {
					o.Numbers[i]++ // so that parameters used twice give another state
				}
				d.note("Execute", at, o.PanicIn == "Execute")
			},
		})
		g.States = append(g.States, State{
			Name: name, Shape: msgs.MustShape[diary](),
			New:    func() any { return &diary{Counts: map[string]int{}, Cash: 100} },
			Joined: hook("Joined"), Left: hook("Left"), Released: hook("Released"), Tick: hook("Tick"),
			Deadline: func(state any) (time.Duration, bool) { return state.(*diary).Due, state.(*diary).Due != 0 },
		})
	}
	return g
}

func (o *order) quote(g *Game, d *diary, at Moment) (Quote, error) {
	if o.PanicIn == "Query" {
		d.note("Query", at, true)
	}
	if o.Refuse {
		return Quote{}, errNo
	}
	quote := Quote{Cost: o.Cost, Category: o.PanicIn}
	for _, p := range o.Steps {
		quote.Steps = append(quote.Steps, Call{Action: g.Actions[doSecond], Params: &order{Cost: p.Cost, Refuse: p.Refuse, PanicIn: p.PanicIn}})
	}
	return quote, nil
}

// rig feeds a machine entries. Its roster starts with an admin and a player.
type rig struct {
	*Machine
	t      testing.TB
	roster host.Roster
	now    time.Duration
	panics []Panic
	logged strings.Builder
}

var admin, player = msgs.PlayerID{1}, msgs.PlayerID{2}

func newRig(t testing.TB, g *Game) *rig {
	r := &rig{t: t, roster: host.Roster{Members: []host.Member{
		{Contact: msgs.Contact{Player: admin}, Name: "a", Present: true, Admin: true},
		{Contact: msgs.Contact{Player: player}, Name: "p", Present: true, Seat: 1},
	}}}
	r.Machine = NewMachine(g, slog.New(slog.NewTextHandler(&r.logged, nil)))
	r.OnPanic = func(p Panic) { r.panics = append(r.panics, p) }
	return r
}

func (r *rig) must(holds bool, format string, args ...any) {
	r.t.Helper()
	if !holds {
		r.t.Fatalf(format, args...)
	}
}

func (r *rig) diary(index int) *diary { return r.States[index].(*diary) }

func (r *rig) at() Moment { return Moment{Roster: &r.roster, Member: &r.roster.Members[1]} }

func (r *rig) wish(action int, params any) msgs.Wish {
	body, err := r.game.Actions[action].Shape.Encode(params)
	r.must(err == nil, "%v", err)
	return msgs.Wish{Action: uint16(action), Body: body}
}

// apply returns the code of the entry's refusal, or "ok".
func (r *rig) apply(request *msgs.Request, changes host.Changes) string {
	r.now += time.Millisecond
	if _, refusal := r.Apply(&msgs.Entry{Time: r.now, Request: request}, &r.roster, &changes); refusal != nil {
		return refusal.Code
	}
	return "ok"
}

func (r *rig) expect(code string, sender msgs.PlayerID, action int, params any) {
	r.t.Helper()
	got := r.apply(&msgs.Request{Player: sender, Wish: r.wish(action, params)}, host.Changes{})
	r.must(got == code, "%+v was %s, not %s", params, got, code)
}

// peek encodes a machine's states without the side effects of Save.
func peek(m *Machine) (text string) {
	for i, state := range m.States {
		data, err := m.game.States[i].Shape.Encode(state)
		text += fmt.Sprintf("%q %v\n", data, err)
	}
	return text
}

func (r *rig) wrote(index int, rules ...string) {
	r.t.Helper()
	got := r.diary(index).rules()
	r.must(slices.Equal(got, rules), "state %d was written by %v, not %v", index, got, rules)
}
