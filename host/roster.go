package host

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// Roster is the engine's own share of the replicated state.
type Roster struct {
	Settings msgs.Settings
	Lineage  msgs.Lineage
	Founder  msgs.PlayerID
	// Members holds every taken seat in order, whether its player is present or
	// the seat is waiting. Only those present vote.
	Members    []Member
	Bans       []Ban
	Succession []uint8 // seats, in the order in which they should try to take over
}

// Member is a seat and the player who holds it.
type Member struct {
	Contact msgs.Contact
	Stint   uint64
	Name    string
	Door    string
	Seat    uint8
	Admin   bool

	Present bool
	LeftAt  time.Duration    // if not present
	Reason  msgs.LeaveReason // if not present

	// Applied is the number of this incarnation's last logged request. Since is the
	// hash of the entry from which the count has been kept.
	Applied uint64
	Since   msgs.Hash
}

// Ban keeps a player out until a match time.
type Ban struct {
	Player msgs.PlayerID
	Name   string // as it was then, so that an admin can say whom to let back in
	Until  time.Duration
}

const forever = time.Duration(math.MaxInt64)

// Changes are what one entry did to the roster, in the order in which it did them.
type Changes struct {
	Left     []Member
	Released []Member // seats that stopped waiting
	Joined   []Member
	Renamed  []Member      // as they were
	Refusal  *msgs.Refusal // why the entry's request had no effect
}

// Find returns the player's seat, present or waiting, or nil.
func (r *Roster) Find(player msgs.PlayerID) *Member {
	for i := range r.Members {
		if r.Members[i].Contact.Player == player {
			return &r.Members[i]
		}
	}
	return nil
}

// Seated returns the seat at which this very incarnation is present, or nil.
func (r *Roster) Seated(player msgs.PlayerID, incarnation uint64) *Member {
	if m := r.Find(player); m != nil && m.Present && m.Contact.Incarnation == incarnation {
		return m
	}
	return nil
}

// Present yields the members who are present.
func (r *Roster) Present(yield func(*Member) bool) {
	for i := range r.Members {
		if r.Members[i].Present && !yield(&r.Members[i]) {
			return
		}
	}
}

// Size is the number of members present.
func (r *Roster) Size() int {
	size := 0
	for range r.Present {
		size++
	}
	return size
}

// Barred returns why a player is kept out, or nil.
func (r *Roster) Barred(player msgs.PlayerID) *msgs.Refusal {
	for _, ban := range r.Bans {
		switch {
		case ban.Player != player:
		case ban.Until == forever:
			return msgs.ErrBanned
		default:
			return msgs.ErrKicked
		}
	}
	return nil
}

// Refuses returns why a player cannot be seated now, or nil.
func (r *Roster) Refuses(player msgs.PlayerID) *msgs.Refusal {
	if m := r.Find(player); (m == nil || !m.Present) && r.Size() >= r.Settings.MaxPlayers {
		return cmp.Or(r.Barred(player), msgs.ErrFull.Because(fmt.Sprintf("it takes %d players", r.Settings.MaxPlayers)))
	}
	return r.Barred(player)
}

func (r *Roster) clone() Roster {
	c := *r
	c.Members, c.Bans = slices.Clone(r.Members), slices.Clone(r.Bans)
	return c
}

// apply never fails: an entry that makes no sense changes nothing, on every peer.
func (r *Roster) apply(e *msgs.Entry) (changes Changes) {
	switch {
	case e.View != nil:
		r.applyView(e, &changes)
	case e.Join != nil:
		r.seat(*e.Join, e, &changes)
	case e.Leave != nil:
		if m := r.Find(e.Leave.Player); m != nil && m.Present {
			m.vacate(e.Leave.Reason, e, &changes)
		}
	case e.Check != nil:
		r.Succession = e.Check.Succession[:min(len(e.Check.Succession), msgs.MaxPlayers)]
		r.Bans = slices.DeleteFunc(r.Bans, func(b Ban) bool { return b.Until <= e.Time })
		r.release(&changes, func(m *Member) bool { return e.Time-m.LeftAt >= SeatWait })
	case e.Request != nil:
		changes.Refusal = r.applyRequest(e, &changes)
	}
	return changes
}

