// Package tracker lists matches and passes signalling between their peers.
//
// It keeps everything in memory and nothing that matters: after a restart, members
// come back and list their matches again. Native peers embed one, so a match on a LAN
// needs no other. The protocol is package signal's.
package tracker

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

const (
	// MaxMatches bounds the matches that a tracker knows.
	MaxMatches = 50_000
	// maxPeers bounds the members of one match, and separately its newcomers, so that a
	// crowd that knows the code cannot keep members out.
	maxPeers = 4 * msgs.MaxPlayers
)

// Options configure a tracker.
type Options struct {
	// Only, if set, is the one match that the tracker serves.
	Only msgs.Code
	Log  *slog.Logger
}

// Tracker is an [http.Handler] for the routes in package signal, and for /healthz.
type Tracker struct {
	options Options
	routes  http.ServeMux
	began   time.Time

	ctx     context.Context // ends every connection when it is cancelled
	cancel  context.CancelFunc
	serving sync.WaitGroup

	mutex sync.Mutex
	rooms map[msgs.Code]*room
}

// New returns a tracker with no matches. It must be closed.
func New(options Options) *Tracker {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	t := &Tracker{options: options, began: time.Now(), rooms: map[msgs.Code]*room{}}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	t.routes.HandleFunc("GET "+signal.MatchesPath, t.serveList)
	t.routes.HandleFunc("GET "+signal.SignalPath, t.serveSocket)
	return t
}

// Mount serves everything that is not the tracker's own from another handler, such as
// a game's page.
func (t *Tracker) Mount(page http.Handler) { t.routes.Handle("/", page) }

func (t *Tracker) ServeHTTP(w http.ResponseWriter, r *http.Request) { t.routes.ServeHTTP(w, r) }

// Close ends every WebSocket, which an [http.Server] does not, and waits for them.
func (t *Tracker) Close() {
	t.mutex.Lock()
	t.cancel()
	t.mutex.Unlock()
	t.serving.Wait()
}

func (t *Tracker) now() time.Duration { return time.Since(t.began) }

func (t *Tracker) serveList(w http.ResponseWriter, _ *http.Request) {
	listings := []signal.Listing{}
	t.mutex.Lock()
	for _, room := range t.rooms {
		if room.lease.Live(t.now()) && room.count(true) > 0 {
			listings = append(listings, room.listing)
		}
	}
	t.mutex.Unlock()
	slices.SortFunc(listings, func(a, b signal.Listing) int { return cmp.Compare(a.Code, b.Code) })
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Access-Control-Allow-Origin", "*")
	_ = json.NewEncoder(w).Encode(listings) // the client has gone
}
