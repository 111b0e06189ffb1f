package host

import (
	"testing"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// The protocol is tested whole, in package enginetest. These are the parts that stand alone.

// noGame is a machine with no state.
type noGame struct{}

func (noGame) Apply(*msgs.Entry, *Roster, *Changes) (any, *msgs.Refusal) { return nil, nil }
func (noGame) Deadline() (time.Duration, bool)                           { return 0, false }
func (noGame) Save() ([][]byte, error)                                   { return nil, nil }
func (noGame) Load([][]byte) error                                       { return nil }

func fullLedger() *Ledger {
	l := &Ledger{Machine: noGame{}, Roster: Roster{Settings: msgs.Settings{MaxPlayers: msgs.MaxPlayers, Rate: 30}}}
	for i := range msgs.MaxPlayers {
		l.Apply(&msgs.Entry{Join: &msgs.Applicant{Contact: msgs.Contact{Player: msgs.PlayerID{byte(i + 1)}}}})
	}
	l.Apply(&msgs.Entry{Leave: &msgs.Leave{Player: msgs.PlayerID{3}}})
	return l
}

// FuzzLedger starts from any snapshot that is accepted, and applies any well-formed entries to it.
func FuzzLedger(f *testing.F) {
	snapshot, _ := fullLedger().Snapshot()
	stranger := msgs.Applicant{Contact: msgs.Contact{Player: msgs.PlayerID{99}}, Name: "player"}
	f.Add(snapshot, msgs.Encode(&msgs.Append{Entries: []msgs.Entry{
		{Join: &stranger}, {View: &msgs.View{Roster: []msgs.Applicant{stranger, stranger}}}, {Check: &msgs.Check{}, Time: time.Hour},
		{View: &msgs.View{Voters: []msgs.Applicant{stranger}}}, {Vote: &msgs.Vote{Player: msgs.PlayerID{2}, Votes: true}}, {Promote: &msgs.PlayerID{2}},
		{Request: &msgs.Request{Player: msgs.PlayerID{1}, Wish: msgs.Wish{Amendment: &msgs.Amendment{Verb: msgs.Ban}}}},
	}}))
	f.Fuzz(func(t *testing.T, snapshot, packet []byte) {
		l := fullLedger()
		if image, err := ReadImage(snapshot); err == nil {
			_ = l.Restore(image)
		}
		message, _ := msgs.Decode(packet)
		if batch, ok := message.(*msgs.Append); ok {
			for i := range batch.Entries {
				if e := &batch.Entries[i]; e.WellFormed() {
					l.Apply(e)
				}
			}
		}
		again, _ := l.Snapshot()
		if _, err := ReadImage(again); err != nil {
			t.Fatalf("the ledger no longer makes a valid snapshot: %v", err)
		}
	})
}
