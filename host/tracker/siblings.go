package tracker

import (
	"maps"
	"slices"
	"time"

	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/transport/signal"
)

// siblingTopic is in lower case, as no match's code is.
const siblingTopic = "trackers"

// siblings are the other trackers on the store, to which clients turn if this one dies.
type siblings struct {
	heard     map[string]sibling // by id
	urls      []string           // replaced, never changed
	changedAt time.Time
}

type sibling struct {
	url string // empty if it has none, or the same as this tracker
	at  time.Time
}

func (t *Tracker) startAnnouncing() (stop func()) {
	t.siblings.heard = map[string]sibling{}
	stop, err := t.options.Store.Subscribe(siblingTopic, t.hearSibling)
	if err != nil {
		t.options.Log.Warn("clients will not be told of other trackers", "error", err)
		return func() {}
	}
	t.announce()
	return stop
}

func (t *Tracker) announce() {
	parcel := &store.Parcel{Origin: t.id}
	if len(t.options.URLs) > 0 {
		parcel.URL = t.options.URLs[0]
	}
	t.options.Store.Post(siblingTopic, parcel)
}

func (t *Tracker) hearSibling(parcel *store.Parcel) {
	if parcel.Origin == t.id {
		return
	}
	heard := sibling{at: time.Now()}
	if len(t.options.URLs) == 0 || parcel.URL != t.options.URLs[0] {
		heard.url = parcel.URL
	}
	t.mutex.Lock()
	_, known := t.siblings.heard[parcel.Origin]
	t.siblings.heard[parcel.Origin] = heard
	t.mutex.Unlock()
	if !known {
		t.sweep() // clients learn of it at once, in case this tracker is about to be replaced by it
		t.announce()
	}
}

func (s *siblings) refresh(now time.Time) {
	maps.DeleteFunc(s.heard, func(_ string, heard sibling) bool { return now.Sub(heard.at) > siblingSilence })
	var urls []string
	for _, heard := range s.heard {
		if heard.url != "" {
			urls = append(urls, heard.url)
		}
	}
	slices.Sort(urls)
	urls = slices.Compact(urls)
	if urls = urls[:min(len(urls), signal.MaxServers)]; !slices.Equal(urls, s.urls) {
		s.urls, s.changedAt = urls, now
	}
}
