// Package lane carries reliable packets between two peers, in three byte streams that do not wait
// for each other: one for the log, one for the game's messages and one for snapshots.
//
// The streams are numbered here and not by the transport. So their bytes may go by any channel or
// route, more than once and in any order, and the first copy wins.
package lane

// Lane is one of the streams.
type Lane uint8

// The lanes, in the order in which they are served.
const (
	Log   Lane = iota // the log, elections and signalling
	Posts             // the game's messages
	Bulk              // whole states, compressed
	// Count is the number of lanes.
	Count = 3
)
