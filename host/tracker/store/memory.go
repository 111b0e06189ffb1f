package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

// maxRecords bounds a store, in which a record outlives its match by [host.LeaseMemory].
const maxRecords = 200_000

// Memory is a [Store] for the trackers of one process. Its zero value is empty.
type Memory struct {
	mutex   sync.RWMutex
	records []*entry // in order of code, so that a page needs no sorting
	sweptAt time.Duration
	topics  map[string][]*subscriber
}

type entry struct {
	code msgs.Code
	Record
}

type subscriber struct{ receive func(*Parcel) }

func (m *Memory) search(code msgs.Code) (at int, found bool) {
	return slices.BinarySearchFunc(m.records, code, func(e *entry, code msgs.Code) int { return cmp.Compare(e.code, code) })
}

// Update implements [Store].
func (m *Memory) Update(_ context.Context, code msgs.Code, change func(*Record) bool) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if now := Now(); (now - m.sweptAt).Abs() > host.LeaseTime {
		m.sweptAt = now
		m.records = slices.DeleteFunc(m.records, func(e *entry) bool { return !e.Lease.Remembered(now) })
	}
	var record Record
	at, found := m.search(code)
	if found {
		record = m.records[at].Record
	}
	switch {
	case !change(&record):
	case found:
		m.records[at].Record = record
	case len(m.records) >= maxRecords:
		return fmt.Errorf("the store has its limit of %d matches", maxRecords)
	default:
		m.records = slices.Insert(m.records, at, &entry{code, record})
	}
	return nil
}

// Knows implements [Store].
func (m *Memory) Knows(code msgs.Code) bool {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	at, found := m.search(code)
	return found && m.records[at].Lease.Remembered(Now())
}

// List implements [Store].
func (m *Memory) List(query signal.Query) []signal.Listing {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	page, now := make([]signal.Listing, 0, min(query.Limit, len(m.records))), Now()
	at, found := m.search(query.After)
	if found {
		at++
	}
	for ; at < len(m.records) && len(page) < query.Limit; at++ {
		if e := m.records[at]; e.Shown && e.Lease.Live(now) && query.Picks(&e.Listing) {
			page = append(page, e.Listing)
		}
	}
	return page
}

// Subscribe implements [Store].
func (m *Memory) Subscribe(topic string, receive func(*Parcel)) (cancel func(), err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.topics == nil {
		m.topics = map[string][]*subscriber{}
	}
	s := &subscriber{receive}
	m.topics[topic] = append(m.topics[topic], s)
	return func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.topics[topic] = slices.DeleteFunc(m.topics[topic], func(other *subscriber) bool { return other == s })
		if len(m.topics[topic]) == 0 {
			delete(m.topics, topic)
		}
	}, nil
}

// Post implements [Store]. It calls the subscribers itself, so the caller must hold no lock
// that they take.
func (m *Memory) Post(topic string, parcel *Parcel) {
	m.mutex.RLock()
	subscribers := slices.Clone(m.topics[topic])
	m.mutex.RUnlock()
	for _, s := range subscribers {
		s.receive(parcel)
	}
}

// Err implements [Store].
func (*Memory) Err() error { return nil }
