package online

import (
	"time"

	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// A list is fetched again when its credentials are half spent, but within these bounds.
	// Cloudflare's does not say how long they last.
	refetchSoonest = time.Second
	refetchLatest  = 10 * time.Minute
	// listWait is how long a newcomer holds its first link back for a list that is slow to come.
	listWait = 3 * time.Second
)

// iceList is the ICE servers behind an http or https URL. The handle's lock guards all but the URL.
type iceList struct {
	url     string
	servers []transport.ICEServer // the last that came
	err     error                 // of the last fetch
}

// keepFresh runs until the peer ends.
func (d *driver) keepFresh(list *iceList) {
	for retry := refetchSoonest; ; {
		fetched, err := signal.FetchICEList(d.ctx, list.url)
		if d.ctx.Err() != nil {
			return
		}
		d.change(func() {
			if list.err = err; err == nil {
				list.servers = fetched.Servers
				d.useServers()
			}
		})
		wait := refetchLatest
		if err != nil {
			d.log.Warn("cannot fetch ICE servers", "error", err)
			wait, retry = retry, min(2*retry, refetchLatest)
		} else if retry = refetchSoonest; fetched.TTL > 0 {
			wait = min(max(fetched.TTL/2, refetchSoonest), refetchLatest)
		}
		select {
		case <-time.After(wait):
		case <-d.ctx.Done():
			return
		}
	}
}

// awaitsList reports whether a link that began now would lack servers that are on their way. It
// needs the handle's lock held, as does listFailure.
func (d *driver) awaitsList() bool {
	for _, list := range d.lists {
		if list.servers == nil && list.err == nil && d.Now() < listWait {
			return true
		}
	}
	return false
}

// listFailure returns why a list has never come.
func (d *driver) listFailure() error {
	for _, list := range d.lists {
		if list.servers == nil && list.err != nil {
			return list.err
		}
	}
	return nil
}
