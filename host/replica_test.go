package host

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// wired is a replica on links that have only the methods of [Link], as a program that brings its
// own network would have them.
type wired struct {
	*Replica
	contact msgs.Contact
	dead    bool
	mail    []func()
	actions int
}

func (*wired) Admit(*Member, msgs.Wish) *msgs.Refusal { return nil }
func (*wired) Ready()                                 {}
func (*wired) Restored(Cause)                         {}

func (w *wired) Applied(e *msgs.Entry, _ msgs.Hash) {
	if e.Request != nil {
		w.actions++
	}
}

type wire struct{ from, to *wired }

func (w wire) Up() bool            { return !w.to.dead }
func (wire) RTT() time.Duration    { return 20 * time.Millisecond }
func (wire) Backlog() int          { return 0 }
func (wire) BeatNow()              {}
func (wire) Dismiss(*msgs.Refusal) {}

func (w wire) Send(m msgs.Message) {
	copied, _ := msgs.Decode(msgs.Encode(m))
	w.to.mail = append(w.to.mail, func() { _ = w.to.Receive(w.from.contact.Player, copied) })
}

func TestReplicasOnAProgramsOwnLinksOutliveTheirHost(t *testing.T) {
	var all []*wired
	for i := range byte(3) {
		w := &wired{contact: msgs.Contact{Player: msgs.PlayerID{i + 1}}}
		w.Replica = NewReplica(Config{Self: msgs.Applicant{Contact: w.contact}, Machine: noGame{}, Listener: w, Random: rand.New(rand.NewPCG(1, uint64(i)))})
		for _, other := range all {
			w.Meet(other.contact, wire{w, other})
			other.Meet(w.contact, wire{other, w})
		}
		all = append(all, w)
	}
	var now time.Duration
	until := func(what string, done func() bool) {
		t.Helper()
		for end := now + 2*time.Second; !done(); now += 10 * time.Millisecond {
			if now > end {
				t.Fatal("never happened:", what)
			}
			for _, w := range all {
				if w.dead {
					continue
				}
				w.Advance(Now{now, now})
				for ; len(w.mail) > 0; w.mail = w.mail[1:] {
					w.mail[0]()
				}
				w.Step()
				for _, other := range all {
					other.ReceiveBeat(w.contact.Player, w.Beat())
				}
			}
		}
	}
	all[0].Found(msgs.Settings{MaxPlayers: 4, Rate: 30})
	until("all joined", func() bool { return all[1].Ledger().Roster.Size() == 3 && all[2].Ledger().Roster.Size() == 3 })
	all[0].dead = true
	if _, err := all[2].Submit(msgs.Wish{}); err != nil {
		t.Fatal(err)
	}
	until("a new host confirmed the request", func() bool { return all[1].actions == 1 && all[2].actions == 1 })
	if roster := &all[1].Ledger().Roster; roster.Size() != 3 || roster.Lineage.Depth != 0 {
		t.Errorf("the takeover changed the roster: %+v", roster)
	}
}