func (r *Roster) applyView(e *msgs.Entry, changes *Changes) {
	if len(e.View.Roster) == 0 {
		return
	}
	r.Lineage = msgs.Lineage{Depth: r.Lineage.Depth + 1, Tag: e.Hash.Tag()}
	for m := range r.Present {
		kept := slices.IndexFunc(e.View.Roster, func(a msgs.Applicant) bool { return a.Contact == m.Contact })
		switch {
		case kept >= 0:
			m.Stint = e.View.Roster[kept].Stint
		case r.Barred(m.Contact.Player) != nil:
			m.vacate(msgs.LeftKicked, e, changes)
		case slices.Contains(e.View.Quit, m.Contact.Player):
			m.vacate(msgs.LeftQuit, e, changes)
		default:
			m.vacate(msgs.LeftTimeout, e, changes)
		}
	}
	for _, applicant := range e.View.Roster {
		r.seat(applicant, e, changes)
	}
}

func (m *Member) vacate(reason msgs.LeaveReason, e *msgs.Entry, changes *Changes) {
	m.Present, m.LeftAt, m.Reason = false, e.Time, reason
	changes.Left = append(changes.Left, *m)
}

func (r *Roster) release(changes *Changes, due func(*Member) bool) {
	r.Members = slices.DeleteFunc(r.Members, func(m Member) bool {
		if m.Present || !due(&m) {
			return false
		}
		changes.Released = append(changes.Released, m)
		return true
	})
}

func (r *Roster) seat(a msgs.Applicant, e *msgs.Entry, changes *Changes) {
	player := a.Contact.Player
	m := r.Find(player)
	if m != nil && m.Present || r.Size() >= r.Settings.MaxPlayers {
		return
	}
	if r.Founder == (msgs.PlayerID{}) {
		r.Founder = player
	}
	if m == nil {
		m = r.newSeat(changes)
		m.Admin = player == r.Founder
	}
	if m.Contact != a.Contact {
		m.Applied, m.Since = 0, e.Hash
	}
	m.Name = r.uniqueName(a.Name, m)
	m.Contact, m.Stint, m.Door = a.Contact, a.Stint, msgs.CleanText(a.Door, maxDoor)
	m.Present, m.LeftAt, m.Reason = true, 0, 0
	changes.Joined = append(changes.Joined, *m)
}

// newSeat takes the lowest free seat, or else the one that has waited longest.
func (r *Roster) newSeat(changes *Changes) *Member {
	if len(r.Members) >= msgs.MaxPlayers {
		longest := Member{LeftAt: forever}
		for _, m := range r.Members {
			if !m.Present && m.LeftAt <= longest.LeftAt {
				longest = m
			}
		}
		r.release(changes, func(m *Member) bool { return m.Seat == longest.Seat })
	}
	seat := 0
	for seat < len(r.Members) && int(r.Members[seat].Seat) == seat {
		seat++
	}
	r.Members = slices.Insert(r.Members, seat, Member{Seat: uint8(seat)})
	return &r.Members[seat]
}

// uniqueName numbers a name that someone present already has, in any letter case.
func (r *Roster) uniqueName(wanted string, owner *Member) string {
	name := msgs.CleanText(wanted, msgs.MaxName)
	if msgs.SameName(name, "") {
		name = "Player"
	}
	stem := msgs.CleanText(name, msgs.MaxName-len(" 16"))
	for number := 2; r.nameTaken(name, owner); number++ {
		name = fmt.Sprintf("%s %d", stem, number)
	}
	return name
}

func (r *Roster) nameTaken(name string, except *Member) bool {
	return slices.ContainsFunc(r.Members, func(m Member) bool {
		return m.Present && m.Seat != except.Seat && msgs.SameName(m.Name, name)
	})
}

// validate checks what the methods above rely on, in a roster from another peer.
func (r *Roster) validate() error {
	if err := ValidateSettings(r.Settings); err != nil {
		return err
	}
	if len(r.Bans) > maxBans || len(r.Succession) > msgs.MaxPlayers {
		return errors.New("too many bans or successors")
	}
	for i, m := range r.Members {
		if m.Seat >= msgs.MaxPlayers || i > 0 && m.Seat <= r.Members[i-1].Seat {
			return fmt.Errorf("seat %d is out of range or out of order", m.Seat)
		}
		if m.Name != msgs.CleanText(m.Name, msgs.MaxName) || m.Door != msgs.CleanText(m.Door, maxDoor) {
			return fmt.Errorf("the name or door of seat %d is not clean text", m.Seat)
		}
	}
	return nil
}
