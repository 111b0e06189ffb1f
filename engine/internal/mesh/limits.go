package mesh

import (
	"time"

	"github.com/peerfray/peerfray/engine/internal/lane"
	"github.com/peerfray/peerfray/msgs"
)

// Timing. Everything but rates and pings runs on the awake clock.
const (
	// beatEvery is the longest gap between two beats to a peer.
	beatEvery = 100 * time.Millisecond
	// hostKeepalive is the longest gap between frames to or from a host, unless the path is
	// clean. At 20% loss, six frames in a row go missing about twice an hour; twelve never do.
	hostKeepalive = 50 * time.Millisecond
	// probeLate is how overdue a beat is when its sender is asked for a frame. There is then still
	// time for a round trip before it is suspected.
	probeLate = 50 * time.Millisecond
	// After restAfter in which nothing has happened, beats slow down. A host's are still often
	// enough for it to be replaced within a second. Both are a little longer than what divides the
	// time between checks, so that a check's frames serve as beats.
	restAfter    = 2 * time.Second
	hostRest     = 520 * time.Millisecond
	followerRest = 1100 * time.Millisecond
	// restLoss is the most loss at which a link rests, since it has only probes to fall back on.
	restLoss = 0.07
	// urgentGap spaces out frames that are sent ahead of the tick.
	urgentGap = 2 * time.Millisecond
	// slowestTick bounds the wait of acks and messages in a match with a low rate.
	slowestTick = 34 * time.Millisecond
	// An unchanged value is sent again in case it was lost: soon, and then ever more rarely.
	firstRefresh   = 100 * time.Millisecond
	slowestRefresh = 8 * time.Second

	// downAfter is the silence after which a peer is down, before jitter is added.
	downAfter = 600 * time.Millisecond
	// maxJitterAllowance caps what jitter may add.
	maxJitterAllowance = time.Second
	// rerouteMargin starts the search for a relay just before the peer counts as down.
	rerouteMargin = 150 * time.Millisecond
	// These multiply the timeout. An away peer's timers fire once a second, so it sends
	// mostly when a packet wakes it; if both ends are away, none does.
	awayPatience     = 2
	bothAwayPatience = 4

	// A peer with no route is sought often at first, and then less and less.
	seekSoonest = 100 * time.Millisecond
	seekLatest  = 2 * time.Second
	// A peer whose uplink is full leaves a newcomer linkingTime to open its own links before it relays
	// for it. The member that lets one in would otherwise carry its traffic with everybody.
	linkingTime = 4 * time.Second
	// Dialling backs off in the same way.
	dialSoonest = 500 * time.Millisecond
	dialLatest  = 4 * time.Second
	// redialAfter is the silence after which a link that looks open is replaced.
	redialAfter = 3 * time.Second
	// introductionTime is how long an address with no known owner is dialled.
	introductionTime = 15 * time.Second

	// handshakeTime is how long a link may stay open without being trusted.
	handshakeTime = 10 * time.Second
	// closeDelay lets last words leave before a link is closed.
	closeDelay = time.Second
	// A peer that is not wanted is forgotten after strangerSilence without a word. When sessions run
	// short, it is also forgotten after strangerStay in which it took none of a snapshot.
	strangerSilence = 5 * time.Second
	strangerStay    = time.Minute
	// resendAfter is how long MAIN waits for an ack, on top of round trips, before
	// it assumes that a relay dropped something.
	resendAfter = 500 * time.Millisecond
	// expulsionTime is how long a peer that kept sending bad input is refused.
	expulsionTime = time.Minute
)

// Sizes.
const (
	// MaxSessions and MaxLinks leave room for a full match, its waiting seats and
	// a crowd of newcomers.
	MaxSessions = 4 * msgs.MaxPlayers
	MaxLinks    = 6 * msgs.MaxPlayers

	// MaxValue bounds one stream value, and MaxFlash one unreliable message.
	MaxValue = 256
	MaxFlash = 512
	// flashRepeats is the number of frames that carry an unreliable message: at 20%
	// loss, 99.8% arrive.
	flashRepeats = 4
	// maxWaiting bounds each of a session's queues of unreliable packets.
	maxWaiting = 256

	// A lane has a round trip's worth of its rate in flight, and leastWindow more for the wait
	// for an ack. More would delay BIKES behind a snapshot, inside SCTP, whose own buffer sets
	// greatestWindow.
	leastWindow    = 4 * lane.AckAfter
	greatestWindow = 768 << 10
	// A segment leaves in one burst, which a thin link should clear in segmentTime.
	segmentTime  = 20 * time.Millisecond
	leastSegment = 600
	// maxSegments bounds those of a class that are sent in one step, since each may have to be
	// compressed first.
	maxSegments = 16
	// maxPiece is the most of a lane that goes in a frame, and so needs no datagram of its own.
	maxPiece = 400
	// MaxBacklog is the most MAIN bytes queued for one peer. Every sender checks a
	// lower limit of its own, so only a peer that stops acknowledging gets here.
	MaxBacklog = 48 << 20
	// maxBikesBacklog is the level, beyond what is in flight, at which frames are skipped
	// rather than queued: the next one will be newer.
	maxBikesBacklog = 32 << 10
	// maxLinkBacklog stops a relay queueing for a slow receiver.
	maxLinkBacklog = 1 << 20
	// maxSignal bounds a piece of signalling; an SDP offer is about 1 KiB.
	maxSignal = 16 << 10
)

// Rates, a second, with their bursts. A burst covers what piles up in a long stall.
const (
	packetRate  = 5000 // from one link
	packetBurst = 20000
	strikeRate  = 10 // bad packets from one peer, before it is expelled
	strikeBurst = 100
	// A relay forwards relayRate bytes for each neighbour. A sender paces its own
	// MAIN traffic to half of that, which leaves room for its frames.
	relayRate  = 1 << 20
	relayBurst = 512 << 10
	// offerRate bounds the signature checks that one neighbour can cause. A relay answers
	// half as many seeks, so that the seeker cannot get it blamed.
	offerRate  = 200
	offerBurst = 400
)
