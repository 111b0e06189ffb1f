package budget

import (
	"cmp"
	"slices"
	"time"
)

const (
	// datagramOverhead is what Ethernet, IP, UDP, DTLS and SCTP add to each datagram, which holds
	// up to datagramPayload. SCTP acknowledges every second one, which costs the receiver's uplink
	// ackOverhead for each.
	datagramOverhead = 103
	datagramPayload  = 1150
	ackOverhead      = 45

	// Opening is about what one end sends to open a link: ICE's checks, and the handshakes of DTLS and SCTP.
	Opening = 3 << 10

	// leastForLink pays for one link's beats.
	leastForLink = 2 << 10

	// freshTime is how long a link's reading speaks for the uplink.
	freshTime = 400 * time.Millisecond
	// ownQueue is how much longer than the uplink's a link's queue must be, to be its own.
	ownQueue = 100 * time.Millisecond

	// A tight uplink is strained once the log has taken logShare of it or had to wait for strainTime, or
	// has fallen logDelay behind, and for strainMemory after that.
	logDelay     = 120 * time.Millisecond
	weighEvery   = 500 * time.Millisecond
	strainRate   = 256 << 10 // above it, a queue is as likely to be the processor's
	logShare     = 0.33
	strainTime   = 3 * time.Second
	strainMemory = 2 * time.Minute
)

// OnWire returns what a packet takes on the wire.
func OnWire(packet int) int { return packet + datagrams(packet)*datagramOverhead }

func datagrams(packet int) int { return max(1, (packet+datagramPayload-1)/datagramPayload) }

// Uplink is the budget for all that a peer sends. A queue is the uplink's if most links show it.
type Uplink struct {
	Budget
	reading Reading
	links   int

	unreported  meter // what leaves by this uplink, and no peer counts as having arrived
	logBytes    int   // since logSince
	logSince    time.Duration
	linkingAt   time.Duration
	agreedAt    time.Duration // when several links last showed a queue; one alone may show its own
	strainedFor time.Duration
	strainedAt  time.Duration

	readings []Reading // spares Survey an allocation
}

// NewUplink returns an uplink of which nothing is known yet.
func NewUplink() Uplink {
	return Uplink{Budget: New(), linkingAt: never, agreedAt: never, strainedAt: never}
}

// Spend is [Budget.Spend], but bulk that starts on a tight uplink has no savings. It would spend them
// all at once, and the queue would take a second to clear.
func (u *Uplink) Spend(class Class, bytes int, now time.Duration) {
	if class == Bulk && u.Tight(now) && !u.carriesBulk(now) {
		u.paidUntil, u.owed = max(u.paidUntil, now), min(u.owed, 0)
	}
	if u.Budget.Spend(class, bytes, now); class == Log {
		u.logBytes += bytes
	}
}

// Received charges for acknowledging a packet.
func (u *Uplink) Received(packet int, now time.Duration) {
	bytes := datagrams(packet) * ackOverhead
	u.unreported.add(bytes, now)
	u.Incur(bytes, now)
}

// MakeRoom readies a tight uplink for a newcomer. Its signalling, handshakes and snapshot come in
// bursts, so the rate stops probing for more room: the two queues would add up.
func (u *Uplink) MakeRoom(now time.Duration) {
	if u.Tight(now) {
		carried := max(u.capacity, u.reading.Arriving)
		u.rate, u.grownFor, u.linkingAt = max(leastRate, min(u.rate, cruise*carried)), 0, now
	}
}

// Linking charges a tight uplink for bytes that went on opening links, and so by none. They take
// bulk's share.
func (u *Uplink) Linking(bytes int, now time.Duration) {
	if bytes == 0 || !u.Tight(now) {
		return
	}
	u.MakeRoom(now)
	u.unreported.add(bytes, now)
	u.Budget.Spend(Bulk, bytes, now)
}

// Survey adjusts the rate to the gauges of the direct links. Sessions counts the relayed ones too,
// and log is the bytes of it that wait to be sent.
func (u *Uplink) Survey(gauges []*Gauge, sessions, log int, now time.Duration) {
	u.links, u.readings = sessions, u.readings[:0]
	arriving := u.unreported.rate(now)
	for _, g := range gauges {
		if r := g.reading; now-g.sampledAt < freshTime {
			if arriving += r.Arriving; r.Lossy {
				r.Level, r.Lossy = Clear, false // one link's loss says nothing of the others
			}
			u.readings = append(u.readings, r)
		}
	}
	if len(u.readings) == 0 {
		return
	}
	slices.SortFunc(u.readings, func(a, b Reading) int { return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Queue, b.Queue)) })
	u.reading = u.readings[(len(u.readings)-1)/2]
	u.reading.Arriving = arriving
	u.adjust(u.reading, float64((2+max(2, u.links))*leastForLink), now)
	if u.reading.Level == Congested && len(u.readings) > 1 {
		u.agreedAt = now
	}
	u.weighLog(log, now)
}

// Explains reports whether a link's reading may be only the uplink's own queue, so that the link's
// budget should ignore it. A link that opened during a queue sees less of it than an older one, so
// none is believed while the uplink drains.
func (u *Uplink) Explains(r Reading, now time.Duration) bool {
	if r.Level == Clear || r.Lossy {
		return false
	}
	draining := u.episode != nil && now >= u.episode.sharedUntil
	return draining || (u.reading.Level != Clear || u.Tight(now)) && r.Queue < u.reading.Queue+ownQueue
}

// Pace is [Budget.Pace] for each of the links.
func (u *Uplink) Pace(now time.Duration) time.Duration {
	if now-u.linkingAt < freshTime {
		return u.pace(u.links, frameShareInLinking, now)
	}
	return u.pace(u.links, u.frameShare(now), now)
}

// Strained reports whether the uplink has lately been too thin for the log that it had to carry.
func (u *Uplink) Strained(now time.Duration) bool { return now-u.strainedAt < strainMemory }

func (u *Uplink) weighLog(waiting int, now time.Duration) {
	period := now - u.logSince
	if period < weighEvery {
		return
	}
	heavy := float64(u.logBytes)/period.Seconds() > logShare*u.rate || now-u.starvedAt < period
	u.logBytes, u.logSince = 0, now
	switch {
	case !u.Tight(now) || now-u.agreedAt >= capacityMemory || u.rate > strainRate:
		u.strainedFor = 0
	case !heavy: // actions come unevenly, so a lull does not start the count again
		u.strainedFor = max(0, u.strainedFor-period/2)
	default:
		u.strainedFor = min(u.strainedFor+period, strainTime)
		stillFull := now-max(u.agreedAt, u.starvedAt) < period // so one false alarm is not enough
		if u.strainedFor == strainTime && stillFull || u.timeFor(float64(waiting)) > logDelay {
			u.strainedAt = now
		}
	}
}
