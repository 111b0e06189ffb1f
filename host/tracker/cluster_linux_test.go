package tracker

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/host/tracker/natsstore"
	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/transport/signal"
)

// findNATS looks along the PATH for a server that is current, or for one that is too old for replicas.
func findNATS(t *testing.T, current bool) string {
	t.Helper()
	if os.Getenv("PEERFRAY_ALL") == "" || testing.Short() {
		t.Skip("it is slow, and needs two versions of nats-server; set PEERFRAY_ALL=1")
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		program := filepath.Join(folder, "nats-server")
		output, _ := exec.Command(program, "--version").Output()
		if found := regexp.MustCompile(`v2\.(\d+)`).FindSubmatch(output); found != nil {
			if minor, _ := strconv.Atoi(string(found[1])); minor >= 11 == current {
				return program
			}
		}
	}
	t.Fatal("the PATH needs a nats-server from 2.11 on and an older one, as .ci/run installs them")
	return ""
}

// cluster is three real NATS servers, each with a tracker that starts out connected to it.
type cluster struct {
	servers  []*os.Process
	urls     []string
	trackers []*rig
}

func startServers(t *testing.T, program string) *cluster {
	c := &cluster{}
	var routes []string
	// The servers must know their routes beforehand. A port that was found free could be taken
	// meanwhile, so each server has a loopback address to itself.
	network := fmt.Sprintf("127.%d.%d", 1+rand.N(250), rand.N(256))
	for i := range 3 {
		routes = append(routes, fmt.Sprintf("nats://%s.%d:16222", network, 1+i))
	}
	for i, route := range routes {
		url, server, _ := runNATS(t, program, "-p", "-1", "-js", "-sd", t.TempDir(), "-n", fmt.Sprint(i),
			"--cluster_name", "test", "--cluster", route, "--routes", strings.Join(routes, ","))
		c.urls, c.servers = append(c.urls, url), append(c.servers, server)
	}
	return c
}

func startCluster(t *testing.T, program string, replicas int) *cluster {
	c := startServers(t, program)
	for _, url := range c.urls {
		shared, err := natsstore.Open(url, replicas, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(shared.Close)
		c.trackers = append(c.trackers, newRig(t, Options{Store: shared}))
	}
	return c
}

// leader returns the server that leads the bucket, and how many keep it.
func (c *cluster) leader() (server, copies int) {
	r := c.trackers[0]
	conn, err := nats.Connect(c.urls[0])
	r.ok(err)
	defer conn.Close()
	streams, _ := jetstream.New(conn)
	stream, err := streams.Stream(r.ctx, "KV_peerfray-v1")
	r.ok(err)
	server, err = strconv.Atoi(stream.CachedInfo().Cluster.Leader)
	r.ok(err)
	return server, stream.CachedInfo().Config.Replicas
}

// admits reports whether a newcomer to a match can exchange a signal with its member.
func (r *rig) admits(match, member string) bool {
	newcomer := r.newcomer(match, "newcomer")
	defer newcomer.conn.Close()
	if packet, err := newcomer.next(); err != nil || packet.Entered == nil {
		return false
	}
	newcomer.signal(member, "knock")
	for {
		packet, err := newcomer.next()
		if err != nil || packet.Signal != nil {
			return err == nil
		}
	}
}

// keepHosting sends a heartbeat and answers signals as a host does, until the test ends.
func (p *peer) keepHosting(onLease func(signal.Lease)) {
	var running sync.WaitGroup
	p.Cleanup(func() { p.conn.Close(); running.Wait() })
	running.Go(func() {
		for p.conn.Send(p.ctx, signal.Packet{Heartbeat: heartbeat(1, p.name, p.name)}) == nil {
			time.Sleep(host.HeartbeatEvery / 2)
		}
	})
	running.Go(func() {
		for packet, err := p.next(); err == nil; packet, err = p.next() {
			if packet.Lease != nil {
				onLease(*packet.Lease)
			} else if packet.Signal != nil {
				_ = p.conn.Send(p.ctx, signal.Packet{Signal: packet.Signal}) // the next read fails too
			}
		}
	})
}

// grants records who has been granted each match's lease.
type grants struct {
	sync.Mutex
	holders map[string][]string
	latest  map[string]time.Time
}

// contest has a rival at every tracker claim a new match for as long as the test runs.
func (g *grants) contest(c *cluster, match string) {
	for i, r := range c.trackers {
		name := fmt.Sprint(match, i)
		r.member(match, name).keepHosting(func(lease signal.Lease) {
			g.Lock()
			defer g.Unlock()
			if !lease.Granted {
				return
			}
			if g.latest[match] = time.Now(); !slices.Contains(g.holders[match], name) {
				g.holders[match] = append(g.holders[match], name)
			}
		})
	}
}

func (g *grants) of(match string) []string {
	g.Lock()
	defer g.Unlock()
	return slices.Clone(g.holders[match])
}

func (g *grants) renewedSince(match string, since time.Time) bool {
	g.Lock()
	defer g.Unlock()
	return g.latest[match].After(since)
}

// together runs subtests at once, however few the cores, since they mostly wait for elections.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func TestNATSCluster(t *testing.T) {
	t.Parallel()
	current, old := findNATS(t, true), findNATS(t, false)
	lose := func(replicas, past int, how syscall.Signal) func(*testing.T) {
		return func(t *testing.T) { testLosingAServer(startCluster(t, current, replicas), past, how) }
	}
	together(t, map[string]func(*testing.T){
		"no update is lost":         func(t *testing.T) { testContendedUpdates(startCluster(t, current, 0)) },
		"the leader is killed":      lose(0, 0, syscall.SIGKILL),
		"the leader falls silent":   lose(0, 0, syscall.SIGSTOP),
		"a follower is killed":      lose(0, 1, syscall.SIGKILL),
		"a follower falls silent":   lose(0, 1, syscall.SIGSTOP),
		"the only copy is killed":   lose(1, 0, syscall.SIGKILL),
		"old servers get no copies": func(t *testing.T) { testOldServers(t, startCluster(t, old, 0)) },
	})
}

