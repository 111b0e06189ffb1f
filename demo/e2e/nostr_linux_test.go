package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/peerfray/peerfray/engine/page"
)

// startSTUN runs coturn with no TURN, and returns its URL.
func startSTUN(t *testing.T) string {
	address, folder := freeAddress(), t.TempDir()
	run(t, "turnserver", "-n", "--stun-only", "--no-cli", "--no-tls", "--no-dtls", "--log-file", "stdout", "--pidfile", filepath.Join(folder, "pid"),
		"--userdb", filepath.Join(folder, "users"), "--listening-ip", server, "--listening-port", address[len(server)+1:])
	eventually(t, "coturn listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "stun:" + address
}

// servePublicly serves a handler on the test's internet.
func servePublicly(t *testing.T, handler http.Handler) string {
	listener, err := net.Listen("tcp", server+":0")
	must(t, err)
	host := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	host.Start()
	t.Cleanup(host.Close)
	return host.URL
}

// browse opens a page in a Chromium that nothing drives.
func (m machine) browse(address string) *process {
	return m.run("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server", "--disable-background-networking",
		"--disable-component-update", "--disable-dev-shm-usage", "--user-data-dir="+m.t.TempDir(), "--remote-debugging-port=0", address)
}

// joinCosts checks what one player's way into the match sends a relay.
func (r nostrRelay) joinCosts(join func()) {
	r.t.Helper()
	before := r.events()
	join()
	if cost := r.events() - before; cost < 3 || cost > 6 {
		r.t.Errorf("a join cost %d events", cost)
	} else {
		r.t.Logf("a join cost %d events", cost)
	}
}

// staysSilent checks that a relay is sent nothing while a peer prints its stats a few times.
func (r nostrRelay) staysSilent(during *process) {
	r.t.Helper()
	before, seconds := r.events(), len(during.all("stats"))
	eventually(r.t, "the match has gone on", func() bool { return len(during.all("stats")) >= seconds+4 })
	if sent := r.events() - before; sent > 0 {
		r.t.Errorf("%d events were sent while nobody knocked", sent)
	}
}

func TestHomesMeetOnANostrRelay(t *testing.T) {
	if !isolate(t, "nft", "turnserver", "node") {
		return
	}
	newInternet(t)
	stun := startSTUN(t)
	together(t, map[string]func(*testing.T){
		"the first invite outlives the founder": func(t *testing.T) { testFirstInvite(t, stun) },
		"with all relays but one dead": func(t *testing.T) {
			// One refuses connections, and one is behind a firewall that drops them.
			testFirstInvite(t, stun, "--meet", "ws://"+freeAddress(), "--meet", "ws://"+newHome(t, ordinaryNAT).public+":80")
		},
		"a fork finds its way back": func(t *testing.T) { testForkHealsThroughRelay(t, stun) },
		"strict routers are told to use TURN": func(t *testing.T) {
			host := newHome(t, symmetricNAT).peer("host", "--meet", startNostrRelay(t, freeAddress()).url, "--stun", stun)
			if e := newHome(t, symmetricNAT).peer("join", host.ready().Invite).await("error", nil); e.Code != "no_route" || !strings.Contains(e.Message, "--turn") {
				t.Errorf("got %+v", e)
			}
		},
		"the doctor tries each relay": func(t *testing.T) {
			a, dead := newHome(t, ordinaryNAT), []string{"--meet", "ws://" + freeAddress()}
			a.expectDoctor(0, append(dead, "--meet", startNostrRelay(t, freeAddress()).url, "--stun", stun), "warn +meet .*refused", "ok +meet .*passed", "ok +stun")
			a.expectDoctor(1, dead, "fail +meet")
		},
	})
}

func testFirstInvite(t *testing.T, stun string, otherRelays ...string) {
	relay := startNostrRelay(t, freeAddress())
	founder := newHome(t, ordinaryNAT).peer(slices.Concat([]string{"host"}, otherRelays, []string{"--meet", relay.url, "--stun", stun})...)
	invite := founder.ready().Invite
	join := func(member *process) (guest *process) {
		relay.joinCosts(func() {
			guest = newHome(t, ordinaryNAT).peer("join", invite)
			awaitRoute("direct", member, guest)
		})
		return guest
	}
	relay.staysSilent(founder)
	second := join(founder)
	relay.staysSilent(founder)
	founder.signal(syscall.SIGKILL)
	second.await("host", nil)
	third := newHome(t, ordinaryNAT).peer("join", invite)
	awaitRoute("direct", second, third)
	join(third)
}

func testForkHealsThroughRelay(t *testing.T, stun string) {
	a, b := newHome(t, ordinaryNAT), newHome(t, ordinaryNAT)
	host := a.peer("host", "--meet", startNostrRelay(t, freeAddress()).url, "--stun", stun)
	guest := b.peer("join", host.ready().Invite)
	awaitRoute("direct", host, guest)
	b.router.do("nft", "add rule inet home forward drop")
	host.await("left", nil)
	guest.await("left", nil)
	// The old link cannot come back, since the router now has another address.
	moved := fmt.Sprint(internet, lastNumber.Add(1))
	ip(t, "-n "+b.router.name+" addr del "+b.public+"/24 dev wan", "-n "+b.router.name+" addr add "+moved+"/24 dev wan")
	b.router.do("nft", "flush chain inet home forward")
	host.nextStats(func(e event) bool { return e.of(guest.id()).Route == "direct" })
	guest.say("back again")
	host.await("chat", func(e event) bool { return e.Text == "back again" })
}

func TestBrowserInAnotherHomeMeetsOnANostrRelay(t *testing.T) {
	if !isolate(t, "nft", "turnserver", "node", "chromium") {
		return
	}
	newInternet(t)
	relay, site := startNostrRelay(t, freeAddress()), servePublicly(t, http.FileServer(http.Dir(exported(t))))
	founder := newHome(t, ordinaryNAT).peer("host", "--meet", "ws://"+freeAddress(), "--meet", relay.url, "--stun", startSTUN(t))
	var ada string
	seesAda := func(p *process) {
		p.nextStats(func(e event) bool { return e.of(ada).Route == "direct" && e.of(ada).Updates > 0 })
	}
	relay.joinCosts(func() {
		newHome(t, ordinaryNAT).browse(site + "/?name=Ada&autopilot=1&code=" + withoutDoor(founder.ready()))
		ada = founder.await("joined", func(e event) bool { return e.Name == "Ada" }).Player
		seesAda(founder)
	})
	founder.signal(syscall.SIGKILL)
	seesAda(newHome(t, ordinaryNAT).peer("join", founder.ready().Invite))
}

func TestBrowserGameWithNoTrackerHostsOnANostrRelay(t *testing.T) {
	folder := filepath.Join(programs, "meeter")
	if _, err := os.Stat(folder); err != nil && runsAll() {
		must(t, page.New(context.Background(), page.Options{Main: "github.com/peerfray/peerfray/demo/e2e/meeter"}).Export(t.Context(), folder, ""))
	}
	if !isolate(t, "node", "chromium") {
		return
	}
	relay, site := startNostrRelay(t, lanAddress+":0"), serveOnLAN(t, &plainHost{folder: folder})+hostedAt+"index.html"
	browser := startChromium(t)
	enter := func(address, name, button string) *tab {
		b := browser.newTab()
		b.do(chromedp.Navigate(address))
		b.fill("#name", name)
		b.press(button)
		return b
	}
	ada := enter(site+"?relay="+relay.url, "Ada", "#host")
	invite := ada.askInvite()
	if !strings.HasPrefix(invite, site+"?code=") || !strings.Contains(invite, "#meet="+relay.url) {
		t.Fatalf("the invite is %s", invite)
	}
	var grace *tab
	relay.joinCosts(func() {
		grace = enter(invite, "Grace", "#accept")
		grace.awaitText("#console", "[Ada Grace]")
	})
	ada.do(chromedp.Reload()) // the address has kept the match and its relays
	ada.awaitText("#console", "[Ada Grace]")
	ada.close()
	enter(invite, "Joan", "#accept").awaitText("#console", "Grace Joan]")
}
