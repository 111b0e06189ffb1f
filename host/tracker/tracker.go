// Package tracker lists matches and passes signalling between their peers.
//
// It keeps nothing that matters: after a restart, members come back and list their matches
// again. Trackers that share a store act as one. Native peers embed one, so a match on a LAN
// needs no other. The protocol is package signal's.
package tracker

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport"
	"github.com/peerfray/peerfray/transport/signal"
)

// Options configure a tracker. The zero value is a lone one that offers no ICE servers.
type Options struct {
	// URLs are where clients dial the tracker, if not at its own IP address and port. A member's
	// proof that names anywhere else is refused. Siblings send clients to the first.
	URLs []string
	// Store is shared with other trackers. The default is memory.
	Store store.Store
	// ICEServers returns the servers for a peer of a live match, which reached the tracker by
	// a host name or IP address. It must not block.
	ICEServers func(code msgs.Code, peer transport.Address, host string) []transport.ICEServer
	// RenewEvery, if set, is how often ICEServers is asked again for each peer.
	RenewEvery time.Duration
	// WarmUp is how long after its start a newcomer who asks for an unknown match is kept waiting. If
	// this is a restart, the members will have dialled again within a few seconds.
	WarmUp time.Duration
	// Page is served at every path that is not the tracker's.
	Page http.Handler

	// Origins are patterns, such as *.example.com, for the hosts of the pages that may use the
	// tracker beside its own. With none, any may.
	Origins []string
	// Proxies are trusted to name the client in X-Forwarded-For.
	Proxies []netip.Prefix
	Limits  Limits

	// Door, if set, makes it one peer's tracker for its own match.
	Door *Door
	Log  *slog.Logger
}

// Door is the one match that an embedded tracker serves, and the peer whose word on it counts.
type Door struct {
	Code  msgs.Code
	Owner transport.Address
}

// Tracker is an [http.Handler] for the routes in package signal, and for /healthz.
type Tracker struct {
	options Options
	id      string // tells its own parcels from others'
	routes  http.ServeMux
	timing  timing
	began   time.Time
	counts  counts

	nameWarnings rate.Sometimes

	ctx     context.Context // ends every connection when it is cancelled
	cancel  context.CancelFunc
	serving sync.WaitGroup

	// mutex is never held while the store is updated or posted to.
	mutex    sync.Mutex
	draining bool
	clients  map[*client]struct{}
	rooms    map[msgs.Code]*room
	sources  map[netip.Addr]*source
	players  map[msgs.PlayerID]int // connections
	siblings siblings
}

type counts struct{ heartbeats, signals, refusals, storeErrors atomic.Uint64 }

// New returns a tracker with no matches. It must be closed.
func New(options Options) *Tracker { return newTracker(options, usualTiming) }

func newTracker(options Options, timing timing) *Tracker {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Limits = options.Limits.orDefault()
	if options.Store == nil {
		options.Store = &store.Memory{}
	}
	t := &Tracker{
		options: options, id: rand.Text(), timing: timing, began: time.Now(), nameWarnings: rate.Sometimes{Interval: time.Minute},
		clients: map[*client]struct{}{}, rooms: map[msgs.Code]*room{},
		sources: map[netip.Addr]*source{}, players: map[msgs.PlayerID]int{},
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.routes.HandleFunc("GET /healthz", t.serveHealth)
	t.routes.HandleFunc("GET "+signal.MatchesPath, t.serveList)
	t.routes.HandleFunc("GET "+signal.SignalPath, t.serveSocket)
	if options.Page != nil {
		t.routes.Handle("/", options.Page)
	}
	stop := t.startAnnouncing()
	t.serving.Go(func() {
		defer stop()
		t.sweepUntilClosed()
	})
	return t
}

// ServeHTTP gives a request's body and its response a deadline each. The wait for a request is the
// server's to limit, with its ReadHeaderTimeout and IdleTimeout.
func (t *Tracker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// These fail only for a writer that is not a connection. A WebSocket's upgrade clears them.
	connection := http.NewResponseController(w)
	_ = connection.SetWriteDeadline(time.Now().Add(t.timing.response))
	if r.ContentLength != 0 {
		_ = connection.SetReadDeadline(time.Now().Add(t.timing.body))
	}
	t.routes.ServeHTTP(w, r)
}

// Drain fails the health check and takes no more connections. Those that it has are served
// until Close, so that joins under way can finish.
func (t *Tracker) Drain() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.draining = true
}

// Close ends every WebSocket, which an [http.Server] does not, and waits for them.
func (t *Tracker) Close() {
	t.Drain()
	t.cancel()
	t.serving.Wait()
}

// Live reports whether a match has a member here, or has lately had a host anywhere.
func (t *Tracker) Live(code msgs.Code) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	r := t.rooms[code]
	return r != nil && r.count(true) > 0 || t.options.Store.Knows(code)
}

// Stats describe one tracker, not its cluster. The last four only grow.
type Stats struct {
	Matches, Members, Newcomers                int
	Heartbeats, Signals, Refusals, StoreErrors uint64
}

// Stats returns the figures as they are now.
func (t *Tracker) Stats() Stats {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	stats := Stats{
		Matches: len(t.rooms), Heartbeats: t.counts.heartbeats.Load(), Signals: t.counts.signals.Load(),
		Refusals: t.counts.refusals.Load(), StoreErrors: t.counts.storeErrors.Load(),
	}
	for _, r := range t.rooms {
		stats.Members += r.count(true)
		stats.Newcomers += r.count(false)
	}
	return stats
}
