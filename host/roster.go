package host

import (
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
	// the seat is waiting. Only those present vote, and of those only the ones with Votes.
	Members    []Member
	Bans       []Ban
	Succession []uint8 // seats, in the order in which they should try to take over

	Closed    bool          // only those who have a seat may join
	Preferred msgs.PlayerID // hosts whenever it can; zero for nobody

	// The rest is what a heal is decided by. See [msgs.Side].
	Branches []msgs.Branch // the lineages before this one
	Agreed   msgs.Position // within this one
	Play     time.Duration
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

	// Votes says that the player counts towards a majority, for as long as its Stint lasts.
	Votes bool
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
	m := r.Find(player)
	switch present, held := r.Size(), r.heldFrom(player); {
	case r.Barred(player) != nil || m != nil && m.Present:
		return r.Barred(player)
	case r.Closed && m == nil:
		return msgs.ErrNotOpen
	case present >= r.Settings.MaxPlayers:
		return msgs.ErrFull.Because(fmt.Sprintf("it takes %d players", r.Settings.MaxPlayers))
	case present+held >= r.Settings.MaxPlayers && (m == nil || !r.holds(m)): // a fork's host can overbook the seats
		return msgs.ErrFull.Because(fmt.Sprintf("it takes %d players, and keeps the seats of %d who dropped out", r.Settings.MaxPlayers, held))
	}
	return nil
}

// Capacity is how many may be present while the seats of those who dropped out are kept. Less
// [Roster.Size], it is the room for newcomers.
func (r *Roster) Capacity() int { return r.Settings.MaxPlayers - r.heldFrom(msgs.PlayerID{}) }

// holds reports whether a seat is kept from others. One whose player quit or was kicked waits
// only until it is needed.
func (r *Roster) holds(m *Member) bool {
	dropped := m.Reason == msgs.LeftTimeout || m.Reason == msgs.LeftRejoining
	return !m.Present && dropped && !r.Settings.FillSeats && r.Barred(m.Contact.Player) == nil
}

// heldFrom counts the seats that are kept for others than a player.
func (r *Roster) heldFrom(player msgs.PlayerID) (count int) {
	for i := range r.Members {
		if m := &r.Members[i]; m.Contact.Player != player && r.holds(m) {
			count++
		}
	}
	return count
}

// voters yields the members who count towards a majority.
func (r *Roster) voters(yield func(*Member) bool) {
	for m := range r.Present {
		if m.Votes && !yield(m) {
			return
		}
	}
}

func (r *Roster) voterCount() (count int) {
	for range r.voters {
		count++
	}
	return count
}

// atSeat returns the member with a seat number, or nil.
func (r *Roster) atSeat(seat uint8) *Member {
	if at := slices.IndexFunc(r.Members, func(m Member) bool { return m.Seat == seat }); at >= 0 {
		return &r.Members[at]
	}
	return nil
}

func (r *Roster) clone() Roster {
	c := *r
	c.Members, c.Bans = slices.Clone(r.Members), slices.Clone(r.Bans)
	return c
}

// validate checks what the methods above rely on, in a roster from another peer.
func (r *Roster) validate() error {
	if err := ValidateSettings(r.Settings); err != nil {
		return err
	}
	if len(r.Bans) > maxBans || len(r.Succession) > msgs.MaxPlayers || len(r.Branches) > msgs.MaxBranches {
		return errors.New("too many bans, successors or branches")
	}
	if !msgs.Plausible(r.Play) {
		return errImplausible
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
