package online

import (
	"slices"
	"time"

	"github.com/peerfray/peerfray/transport/signal"
)

// standbyEvery is how long a place that does not answer is tried before the next.
const standbyEvery = time.Second

// standby is where a member waits while its usual meeting place is gone: another tracker of the
// cluster, or on a LAN a survivor's door. The usual one is still dialled, because the other
// side of a fork may be there.
type standby struct {
	session *trackerSession
	tried   int
	nextAt  time.Duration
}

// tendStandby needs the handle's lock held, as does the rest of this file.
func (d *driver) tendStandby() {
	b := &d.standby
	switch lost := d.lostMeetingPlace(); {
	case b.session != nil && (!lost || b.session.err != nil && d.Now() >= b.nextAt):
		d.disconnect(b.session)
		b.session = nil
	case b.session == nil && lost && d.Now() >= b.nextAt:
		b.nextAt = d.Now() + standbyEvery
		if places := d.otherPlaces(); len(places) > 0 {
			b.session = d.connect(places[b.tried%len(places)], namedTracker)
			b.tried++
		}
	}
}

func (d *driver) lostMeetingPlace() (lost bool) {
	if s := d.session(d.settings().Tracker); s != nil {
		return s.err != nil
	}
	for _, s := range d.sessions {
		if s.kind != ownDoor && s != d.standby.session {
			if lost = true; s.err == nil {
				return false
			}
		}
	}
	return lost
}

// otherPlaces leaves out doors if the match has a tracker: their addresses are then likely to
// be on other people's networks.
func (d *driver) otherPlaces() (places []string) {
	if d.settings().Tracker == "" && !d.relayOnly {
		places = d.liveDoors()
	}
	for _, s := range d.sessions {
		if s.offers != nil && !s.offers.door {
			places = append(places, s.offers.siblings...)
		}
	}
	return slices.DeleteFunc(places, func(place string) bool { return d.session(place) != nil })
}

// liveDoors returns the doors of the other members who can be heard, in order of seat.
func (d *driver) liveDoors() (doors []string) {
	for m := range d.handle.Peer.Replica().Ledger().Roster.Present {
		s := d.handle.Peer.Mesh().Session(m.Contact.Player)
		if door, err := signal.ParseTracker(m.Door); err == nil && s != nil && s.Up() {
			doors = append(doors, door)
		}
	}
	return doors
}

// workingTracker returns the session with the match's tracker or, if that is gone, with
// another shared one. It is nil if the match has none.
func (d *driver) workingTracker() *trackerSession {
	usual := d.session(d.settings().Tracker)
	if usual != nil && usual.err != nil {
		for _, s := range d.sessions {
			if s.member && s.offers != nil && !s.offers.door {
				return s
			}
		}
	}
	return usual
}
