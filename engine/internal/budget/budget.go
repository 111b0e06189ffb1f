// Package budget is a peer's congestion control. The tuned SCTP stack keeps sending whatever
// happens to its packets, so there is no other.
//
// A [Gauge] reads the queue on the way to one peer from pings. A [Budget] turns such readings into
// a rate, and shares that out by [Class]. Each link has one, and the [Uplink] has one more for the
// queue that all of a home's links share.
//
// Sizes are bytes on the wire, and rates are bytes a second. The package reads no clock.
package budget

import "time"

// Class is a kind of traffic that can wait.
type Class uint8

// The classes.
const (
	Bulk     Class = iota // snapshots, and messages that are too long for a frame
	Values                // streams and entities
	Messages              // those that fit a frame
	Log                   // entries, requests and elections
)

// A budget may be overdrawn. Each class sends only while the debt, as the time that it takes to
// pay off, is below its own limit, so a class with a higher limit goes first.
var debtLimits = [...]time.Duration{
	Bulk:   0,
	Values: 30 * time.Millisecond,
	// Values take turns and can use any rate, so the few messages that fit a frame go ahead.
	Messages: 90 * time.Millisecond,
	Log:      150 * time.Millisecond,
}

const (
	// incurredLimit is the most debt that beats and acknowledgements add. They go whatever the
	// budget says, and may be all that it can pay for. So that nothing waits for ever, each of their
	// bytes earns the log and messages half a byte that they may spend regardless.
	incurredLimit = 200 * time.Millisecond
	mostSpare     = 2 << 10
	// Bulk earns one byte for every two that the others spend, and spends those under owedLimit.
	// So a join ends even if the game alone could fill the link.
	owedLimit = 70 * time.Millisecond
	mostOwed  = 4 << 10
	// If the log alone fills it, bulk still goes once in trickleGap.
	trickleGap   = 200 * time.Millisecond
	trickleLimit = 170 * time.Millisecond

	// What is not spent is saved for burstTime, and never beyond what a socket's buffer holds.
	// Until there has been a queue, enough is saved for a usual snapshot to go at once.
	burstTime     = 50 * time.Millisecond
	firstBurst    = 6 << 10
	greatestBurst = 64 << 10

	// Values that are expected should all go within promptTime, and for rushTime they may run that far
	// into debt. A rate that is guessed is at most boldestRate, which most homes can carry.
	promptTime  = 80 * time.Millisecond
	rushTime    = 500 * time.Millisecond
	boldestRate = 160 << 10

	// usualFrame is a frame with a beat and a value, and the acknowledgement of one that came.
	usualFrame = datagramOverhead + 50 + ackOverhead
	// Frames get most of a tight budget, and less while bulk goes too. Signalling cannot wait as bulk
	// can, so frames leave it more room still, or the log would pay for it.
	frameShareAlone     = 0.95
	frameShareInBulk    = 0.55
	frameShareInLinking = 0.35
	// slowestPace keeps beats going.
	slowestPace = 100 * time.Millisecond
)

// never is a time before all others.
const never = -time.Hour

// Budget is how fast a link or an uplink may send, and what goes first.
type Budget struct {
	control
	paidUntil time.Duration
	spare     int           // for the log and messages
	owed      int           // to bulk
	bulkAt    time.Duration // when it last went
	rushUntil time.Duration
}

// New returns a budget that knows nothing of its path yet.
func New() Budget {
	return Budget{control: newControl(), paidUntil: never, bulkAt: never, rushUntil: never}
}

// OpenAt returns when a class may next send.
func (b *Budget) OpenAt(class Class) time.Duration {
	switch {
	case class == Bulk && b.owed > 0:
		return min(b.paidUntil-owedLimit, max(b.paidUntil-trickleLimit, b.bulkAt+trickleGap))
	case class == Values && b.paidUntil < b.rushUntil:
		return b.paidUntil - promptTime
	case class >= Messages && b.spare > 0:
		return never
	}
	return b.paidUntil - debtLimits[class]
}

// Expect makes room for some bytes of values to go at once, unless the path has lately been full.
// It is for a peer that takes over a world, which would otherwise stand still while the rate grew.
func (b *Budget) Expect(bytes int, now time.Duration) {
	if bytes > 0 && now-b.queuedAt >= capacityMemory {
		b.rate, b.rushUntil = max(b.rate, min(float64(bytes)/promptTime.Seconds(), boldestRate)), now+rushTime
	}
}

// Spend charges for bytes that OpenAt has allowed.
func (b *Budget) Spend(class Class, bytes int, now time.Duration) {
	if class >= Messages {
		b.spare = max(-mostSpare, b.spare-bytes)
	}
	b.paidUntil = b.after(bytes, now)
	b.wanting = b.wanting || b.paidUntil > now
	if class == Log && b.debt(now) > debtLimits[Log] {
		b.starvedAt = now
	}
	if class == Bulk {
		b.owed, b.bulkAt = max(-mostOwed, b.owed-bytes), now
	} else {
		b.owed = min(mostOwed, b.owed+bytes/2)
	}
}

// Incur charges for bytes that go whatever the budget says.
func (b *Budget) Incur(bytes int, now time.Duration) {
	b.paidUntil = max(b.paidUntil, min(b.after(bytes, now), now+incurredLimit))
	b.wanting = b.wanting || b.paidUntil > now
	b.owed, b.spare = min(mostOwed, b.owed+bytes/2), min(mostSpare, b.spare+bytes/2)
}

// Pace returns the least gap between a link's frames, or zero unless the budget is tight. A datagram
// costs more than what it usually holds, so a thin path is best served by fewer and fuller ones.
// That goes for the peer's frames too, since each has to be acknowledged.
func (b *Budget) Pace(now time.Duration) time.Duration { return b.pace(1, b.frameShare(now), now) }

func (b *Budget) pace(links int, share float64, now time.Duration) time.Duration {
	if !b.Tight(now) || b.lossy {
		return 0
	}
	// Frames go whatever the debt, so they thin out as it grows, or they would run it up to the log's limit.
	return min(max(b.timeFor(float64(links*usualFrame)/share), b.debt(now)-debtLimits[Values]), slowestPace)
}

func (b *Budget) debt(now time.Duration) time.Duration { return b.paidUntil - now }

func (b *Budget) carriesBulk(now time.Duration) bool { return now-b.bulkAt < freshTime }

func (b *Budget) frameShare(now time.Duration) float64 {
	if b.carriesBulk(now) {
		return frameShareInBulk
	}
	return frameShareAlone
}

func (b *Budget) after(bytes int, now time.Duration) time.Duration {
	burst := min(b.rate*burstTime.Seconds(), greatestBurst)
	if b.capacity == 0 {
		burst = max(burst, firstBurst)
	}
	return max(b.paidUntil, now-b.timeFor(burst)) + b.timeFor(float64(bytes))
}

func (b *Budget) timeFor(bytes float64) time.Duration {
	return time.Duration(bytes / b.rate * float64(time.Second))
}
