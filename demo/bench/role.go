package main

import (
	"fmt"
	"time"
)

// A scenario gives each player a machine, and numbers them. The subject is the one whose link is
// limited or whose cost is measured, and it sends as the near end of a trial does.
const subject = 0

func machineAddress(machine int) string { return fmt.Sprint("10.99.0.", machine+1) }
func playerName(machine int) string     { return fmt.Sprint("p", machine) }

// role is what one player of a scenario does.
type role struct {
	Machine, Founder int
	// LateDoor is the machine by whose door a late player enters. The others use the founder's.
	LateDoor int
	// Players is the number who are there from the start, and Rate the match's.
	Players, Rate int
	// ActEvery is the time between two of a player's actions.
	ActEvery time.Duration
	// WorldSize is the bytes of state that the order to fill makes, and Noise has them random.
	WorldSize int
	Noise     bool
	// Idle has the player publish one value over and over, and send nothing else.
	Idle bool
	// Enemies is the size of a world that the host runs, in place of the ships, messages and actions.
	Enemies int
	// Steers has the players run about in it.
	Steers bool
	// Alone has it run the same loop with no match.
	Alone bool
	// Stats has it note Match.Stats once a second.
	Stats bool
}

// late is true of a player who joins once the others are playing.
func (r role) late() bool { return r.Machine >= r.Players }

func (r role) door() int {
	if r.late() {
		return r.LateDoor
	}
	return r.Founder
}

// The orders that a scenario gives a player, one to a line.
const (
	orderPlay      = "play"
	orderFill      = "fill"
	orderBroadcast = "broadcast"
	orderQuit      = "quit"
	// orderHide does what hiding a tab does: the player is away, and its game stops.
	orderHide = "hide"
)

// The events that a scenario's player reports, beside linked and updateArrived, and their numbers.
const (
	joinBegan       = 'j'
	seated          = 'J' // with so many bytes of world
	joinFailed      = 'x'
	worldFilled     = 'w'
	shipPublished   = 'p' // by the subject, with that fingerprint
	shipSeen        = 'P' // the subject's, with that fingerprint
	actionSubmitted = 'a' // the player's nth
	actionConfirmed = 'A'
	bulkSent        = 'b'
	bulkArrived     = 'B'
	hostSeen        = 'H' // epoch*hostsInEpoch + machine, at the first entry under that host
	forkSeen        = 'F' // in that epoch
	leftSeen        = 'l'
	resetSeen       = 'R'
	closedSeen      = 'c'

	// These are of one draw of a siege. Lengths are in millimetres, and times in microseconds.
	enemiesAged   = 'o' // the oldest value is so old
	enemiesMoved  = 'v' // most of them
	enemiesAmiss  = 'n' // there are so many, or there have been others
	enemyJumped   = 'y' // so much further than it can run
	enemyHurried  = 'Y' // so many percent of its top speed
	frameTook     = 'T' // since the last draw's poll
	enemyError    = 'e' // one is so far from where it was at the time that it is drawn for
	enemyBehind   = 'd' // that time was so long ago
	keyPressed    = 'k' // and the avatar went so far that way
	runnerUpdated = 'K' // and the corrections so far add up to this

	// hostsInEpoch is more than there are machines, so its last number can stand for an unknown one.
	hostsInEpoch = 100
	// noteMark begins a line that is for the person who runs the benchmark.
	noteMark = "#"
)
