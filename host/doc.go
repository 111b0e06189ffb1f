// Package host keeps a match's ordered log alive on whichever peers remain.
//
// Every peer runs one [Replica]. Together they elect a host, which orders
// entries; an entry is confirmed once a majority of the voters holds it, and only
// confirmed entries are applied. The election is Raft's, with two departures that
// a game needs: one of two voters may go on alone when the other cannot, and a side that
// has had no majority for a few seconds plays on as an announced fork, to be healed
// when the sides meet. Either changes who votes, and never who is present.
//
// The package does no I/O, reads no clock, starts no goroutine and knows no game.
// It assumes that members may crash, pause and lose packets, but not that they lie.
//
// Games use package engine instead. docs/architecture.md explains the protocol.
package host
