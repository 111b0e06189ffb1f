package msgs

import "time"

// Settings are the founder's choices for a match.
type Settings struct {
	Name       string
	MaxPlayers int
	Rate       int    // stream updates a second
	Tracker    string // where every host lists the match, if anywhere
	Unlisted   bool   // it is in no list, so joining takes its code
	RelayOnly  bool   // every link goes through TURN, and no player has a door

	SilenceLimit time.Duration // how long a silent player stays present; zero for the default
	SeatHold     time.Duration // how long an absent player's seat waits; zero for the default
	FillSeats    bool          // a newcomer may take the place of a player who has dropped out
	PassAdmin    bool          // when no admin is present, another player becomes one
}
