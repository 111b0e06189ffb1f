package rules

import (
	"slices"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// A journal this long is restarted, at the cost of encoding the states. A match seldom gets so
// far, since each check restarts it for nothing.
const (
	maxJournalWrites = 16384
	maxJournalBytes  = 8 << 20
)

// write is one run of a hook or, if hook is nil, of an action, with all that it takes to repeat it.
type write struct {
	at Moment

	hook     func(state any, at Moment)
	hookName string
	state    int

	// An action is kept encoded, since Execute may change its parameters or keep them in the state.
	wish msgs.Wish
	veto *msgs.Refusal
}

// journal is how a machine's states came to be: where they started, and every write since that
// did not panic. It saves copying a state before each write in case that one does.
type journal struct {
	// sections are the states at the start. They are nil in a fork, which starts from its parent,
	// and in a machine that has not been saved or loaded.
	sections [][]byte
	writes   []write
	bytes    int // of the wishes in writes

	roster *host.Roster // the last that freeze returned
}

func (j *journal) restart(sections [][]byte) {
	clear(j.writes)
	j.sections, j.writes, j.bytes = sections, j.writes[:0], 0
}

func (j *journal) add(w write) { j.writes, j.bytes = append(j.writes, w), j.bytes+len(w.wish.Body) }

func (j *journal) full() bool { return len(j.writes) >= maxJournalWrites || j.bytes >= maxJournalBytes }

// freeze returns a copy of a roster's members that never changes. Writes share it for as long as
// rules could not tell the difference.
func (j *journal) freeze(roster *host.Roster) *host.Roster {
	if j.roster == nil || !slices.EqualFunc(j.roster.Members, roster.Members, sameToRules) {
		j.roster = &host.Roster{Members: slices.Clone(roster.Members)}
	}
	return j.roster
}

func sameToRules(a, b host.Member) bool {
	return a.Contact.Player == b.Contact.Player && a.Seat == b.Seat && a.Present == b.Present &&
		a.Admin == b.Admin && a.Name == b.Name && a.Door == b.Door
}
