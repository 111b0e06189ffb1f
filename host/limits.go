package host

import "time"

// Timeouts. All but the last three run on [Now.Awake].
const (
	// ForkGrace is how long a side goes without a majority before it forks: long
	// enough for several failed elections, short enough that players will wait. It starts
	// only once any block that a voter has announced is over.
	ForkGrace = 3 * time.Second
	// forkDeadlock is when a side forks although a majority seems within reach,
	// because peers that disagree about the roster can each be waiting for another.
	forkDeadlock = 3 * ForkGrace
	// SilenceLimit is how long a silent player stays on the roster, unless the match sets another.
	SilenceLimit = 10 * time.Second
	// voteSilence is how long a voter that no longer follows keeps its vote, on top of round
	// trips. It lets a late promise arrive.
	voteSilence = 400 * time.Millisecond
	// voteAfterLeaving is how long a leaving peer keeps voting, so that the roster can
	// shrink one confirmed step at a time even when many leave together.
	voteAfterLeaving = 1500 * time.Millisecond

	// stagger separates one candidate's start from the next's, on top of round trips.
	stagger = 120 * time.Millisecond
	// roundTime is how long a claim may take, on top of round trips.
	roundTime = 500 * time.Millisecond
	// maxBackoff caps the pause after failed campaigns, which lets others try.
	maxBackoff = 2 * time.Second
	// doubtLead is how long before it suspects its host a peer says that it doubts, on top of a trip.
	doubtLead = 50 * time.Millisecond
	// A doubt is repeated in extra beats for as long as an election usually takes.
	doubtRepeatEvery = 40 * time.Millisecond
	doubtRepeatTime  = time.Second
	// lateStep is the gap between two steps after which a peer distrusts the silences that it has
	// measured, and for how long.
	lateStep = 100 * time.Millisecond
	// askEvery is how often a side is stated to its rivals, which happens unreliably.
	askEvery = 50 * time.Millisecond
	// preferAfter is how long the preferred host must be fit for the role before it is given it.
	preferAfter = 2 * time.Second
	// handoverWait is the head start that a leaving host's successor gets.
	handoverWait = 300 * time.Millisecond
	// listenAfterWake is how long a peer that was paused listens before it campaigns.
	listenAfterWake = time.Second
	// raiseAfter is how long a working host tolerates a peer in a higher epoch,
	// which may be a rightful election that is about to finish.
	raiseAfter = time.Second
	// retryEvery repeats messages that the host may rightly have ignored.
	retryEvery = 500 * time.Millisecond
	// stateCheckWait is how long after a check the others' hashes are awaited.
	stateCheckWait = 400 * time.Millisecond

	// CheckEvery is the match time between comparisons of state.
	CheckEvery = time.Second
	// SeatWait is the match time for which an absent player's seat and score wait, unless the
	// match sets another.
	SeatWait = 2 * time.Minute
	// KickBar is the match time for which a kicked player is kept out.
	KickBar = 30 * time.Second
)

// Sizes.
const (
	// MaxOpenRequests and maxOpenRequestBytes bound one peer's unanswered requests.
	MaxOpenRequests     = 1024
	maxOpenRequestBytes = 1 << 20

	// The host stops ordering requests while this much awaits confirmation.
	maxPendingEntries = 1024
	maxPendingBytes   = 1 << 20

	// This much confirmed history is kept, for followers that fall behind. Any
	// further back they get a snapshot, so a long match uses constant memory.
	retainedEntries = 1024
	retainedBytes   = 1 << 20

	// MaxLogEntries bounds a log. Compaction waits until it can drop half, and a
	// peer healing from a fork holds a host's whole history unconfirmed.
	MaxLogEntries = 4*retainedEntries + 2*maxPendingEntries

	// batchBytes is the size at which an append is cut.
	batchBytes = 12 << 10
	// smallState is a compressed snapshot that takes a fraction of a second on any usable link.
	smallState = 8 << 10
	// maxReplicationBacklog stops entries piling up behind a slow link. It exceeds the
	// largest snapshot, or the tail could be compacted while one is in flight.
	maxReplicationBacklog = 24 << 20

	// maxBans bounds the list of barred players.
	maxBans = 1024
	// maxDoor bounds the URL at which a member serves the page.
	maxDoor = 200
)
