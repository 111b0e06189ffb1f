// Package store is what trackers share: a record of each match, and a way to reach each other.
//
// Nothing in a store needs to last. If it is lost, hosts fill it again with their next heartbeat.
package store

import (
	"context"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// Store is safe for concurrent use.
type Store interface {
	// Update shows change a match's record, or a zero one, and stores the result if it returns
	// true. Change may be called several times; the last call, which counts, sees the newest record.
	// After an error the change does not count, although Knows and List may show it.
	Update(ctx context.Context, code msgs.Code, change func(*Record) bool) error
	// Knows reports whether a match's lease is remembered. Like List it never waits, and may
	// be a moment behind.
	Knows(code msgs.Code) bool
	// List returns a page of the records that are shown and whose leases are live.
	List(query signal.Query) []signal.Listing

	// Subscribe calls receive for the parcels that are posted to a topic of letters and digits,
	// in the order in which each tracker posted them.
	Subscribe(topic string, receive func(*Parcel)) (cancel func(), err error)
	// Post may lose a parcel, and may or may not show it to the tracker that posts it.
	Post(topic string, parcel *Parcel)

	// Err returns why the store cannot be used just now, or nil.
	Err() error
}

// Record is what is known of one match.
type Record struct {
	Lease   host.Lease
	Holder  transport.Address
	Listing signal.Listing
	Shown   bool
	// Revision is for the store's own use.
	Revision uint64
}

// Now is the clock of leases. Trackers that share a store must agree on it within a second or two.
func Now() time.Duration { return time.Duration(time.Now().UnixNano()) }

// Parcel is a message between trackers. Beside Origin, it sets the fields of one group.
type Parcel struct {
	Origin string `json:"origin"` // the tracker that posted it

	// Signalling for the peer To.
	To         transport.Address `json:"to,omitempty"`
	Signal     *signal.Signal    `json:"signal,omitempty"`
	FromMember bool              `json:"from_member,omitempty"`

	// A newcomer's question who the members are, and an answer for the newcomer To.
	Asker   transport.Address `json:"asker,omitempty"`
	Entered *signal.Entered   `json:"entered,omitempty"`

	// Where clients reach the tracker.
	URL string `json:"url,omitempty"`
}
