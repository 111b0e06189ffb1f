package msgs

// Settings are the founder's choices for a match.
type Settings struct {
	Name       string
	MaxPlayers int
	Rate       int    // stream updates a second
	Tracker    string // where every host lists the match, if anywhere
	Unlisted   bool   // it is in no list, so joining takes its code
	RelayOnly  bool   // every link goes through TURN, and no player has a door
}
