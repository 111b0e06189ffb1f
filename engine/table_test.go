package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/peerfray/peerfray/engine"
	"github.com/peerfray/peerfray/engine/enginetest"
)

var internet = enginetest.Conditions{Delay: 25 * time.Millisecond, Jitter: 5 * time.Millisecond}

// table is a simulated match whose peers do only what the test says, and remember what they see.
type table struct {
	*testing.T
	sim    *enginetest.Sim
	peers  []*enginetest.Peer
	events map[*enginetest.Peer][]engine.Event
	frame  func(*enginetest.Peer)
}

type seat struct {
	table *table
	peer  *enginetest.Peer
}

func (s seat) Handle(event engine.Event) {
	s.table.events[s.peer] = append(s.table.events[s.peer], event)
}

func (s seat) Frame() {
	if s.table.frame != nil {
		s.table.frame(s.peer)
	}
}

func newTable(t *testing.T, game *engine.Game, size int, options enginetest.Options) *table {
	t.Helper()
	tb := &table{T: t, events: map[*enginetest.Peer][]engine.Event{}}
	options.Play = func(p *enginetest.Peer) enginetest.Player { return seat{tb, p} }
	tb.sim = enginetest.New(game, options)
	for range size {
		tb.add()
	}
	return tb
}

func (t *table) add() *enginetest.Peer {
	t.Helper()
	t.peers = append(t.peers, t.sim.Add(fmt.Sprint("p", len(t.peers))))
	t.settle()
	return t.peers[len(t.peers)-1]
}

func (t *table) ok(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *table) must(holds bool, format string, args ...any) {
	t.Helper()
	if !holds {
		t.Fatalf(format, args...)
	}
}

func (t *table) settle()              { t.Helper(); t.ok(t.sim.Settle()) }
func (t *table) pass(d time.Duration) { t.Helper(); t.ok(t.sim.Run(d)) }

// sent takes what a Submit returns.
func (t *table) sent(request engine.Request, err error) engine.Request {
	t.Helper()
	t.ok(err)
	return request
}

// result settles, and returns the one result of a request.
func (t *table) result(p *enginetest.Peer, request engine.Request) engine.Result {
	t.Helper()
	t.settle()
	var results []engine.Result
	for _, event := range t.events[p] {
		if e, ok := event.(engine.Confirmed); ok && e.Request == request {
			results = append(results, e.Result)
		}
		if e, ok := event.(engine.Refused); ok && e.Request == request {
			results = append(results, e.Result)
		}
	}
	t.must(len(results) == 1, "request %d has the results %+v", request, results)
	return results[0]
}

// expect returns a function that takes what a Submit returns, and checks the result's status.
func (t *table) expect(p *enginetest.Peer, status engine.Status) func(engine.Request, error) engine.Result {
	return func(request engine.Request, err error) engine.Result {
		t.Helper()
		result := t.result(p, t.sent(request, err))
		t.must(result.Status == status, "wanted %s, and got %+v", status, result)
		return result
	}
}

func seen[E engine.Event](t *table, p *enginetest.Peer) (found []E) {
	for _, event := range t.events[p] {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}
