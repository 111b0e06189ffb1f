package rules

import (
	"slices"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
)

// Restarting a journal costs a copy of each state that is used afterwards, and undoing costs
// running all its writes again. These bounds keep both small.
const (
	maxJournalChecks = 4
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
// stands. It saves copying a state before each write in case that one must be taken back.
type journal struct {
	// starts holds a copy of each state as it was before a rule was first handed it, and nil for one
	// that none has been. A fork has none, since it starts from its parent.
	starts []any
	// broken says that a state could not be copied, so that nothing can be taken back.
	broken bool
	// repeating says that the writes are being run again, after which the journal restarts.
	repeating bool

	writes []write
	bytes  int // of the wishes in writes
	checks int

	roster *host.Roster // the last that freeze returned
}

func (j *journal) restart() {
	clear(j.starts)
	clear(j.writes)
	*j = journal{starts: j.starts, writes: j.writes[:0], roster: j.roster}
}

func (j *journal) add(w write) { j.writes, j.bytes = append(j.writes, w), j.bytes+len(w.wish.Body) }

func (j *journal) full() bool {
	return j.checks >= maxJournalChecks || len(j.writes) >= maxJournalWrites || j.bytes >= maxJournalBytes
}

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
