package rules

import (
	"errors"
	"reflect"
	"testing"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// watched is a state that counts each time that it is encoded, hashed or copied.
type watched struct{ text []byte }

var (
	looks     int
	errSealed = errors.New("sealed")
)

func (w *watched) MarshalBinary() ([]byte, error) {
	if looks++; string(w.text) == "sealed" {
		return nil, errSealed
	}
	return append([]byte{}, w.text...), nil
}

func (w *watched) UnmarshalBinary(data []byte) error { w.text = data; return nil }

const third, doThird = second + 1, doSecond + 1

// withWatched adds such a state to diaries. Its action appends a text, and refuses "no". Given
// several, it does each as a step.
func withWatched() *Game {
	g := diaries()
	g.States = append(g.States, State{Name: "watched", Shape: msgs.MustShape[watched](), New: func() any { return &watched{} }})
	g.Actions = append(g.Actions, &Action{
		Name: "append", Index: doThird, State: third, Shape: msgs.MustShape[[]string](), For: Players,
		Query: func(_ any, _ Moment, params any) (quote Quote, err error) {
			texts := *params.(*[]string)
			if len(texts) == 1 && texts[0] == "no" {
				return quote, errNo
			}
			for i := 0; i < len(texts) && len(texts) > 1; i++ {
				quote.Steps = append(quote.Steps, Call{Action: g.Actions[doThird], Params: &[]string{texts[i]}})
			}
			return quote, nil
		},
		Execute: func(state any, _ Moment, params any) {
			if w, texts := state.(*watched), *params.(*[]string); len(texts) == 1 {
				w.text = append(w.text, texts[0]...)
			}
		},
	})
	return g
}

func (r *rig) looksIn(do func()) int {
	before := looks
	do()
	return looks - before
}

func (r *rig) check() [][]byte {
	_, _ = r.Apply(&msgs.Entry{Time: r.now, Check: &msgs.Check{}}, &r.roster, &host.Changes{})
	digests, err := r.Digests()
	r.must(err == nil, "%v", err)
	return digests
}

// summarisesAfresh reports whether the machine gives what one that remembers nothing does.
func (r *rig) summarisesAfresh() bool {
	fresh := NewMachine(r.game, nil)
	fresh.start(r.States)
	summarise := func(m *Machine) []any {
		sections, saveErr := m.Save()
		digests, digestErr := m.Digests()
		return []any{sections, saveErr, digests, digestErr}
	}
	return reflect.DeepEqual(summarise(r.Machine), summarise(fresh))
}

func TestAStateThatNothingUsesIsNotLookedAt(t *testing.T) {
	r := newRig(t, withWatched())
	r.expect("ok", player, doThird, &[]string{"a"})
	for range maxJournalChecks {
		r.check()
	}
	r.must(r.summarisesAfresh(), "the summaries are wrong")
	n := r.looksIn(func() {
		for range 3 * maxJournalChecks {
			r.expect("ok", player, doFirst, &order{Cost: 1, Steps: []part{{}}})
			r.expect("no", player, doFirst, &order{Steps: []part{{}, {Refuse: true}}})
			r.expect("invalid", player, doFirst, &order{PanicIn: "Execute"})
			r.Ghost(r.at(), Call{Action: r.game.Actions[doSecond], Params: &order{}})
			r.check()
			_, _ = r.Save()
		}
	})
	r.must(n == 0 && r.journal.starts[third] == nil, "it was looked at %d times, or a copy is still kept", n)
}

func TestAWriteThatNoRuleShouldMakeChangesTheDigest(t *testing.T) {
	scribble := func(state any) { state.(*diary).Cash++ }
	g := diaries()
	g.Actions[doSecond].Query = func(state any, _ Moment, _ any) (Quote, error) { scribble(state); return Quote{}, nil }
	g.Actions[doSecond].Admit = func(state any, _ Admission, _ any) error { scribble(state); return nil }
	g.States[second].Approve = func(state any, _ Moment) error { scribble(state); return nil }
	r := newRig(t, g)
	call := Call{Action: g.Actions[doSecond], Params: &order{}}
	for name, misuse := range map[string]func(){
		"a preview":         func() { r.Query(r.at(), call, Terms{}) },
		"a fork's preview":  func() { r.Fork().Query(r.at(), call, Terms{}) },
		"Admit":             func() { _ = r.Admit(Admission{Moment: r.at()}, r.wish(doSecond, &order{})) },
		"Approve":           func() { _ = r.Approve(r.at()) },
		"a loan":            func() { scribble(r.Lend(second)) },
		"a fork's loan":     func() { scribble(r.Fork().Fork().Lend(second)) },
		"a loan, after use": func() { held := r.Lend(second); r.check(); scribble(held) },
	} {
		before := r.check()
		misuse()
		r.Recall()
		r.must(!reflect.DeepEqual(r.check(), before) && r.summarisesAfresh(), "a write through %s went unnoticed", name)
	}
}

func TestAStateThatWasJustLoadedIsNotEncodedAgain(t *testing.T) {
	r := newRig(t, withWatched())
	r.expect("ok", player, doThird, &[]string{"a"})
	sections, err := r.Save()
	r.must(err == nil && r.Load(sections) == nil, "%v", err)
	n := r.looksIn(func() { _, _ = r.Save() })
	r.must(n == 0 && r.summarisesAfresh(), "the state was looked at %d times, or saved wrongly", n)
}

func TestALoanEnds(t *testing.T) {
	r := newRig(t, withWatched())
	r.Lend(third)
	r.Recall()
	n := r.looksIn(func() { r.check(); r.check(); r.check() })
	r.must(n == 1, "the state was looked at %d times", n)
}
