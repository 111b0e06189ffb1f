// Package engine keeps two to sixteen players in one match with no game server.
// The host can quit or crash and the match goes on, with nothing confirmed lost.
//
// A game defines what it shares on three planes:
//
//   - A [Stream] is a value that each player owns, such as a position. The newest
//     value wins, and it never waits on the host.
//   - A [Message] goes from one player to others, reliably or not. Players who join
//     later do not get it.
//   - An [Action] changes a [State] that all share. The host orders it, a majority
//     confirms it, and everyone applies it. Players who join later get the result.
//
// It then gets a [Match] from package online, or from enginetest in a test, and
// calls [Match.Poll] once a frame. Nothing blocks and nothing needs a mutex: the
// protocol runs on a goroutine of its own, and what the game sees changes only
// inside Poll.
//
// The engine trusts members not to cheat. docs/guarantees.md says exactly what is
// promised.
package engine
