package host

import (
	"fmt"
	"time"

	"github.com/peerfray/peerfray/msgs"
)

// MaxRate is the most stream updates a second that a match may ask for.
const MaxRate = 100

// A match may set its silence limit and its seat hold between these. Seats are released once a
// second, and a hidden tab is heard no more often.
const (
	shortestWait = time.Second
	longestWait  = 24 * time.Hour
)

// ValidateSettings returns what is wrong with a match's settings, or nil.
func ValidateSettings(s msgs.Settings) error {
	switch {
	case s.MaxPlayers < 2 || s.MaxPlayers > msgs.MaxPlayers:
		return fmt.Errorf("a match takes 2 to %d players, not %d", msgs.MaxPlayers, s.MaxPlayers)
	case s.Rate < 1 || s.Rate > MaxRate:
		return fmt.Errorf("the rate must be 1 to %d updates a second, not %d", MaxRate, s.Rate)
	case s.SilenceLimit != 0 && (s.SilenceLimit < shortestWait || s.SilenceLimit > longestWait):
		return fmt.Errorf("the silence limit must be %v to %v, not %v", shortestWait, longestWait, s.SilenceLimit)
	case s.SeatHold != 0 && (s.SeatHold < shortestWait || s.SeatHold > longestWait):
		return fmt.Errorf("the seat hold must be %v to %v, not %v", shortestWait, longestWait, s.SeatHold)
	case s.Tracker != msgs.CleanText(s.Tracker, maxDoor):
		return fmt.Errorf("a tracker's address is at most %d printable characters", maxDoor)
	case s.Name != msgs.CleanText(s.Name, msgs.MaxName):
		return fmt.Errorf("a match's name is at most %d printable characters", msgs.MaxName)
	}
	return nil
}

// HideDoor keeps this peer's door out of the roster, as a relay-only match needs. It has no
// effect once the peer has asked for a seat.
func (r *Replica) HideDoor() { r.self.Door = "" }
