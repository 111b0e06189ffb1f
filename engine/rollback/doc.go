// Package rollback shares a game by its inputs, as fighting, sports and racing games do. Every peer
// runs the whole game. It uses its own player's input at once and guesses the others', and when a
// guess turns out wrong it goes back and runs those frames again.
//
// Nobody waits for anybody. A frame's number follows from match time. Inputs go straight to every
// peer. The host settles each frame by a deadline, filling in for whoever is late, and puts the
// settled frames in the match's log. So players may join, leave, crash and come back at any time,
// and a change of host, a desync, a pause, a save and a replay work as they do for actions.
//
// A settled frame is as final as any confirmed entry: only the side that loses a fork sees one
// undone. The package does not make a game deterministic, but [Game.SyncTest] finds where it is
// not, and package fixed has the arithmetic. It hides nothing from a player who reads memory.
//
// docs/rollback.md is the guide.
package rollback