func testContendedUpdates(c *cluster) {
	const writers, each = 12, 12
	r, code := c.trackers[0], codeOf("m")
	if _, copies := c.leader(); copies != 3 {
		r.Fatalf("by default a cluster keeps %d copies", copies)
	}
	var writing sync.WaitGroup
	for i := range writers {
		writing.Go(func() {
			for range each {
				if err := c.trackers[i%3].tracker.options.Store.Update(r.ctx, code, func(record *store.Record) bool {
					record.Lease.Epoch.Counter, record.Lease.Renewed = record.Lease.Epoch.Counter+1, store.Now()
					return true
				}); err != nil {
					r.Error(err)
				}
			}
		})
	}
	writing.Wait()
	for _, r := range c.trackers {
		var count uint64
		r.ok(r.tracker.options.Store.Update(r.ctx, code, func(record *store.Record) bool { count = record.Lease.Epoch.Counter; return false }))
		if count != writers*each {
			r.Errorf("%d updates of %d count", count, writers*each)
		}
	}
}

// testLosingAServer signals the server that comes so far past the bucket's leader.
func testLosingAServer(c *cluster, past int, how syscall.Signal) {
	r, granted := c.trackers[0], &grants{holders: map[string][]string{}, latest: map[string]time.Time{}}
	everywhere := func(holds func(*rig) bool) bool {
		return !slices.ContainsFunc(c.trackers, func(r *rig) bool { return !holds(r) })
	}
	lists := func(match string) func(*rig) bool {
		return func(r *rig) bool {
			listings := r.tracker.options.Store.List(signal.Query{Limit: signal.MaxPage})
			return slices.ContainsFunc(listings, func(l signal.Listing) bool { return l.Code == codeOf(match) })
		}
	}
	granted.contest(c, "old")
	r.until("the match is listed", func() bool { return everywhere(lists("old")) })
	leader, copies := c.leader()
	victim := (leader + past) % 3

	lostAt := time.Now()
	r.ok(c.servers[victim].Signal(how))
	granted.contest(c, "contested")
	// The newcomers at the other trackers can reach this host only through a new connection to NATS.
	c.trackers[victim].member("new", "founder").keepHosting(func(signal.Lease) {})
	r.until("a match that was founded meanwhile can be joined", func() bool {
		time.Sleep(50 * time.Millisecond) // within the rate of requests
		return everywhere(func(r *rig) bool { return r.admits("new", "founder") })
	})
	joinsAfter, leasesAfter := time.Since(lostAt), time.Duration(0)

	r.until("a lease would have lapsed, and new ones are granted", func() bool {
		if !everywhere(lists("old")) {
			r.Fatalf("after %v a list lacks the match", time.Since(lostAt))
		}
		if leasesAfter == 0 && len(granted.of("contested")) > 0 {
			leasesAfter = time.Since(lostAt)
		}
		return time.Since(lostAt) > host.LeaseTime+host.HeartbeatEvery && (leasesAfter > 0 || copies == 1)
	})
	r.Logf("joins worked after %.1f s, and leases after %.1f s", joinsAfter.Seconds(), leasesAfter.Seconds())
	r.until("every tracker is healthy, and lists the new match", func() bool {
		return everywhere(lists("new")) && everywhere(func(r *rig) bool { status, _ := r.get("/healthz"); return status == http.StatusOK })
	})
	if now := time.Now(); copies > 1 {
		r.until("the old lease is renewed", func() bool { return granted.renewedSince("old", now) })
	}
	if before, since := granted.of("old"), granted.of("contested"); len(before) != 1 || len(since) != min(1, copies-1) {
		r.Errorf("the leases went to %v and %v", before, since)
	}
}

func testOldServers(t *testing.T, c *cluster) {
	if _, copies := c.leader(); copies != 1 {
		t.Errorf("by default they keep %d copies", copies)
	}
	if _, err := natsstore.Open(c.urls[0], 3, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "2.11 or later") {
		t.Errorf("asking for replicas gave %v", err)
	}
}
