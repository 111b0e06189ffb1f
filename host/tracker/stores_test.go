package tracker

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/peerfray/peerfray/host"
	"github.com/peerfray/peerfray/host/tracker/natsstore"
	"github.com/peerfray/peerfray/host/tracker/store"
	"github.com/peerfray/peerfray/msgs"
	"github.com/peerfray/peerfray/transport/signal"
)

// startNATS runs a real server on loopback. Port -1 picks one.
func startNATS(t *testing.T, port string, flags ...string) (url string, kill func()) {
	t.Helper()
	if _, err := exec.LookPath("nats-server"); err != nil && os.Getenv("PEERFRAY_ALL") == "" {
		t.Skip("it needs nats-server on the PATH")
	}
	url, _, kill = runNATS(t, "nats-server", append(flags, "-p", port)...)
	return url, kill
}

func runNATS(t *testing.T, program string, flags ...string) (url string, process *os.Process, kill func()) {
	t.Helper()
	server := exec.Command(program, append(flags, "-a", "127.0.0.1")...)
	output, _ := server.StderrPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	kill = sync.OnceFunc(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	t.Cleanup(kill)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if found := regexp.MustCompile(`client connections on (\S+)`).FindStringSubmatch(lines.Text()); found != nil {
			rest := make(chan []byte, 1)
			go func() { text, _ := io.ReadAll(output); rest <- text }()
			t.Cleanup(func() {
				if t.Failed() {
					kill()
					t.Logf("nats-server %v:\n%s", flags, <-rest)
				}
			})
			return "nats://" + found[1], server.Process, kill
		}
	}
	t.Fatal("nats-server did not start")
	return "", nil, nil
}

