package rules

import (
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/peerfray/peerfray/msgs"
)

// Panic is one that a game's rule or hook has raised.
type Panic struct {
	Rule    string // which one, such as "lay.Execute"
	Message string
	Stack   string
}

// rule names a piece of a game's code. The parts are joined only after a panic, since that allocates.
type rule struct{ owner, name string }

// enter notes which rule is about to run, so that a panic can be put down to it.
func (m *Machine) enter(owner, name string) { *m.running = rule{owner, name} }

// guard turns a panic in the game's code into a refusal. Every peer applies every action, so one
// unchecked index would otherwise let a player crash them all. report may be nil.
func (m *Machine) guard(report func(Panic), run func() error) (refusal *msgs.Refusal, panicked bool) {
	defer func() {
		problem := recover()
		if problem == nil {
			return
		}
		p := Panic{m.running.owner + "." + m.running.name, fmt.Sprint(problem), string(debug.Stack())}
		if m.log.note(p); report != nil {
			report(p)
		}
		refusal, panicked = msgs.AsRefusal(msgs.ErrInvalid.Because("the game's rules panicked: "+p.Message)), true
	}()
	if err := run(); err != nil {
		return msgs.AsRefusal(err), false
	}
	return nil, false
}

// maxLoggedMessages bounds the panics logged for each rule. A message may hold a player's input,
// and one rule's variety must not hide another's first.
const maxLoggedMessages = 8

// panicLog logs each distinct panic once. The machines that share one run on different goroutines.
type panicLog struct {
	log *slog.Logger

	mutex  sync.Mutex
	logged map[string][]string // messages, by rule
}

// ShareLog has this machine skip the panics that another copy of the states has logged, and the
// other way round.
func (m *Machine) ShareLog(other *Machine) { m.log = other.log }

func (l *panicLog) note(p Panic) {
	if l.log != nil && l.isNews(p) {
		l.log.Error("the game's rules panicked", "rule", p.Rule, "panic", p.Message, "stack", p.Stack)
	}
}

func (l *panicLog) isNews(p Panic) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	messages := l.logged[p.Rule]
	if len(messages) >= maxLoggedMessages || slices.Contains(messages, p.Message) {
		return false
	}
	if l.logged == nil {
		l.logged = map[string][]string{}
	}
	l.logged[p.Rule] = append(messages, p.Message)
	return true
}