func openNATS(t *testing.T, url string) store.Store {
	t.Helper()
	s, err := natsstore.Open(url, 0, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// onEachStore runs a test with two trackers that share a store.
func onEachStore(t *testing.T, test func(a, b *rig)) {
	t.Parallel()
	pair := func(t *testing.T, first, second store.Store) {
		test(newRig(t, Options{Store: first, URLs: []string{"http://a"}}), newRig(t, Options{Store: second, URLs: []string{"http://b"}}))
	}
	t.Run("memory", func(t *testing.T) {
		shared := &store.Memory{}
		pair(t, shared, shared)
	})
	t.Run("NATS", func(t *testing.T) {
		url, _ := startNATS(t, "-1", "-js", "-sd", t.TempDir())
		pair(t, openNATS(t, url), openNATS(t, url))
	})
}

// age moves a lease's last renewal into the past.
func (r *rig) age(match string, by time.Duration) {
	r.Helper()
	r.ok(r.tracker.options.Store.Update(r.ctx, codeOf(match), func(record *store.Record) bool { record.Lease.Renewed -= by; return true }))
}

// awaitHosts waits until the list shows exactly these hosts. It asks the store, which has no rate limit.
func (r *rig) awaitHosts(hosts ...string) {
	r.Helper()
	r.until(fmt.Sprint("the hosts listed are ", hosts), func() bool {
		var listed []string
		for _, l := range r.tracker.options.Store.List(signal.Query{Limit: signal.MaxPage}) {
			listed = append(listed, l.Host)
		}
		return slices.Equal(slices.Sorted(slices.Values(listed)), hosts)
	})
}

func TestListingMovesWithAMajorityAndNotBack(t *testing.T) {
	onEachStore(t, func(a, b *rig) {
		roster := []string{"old", "next", "voter"}
		old, next, voter := a.member("m", "old"), b.member("m", "next"), a.member("m", "voter")
		if !old.claim(1, roster...).Granted || next.claim(2, roster...).Granted {
			a.Fatal("the founder was refused, or a member took the listing on its own word")
		}
		voter.pledge(2, "next")
		if !next.claim(2, roster...).Granted {
			a.Fatal("a majority's claim was refused")
		}
		a.awaitHosts("next")
		if got := a.list(signal.Filter{}); got[0].Code != codeOf("m") {
			a.Errorf("listed: %+v", got)
		}
		for _, age := range []time.Duration{0, host.LeaseTime} {
			a.age("m", age)
			if lease := old.claim(1, roster...); lease != (signal.Lease{Holder: addressOf("next"), Epoch: 2}) {
				a.Errorf("after %v the deposed host got %+v", age, lease)
			}
		}
	})
}

func TestAbandonedListingExpires(t *testing.T) {
	onEachStore(t, func(a, b *rig) {
		silent := a.member("m", "silent")
		silent.claim(5, "silent")
		b.awaitHosts("silent")
		a.age("m", host.LeaseTime)
		b.awaitHosts()

		former := b.member("m", "former")
		if former.claim(9, "former").Granted {
			a.Error("a player who is not on the roster took a lapsed lease")
		}
		a.age("m", host.LeaseMemory)
		if !former.claim(1, "former").Granted {
			a.Error("a forgotten lease still fences")
		}
		a.awaitHosts("former")
		former.conn.Close()
		silent.conn.Close()
		a.awaitHosts()
		a.until("all have gone", func() bool { return a.tracker.Stats().Members+b.tracker.Stats().Members == 0 })
		a.newcomer("m", "late").refused(msgs.ErrUnknownCode.Message)
	})
}

func TestOfHostsThatClaimAtOnceOneWins(t *testing.T) {
	onEachStore(t, func(a, b *rig) {
		for round := range 10 {
			var rivals []*peer
			for i := range 6 {
				rivals = append(rivals, []*rig{a, b}[i%2].member(fmt.Sprint(round), fmt.Sprint(round, "rival", i)))
			}
			for _, p := range rivals {
				p.send(signal.Packet{Heartbeat: heartbeat(1, p.name, p.name)})
			}
			granted, holders := 0, map[string]bool{}
			for _, p := range rivals {
				lease := p.receive().Lease
				if holders[string(lease.Holder)] = true; lease.Granted {
					granted++
				}
			}
			if granted != 1 || len(holders) != 1 {
				a.Fatalf("%d were granted the lease, and the holders are %v", granted, holders)
			}
		}
	})
}

func TestStrangerCannotClaimAListing(t *testing.T) {
	onEachStore(t, func(a, b *rig) {
		a.member("m", "host").claim(1, "host", "guest")

		newcomer := b.newcomer("m", "guest")
		newcomer.receive()
		newcomer.send(signal.Packet{Heartbeat: heartbeat(9, "guest")})
		newcomer.refused("needs proof")
		b.dial("thief").enter("m", memberKeys("another", "guest")).refused("proof of membership is wrong")
		impostor := b.member("m", "impostor")
		impostor.send(signal.Packet{Heartbeat: heartbeat(1, "host")})
		impostor.refused("only an epoch's host")
		b.awaitHosts("host")
	})
}

func TestSignalsCrossTrackersStayInTheirMatchAndNameTheirSender(t *testing.T) {
	onEachStore(t, func(a, b *rig) {
		member, outsider := a.member("m", "member"), b.member("another", "outsider")
		member.claim(1, "member")
		newcomer, other := b.newcomer("m", "newcomer"), a.newcomer("m", "other")
		for _, p := range []*peer{newcomer, other} {
			if members := p.receive().Entered.Members; len(members) != 1 || members[0] != addressOf("member") {
				a.Fatalf("the members are %v", members)
			}
		}
		outsider.signal("member", "from another match")
		outsider.sync()
		newcomer.signal("other", "between newcomers")
		newcomer.signal("member", "knock")
		if got := member.receive().Signal; got.Peer != addressOf("newcomer") || string(got.Data) != "knock" {
			a.Errorf("got %+v", got)
		}
		member.signal("newcomer", "offer")
		got := newcomer.receive()
		for got.Entered != nil { // a slow answer has the question repeated
			got = newcomer.receive()
		}
		if got.Signal.Peer != addressOf("member") || string(got.Signal.Data) != "offer" {
			a.Errorf("got %+v", got.Signal)
		}
		member.sync()
		other.sync()
	})
}

func TestListsAreFilteredAndHideUnlistedMatchesAndAddresses(t *testing.T) {
	onEachStore(t, func(a, b *rig) {
		for name, listing := range map[string]signal.Listing{
			"full":   {Game: "bikes", Version: "1", Mode: "ctf", Players: 4, MaxPlayers: 4},
			"newer":  {Game: "bikes", Version: "2", Mode: "team", Players: 1, MaxPlayers: 4},
			"other":  {Game: "chess", Version: "1", Players: 1, MaxPlayers: 2},
			"secret": {Game: "bikes", Version: "1", Mode: "ctf", Players: 1, MaxPlayers: 4},
		} {
			beat := heartbeat(1, name, name)
			listing.Host, beat.Unlisted = name, name == "secret"
			beat.Listing = listing
			a.member(name, name).beat(beat)
		}
		b.awaitHosts("full", "newer", "other")
		for filter, want := range map[signal.Filter]string{
			{Game: "bikes"}: "full newer", {Game: "bikes", Version: "1"}: "full", {Mode: "team"}: "newer",
			{FreeSeats: 1}: "newer other", {FreeSeats: 2}: "newer", {Game: "go"}: "",
		} {
			var hosts []string
			for _, l := range b.list(filter) {
				hosts = append(hosts, l.Host)
			}
			if slices.Sort(hosts); strings.Join(hosts, " ") != want {
				a.Errorf("%+v gave %v", filter, hosts)
			}
		}
		if _, body := b.get(signal.MatchesPath); strings.Contains(body, "127.0.0.1") || strings.Contains(body, string(addressOf("full"))) {
			a.Errorf("the list shows an address: %s", body)
		}
		if b.newcomer("secret", "friend").receive().Entered == nil {
			a.Error("an unlisted match cannot be joined by its code")
		}
	})
}

func TestLongListsComeInPages(t *testing.T) {
	onEachStore(t, func(a, b *rig) {
		const count = signal.MaxPage + 1
		for i := range count {
			code := codeOf(fmt.Sprint(i))
			a.ok(a.tracker.options.Store.Update(a.ctx, code, func(record *store.Record) bool {
				record.Listing.Code, record.Shown = code, true
				return record.Lease.Claim(msgs.Epoch{Counter: 1}, nil, store.Now()+time.Minute)
			}))
		}
		b.until("the last has arrived", func() bool { return b.tracker.Live(codeOf(fmt.Sprint(count - 1))) })
		all := b.list(signal.Filter{})
		if len(all) != count || len(slices.Compact(all)) != count {
			a.Errorf("%d of %d are listed", len(all), count)
		}
		if _, page := b.get(signal.MatchesPath); strings.Count(page, `"code"`) != signal.DefaultPage {
			a.Errorf("a plain request gave %d", strings.Count(page, `"code"`))
		}
	})
}

func TestClientsAreToldOfSiblings(t *testing.T) {
	onEachStore(t, func(a, b *rig) {
		for r, want := range map[*rig]string{a: "http://b", b: "http://a"} {
			p := r.member("m", want)
			r.until("the welcome names "+want, func() bool {
				time.Sleep(10 * time.Millisecond) // within the rate of packets
				p.sync()
				return slices.Equal(p.welcome.Siblings, []string{want})
			})
		}
	})
}

func TestTrackersOutliveNATSAndListAgainWhenItReturns(t *testing.T) {
	t.Parallel()
	url, kill := startNATS(t, "-1", "-js", "-sd", t.TempDir())
	a, b := newRig(t, Options{Store: openNATS(t, url)}), newRig(t, Options{Store: openNATS(t, url)})
	founder := a.member("m", "founder")
	founder.claim(1, "founder")
	b.awaitHosts("founder")
	kill()
	a.until("the health check fails", func() bool { status, _ := a.get("/healthz"); return status == http.StatusServiceUnavailable })
	if lease := founder.claim(1, "founder"); lease != (signal.Lease{}) || a.newcomer("m", "guest").receive().Entered == nil {
		t.Fatalf("with no store, the lease is %+v or a newcomer is turned away", lease)
	}

	startNATS(t, url[strings.LastIndex(url, ":")+1:], "-js", "-sd", t.TempDir())
	a.until("both are healthy", func() bool {
		return errors.Join(a.tracker.options.Store.Err(), b.tracker.options.Store.Err()) == nil
	})
	rival := b.member("m", "rival")
	b.until("a rival is told who still holds the lease", func() bool {
		time.Sleep(time.Second / claimRate)
		lease := rival.claim(1, "rival")
		if lease.Granted {
			t.Fatal("the lease was lost with the bucket")
		}
		return lease.Holder == addressOf("founder")
	})
	a.until("a heartbeat is taken", func() bool {
		time.Sleep(time.Second / claimRate)
		beat := heartbeat(1, "founder", "founder")
		beat.Listing.Host = "again"
		return founder.beat(beat).Granted
	})
	b.awaitHosts("again")
	if b.newcomer("m", "late").receive().Entered == nil {
		t.Error("the match cannot be joined through the other tracker")
	}
}

func TestNATSWithoutJetStreamIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	url, _ := startNATS(t, "-1")
	if _, err := natsstore.Open(url, 1, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "nats-server -js") {
		t.Error(err)
	}
}
